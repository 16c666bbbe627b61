"""One clip's card: its players, its spectrograms, and the evidence that decided its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from pathlib import Path

from markupsafe import Markup

from evalkit.audio.seams import seams_of
from evalkit.records import Result, WordVerdict
from evalkit.reporting.html.clip_kinds import KINDS, conversation_of, flags_of, kinds_of
from evalkit.reporting.html.fault_marks import Mark, is_heard_in, marked_script, marks_of
from evalkit.reporting.html.media import Media
from evalkit.reporting.html.origin import Origin
from evalkit.reporting.html.rendering import render
from evalkit.text.phone_alignment import align_phones

PHONE_S = 0.02
"""The least time that a word's last phone is shown for."""
NOTEBOOK_BYTES = 20_000_000
TOO_LONG = "The whole recording is too long to play here."


@dataclass(frozen=True)
class SpokenWord:
    word: WordVerdict
    start_s: float
    end_s: float
    phones: Sequence[tuple[str, int]]
    """Each heard phone, with its milliseconds. Untimed phones are equal."""


@dataclass(frozen=True)
class Timeline:
    """A spectrogram, with what lies within its time."""

    media: Media
    marks: Sequence[Mark]
    words: Sequence[SpokenWord]
    seams_s: Sequence[float]

    def at(self, moment_s: float) -> float:
        """Return the share of the picture's width at which a moment of the clip lies."""
        return min(max((moment_s - self.media.start_s) / self.media.duration_s, 0.0), 1.0)


def sample_html(result: Result, run_path: Path) -> str:
    """Render a player, spectrogram and readings for a notebook. It has no script, and styles only itself."""
    origin, lossless = Origin.at(Path(run_path)), not result.judgement.sentences
    body = evidence(
        result,
        origin,
        origin.media(result.sample, lossless=lossless, room=NOTEBOOK_BYTES) or TOO_LONG,
        origin.excerpts(result, lossless=lossless),
        reference=origin.reference(result.sample, lossless=lossless, room=NOTEBOOK_BYTES),
        alone=True,
    )
    return str(render("sample", result=result, flags=flags_of(kinds_of(result)), evidence=body))


def card(
    result: Result,
    number: int,
    body: Markup,
    kinds: Sequence[str],
    groups: Sequence[str] = (),
    *,
    opened: bool = False,
    run: str = "",
) -> Markup:
    """Render a row that opens to its `body`. The page's script filters it by its `kinds` and `groups`.

    In a list of several runs' clips, the row names its `run`.
    """
    return render(
        "card",
        result=result,
        number=number,
        evidence=body,
        kinds=kinds,
        groups=groups,
        flags=flags_of(kinds),
        searched_kinds=[KINDS[kind].plural or kind for kind in kinds if KINDS[kind].meaning],
        opened=opened,
        run=run,
        silent="<audio" not in body,
    )


def evidence(
    result: Result,
    origin: Origin,
    whole: Media | str,
    excerpts: Sequence[Media] = (),
    *,
    link: str | None = None,
    reference: str | int | None = None,
    in_list: bool = True,
    alone: bool = False,
) -> Markup:
    """Render the card's body. If `whole` is a sentence on why there is no audio, it plays the file at `link`.

    `reference` is the reference clip's sound, or its number among those that the page holds.
    A card `in_list` can link to the list's other clips. One that is `alone` has no page, and so no script.
    """
    sample, judgement = result.sample, result.judgement
    media = None if isinstance(whole, str) else whole
    duration_s = media.duration_s if media else judgement.measures.get("duration_s", 0.0)
    marks = marks_of(judgement, duration_s)
    excerpts = sorted(excerpts, key=lambda excerpt: excerpt.start_s)
    spans = [excerpt.span for excerpt in excerpts]
    # A long recording has too many words to show the phones of all.
    words = [
        word for word in judgement.words if word.expected_phones and (word.failed or not judgement.sentences)
    ]
    return render(
        "evidence",
        sample=sample,
        judgement=judgement,
        duration_s=duration_s,
        marks=marks,
        script=marked_script(judgement, duration_s),
        whole=whole,
        timeline=_timeline(result, media, marks) if media and media.picture else None,
        excerpts=[_timeline(result, excerpt, marks) for excerpt in excerpts if excerpt.picture],
        undrawn=[excerpt for excerpt in excerpts if not excerpt.picture],
        unheard=0 if media else sum(not is_heard_in(spans, mark, duration_s or inf) for mark in marks),
        link=link,
        reference=reference,
        alone=alone,
        words=[
            (word, align_phones(word.expected_phones, word.heard_phones, sample.language)) for word in words
        ],
        conversation=conversation_of(sample) if in_list and not alone else None,
        command=origin.replay_command(sample),
    )


def _timeline(result: Result, media: Media, marks: Sequence[Mark]) -> Timeline:
    start_s, end_s = media.start_s, media.start_s + media.duration_s
    timed = (word for word in result.judgement.words if word.start_s is not None)
    seams_s = (seam / media.rate for seam in seams_of(result.sample.chunk_samples))
    return Timeline(
        media,
        [mark for mark in marks if mark.start_s <= end_s + PHONE_S and mark.end_s >= start_s],
        [_spoken(word) for word in timed if start_s <= (word.start_s or 0.0) < end_s],
        [seam_s for seam_s in seams_s if start_s <= seam_s <= end_s],
    )


def _spoken(word: WordVerdict) -> SpokenWord:
    start_s, end_s = word.start_s or 0.0, word.end_s or 0.0
    if not word.heard_at_s:
        return SpokenWord(word, start_s, end_s, [(phone, 1) for phone in word.heard_phones])
    edges = [*word.heard_at_s, max(end_s, word.heard_at_s[-1] + PHONE_S)]
    lengths = [round(1000 * (after - at)) for at, after in pairwise(edges)]
    return SpokenWord(word, edges[0], edges[-1], list(zip(word.heard_phones, lengths, strict=True)))
