"""What each case gave the model: its turns, with their media shown or played."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup
from PIL import Image, ImageOps

from evalkit.errors import InputError
from evalkit.inputs.media import MEDIA_TYPES
from evalkit.records import Case, Result, Verdict
from evalkit.reporting.html.media import sound_of
from evalkit.reporting.html.rendering import data_url, link_to, render
from evalkit.store.run_folder import RunFolder

PAGE_SHARE = 0.2
"""The most of a page that the inputs take."""
TEXT_SHARE = 0.4
"""Of that, the most that the list of cases takes before any medium is added."""
FRAME_BYTES = 1_500
MEDIUM_BYTES = 400
"""Room for a medium's markup, beside its name and its link."""
PICTURE_PIXELS = (640, 640)
PICTURE_QUALITY = 70


@dataclass(frozen=True)
class ShownMedium:
    """A medium, at the place where it first comes."""

    kind: str
    link: str | None
    """None when the stored file is lost or changed."""
    embedded: str | None = None


def inputs_section(folder: RunFolder, results: Sequence[Result], page: Path, max_bytes: int) -> Markup:
    """Render the cases' inputs, those with most failures first. Empty if no case has more than a prompt."""
    failures = Counter(r.sample.case for r in results if r.judgement.verdict is not Verdict.CORRECT)
    asked = {result.sample.case for result in results}
    cases = [case for case in folder.meta.cases if case.input_keys and case.id in asked]
    if not cases:
        return Markup()
    cases.sort(key=lambda case: -failures[case.id])
    room = int(max_bytes * PAGE_SHARE) - FRAME_BYTES
    to_run = link_to(folder.path, page.parent)
    listed = _cases_that_fit(cases, len(to_run), int(room * TEXT_SHARE))
    shown = {
        medium.file: ShownMedium(
            MEDIA_TYPES.get(Path(medium.file).suffix, "").partition("/")[0], f"{to_run}/{quote(medium.file)}"
        )
        for case in listed
        for medium in case.media
    }

    def section() -> Markup:
        return render("inputs", cases=listed, unlisted=len(cases) - len(listed), shown=shown, seen={})

    room -= len(section().encode())
    for file, medium in shown.items():
        try:
            url = _embedded(folder.media.read(file), file, medium.kind, room)
        except InputError:
            shown[file] = replace(medium, link=None)
        else:
            if url and len(url) <= room:
                shown[file], room = replace(medium, embedded=url), room - len(url)
    return section()


def _cases_that_fit(cases: Sequence[Case], link_bytes: int, room: int) -> list[Case]:
    for count, case in enumerate(cases):
        texts = [case.id, case.id, case.voice, case.ref_text, *(turn.content for turn in case.turns)]
        texts += [medium.name for medium in case.media]
        room -= sum(len(Markup.escape(text or "").encode(errors="backslashreplace")) + 40 for text in texts)
        room -= len(case.media) * (MEDIUM_BYTES + link_bytes)
        if room < 0:
            return list(cases[:count])
    return list(cases)


def _embedded(data: bytes, stored: str, kind: str, room: int) -> str | None:
    """Make a small copy of a medium as a data URL. Return None if there is clearly no room for it."""
    if kind == "video":
        return data_url(MEDIA_TYPES[Path(stored).suffix], data) if len(data) < room else None
    if kind == "audio":
        try:
            return sound_of(data, lossless=False, room=room)
        except InputError:  # It cannot be decoded here, so it is only linked.
            return None
    if room < MEDIUM_BYTES:
        return None
    with Image.open(io.BytesIO(data)) as image:
        image.thumbnail(PICTURE_PIXELS)
        file = io.BytesIO()
        ImageOps.exif_transpose(image).convert("RGBA").save(file, "WEBP", quality=PICTURE_QUALITY)
    return data_url("image/webp", file.getvalue())
