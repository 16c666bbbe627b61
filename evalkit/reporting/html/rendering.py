"""Fill templates. Every value is escaped, so text from a prompt, a model or a file stays text."""

import base64
import hashlib
import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalkit import links, wording
from evalkit.listeners.roles import ROLES
from evalkit.reporting import clip_groups, document

PACKAGE = "evalkit.reporting.html"
REPORT_FILE = "report.html"
CLIPS_DRAWING = "player_notice"
"""The drawing that stands where a document lists its clips."""


def render(template: str, **values: Any) -> Markup:
    """Fill a shared template, such as `report`, or a feature's own, such as `waveforms/diff/page`.

    A lone surrogate, which no file can hold, is written as its escape.
    """
    text = _environment().get_template(f"{template}.html").render(values)
    return Markup(text.encode("utf-8", "backslashreplace").decode())


def link_to(file: Path, folder: Path) -> str:
    """Link to a file from a page in `folder`. The link is relative, so that the two can move together."""
    return quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix()))


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@cache
def _static(*names: str) -> Markup:
    folder = files(PACKAGE) / "static"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


def _page_parts(result: document.Document) -> tuple[document.Blocks, document.Blocks, document.Blocks]:
    """Divide a document into the blocks above the page's clips, those below them, and the sections."""
    blocks = list(document.blocks_for("html", result.blocks))
    loose: document.Blocks = [block for block in blocks if not isinstance(block, document.Section)]
    drawings = [block.name if isinstance(block, document.Drawing) else None for block in loose]
    end = drawings.index(CLIPS_DRAWING) + 1 if CLIPS_DRAWING in drawings else len(loose)
    sections = [block for block in blocks if isinstance(block, document.Section)]
    return loose[:end], loose[end:], [*sorted(sections, key=lambda section: section.folded)]


def _clips_address(clips: links.Link) -> str:
    """Write the address of some clips within their run's report."""
    view = {"show": clips.kind, "among": clips.among}
    return "#clips?" + urlencode({name: value for name, value in view.items() if value})


def _nights_anchor(link: links.Link) -> str:
    """Return the HTML id of the trend page's section that lists the nights in this link's count."""
    return f"nights-{hashlib.sha256(ascii((link.kind, link.among, link.nights)).encode()).hexdigest()[:8]}"


def _clock(seconds: float) -> str:
    """Write a time within a clip, as in `0.9 s` or `12:03.5`."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}" if minutes else f"{tenths / 10:.1f} s"


def _script_hash(script: str) -> str:
    """Return the hash by which a content security policy allows one script to run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(PACKAGE), PackageLoader("evalkit", "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        static=_static, span=wording.span, failed_by=clip_groups.failed_by, every_run=links.EVERY_RUN
    )
    environment.filters.update(
        percent=wording.percent,
        count_of=wording.count_of,
        p_text=wording.p_text,
        calibration_phrase=wording.calibration_phrase,
        page_parts=_page_parts,
        parts=links.parts_of,
        clips_address=_clips_address,
        nights_anchor=_nights_anchor,
        clock=_clock,
        script_hash=_script_hash,
        listener=lambda name: ROLES[name].title if name in ROLES else name,
        thousands="{:,}".format,
        place=lambda share: f"{100 * share:.2f}%",
    )
    environment.tests.update(block=lambda value, kind: isinstance(value, getattr(document, kind)))
    return environment
