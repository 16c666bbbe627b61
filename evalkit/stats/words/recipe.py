"""One clip's word errors as seed-tts-eval's `run_wer.py` counts them, and which of them the panel disputes.

The recipe is kept with its faults, since figures must compare with published ones: "21" is not
"twenty one", "well-known" is one word, and "don’t" loses the apostrophe that "don't" keeps.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby

from rapidfuzz.distance import Levenshtein

from evalkit.records import Judgement, Verdict, WordVerdict
from evalkit.text.language_table import find_language
from evalkit.text.scripts import simplified


@cache
def _without_punctuation() -> dict[int, None]:
    from zhon.hanzi import punctuation

    return dict.fromkeys(ord(mark) for mark in punctuation + string.punctuation if mark != "'")


def units(text: str, language: str) -> list[str]:
    """Split a text into the units that are counted: characters, or lower-case words as jiwer splits them."""
    bare = text.translate(_without_punctuation())
    if find_language(language).is_scored_by_character:
        return list("".join(bare.split()))
    return [word for word in re.sub(r"\s\s+", " ", bare.lower()).strip().split(" ") if word]


def word_errors(text: str, transcript: str, language: str, judgement: Judgement) -> tuple[int, int, int]:
    """Count the errors, those of them that are in words which the panel passes, and the text's units."""
    wanted = units(text, language)
    if find_language(language).is_scored_by_character:
        transcript = simplified(transcript)
    heard = units(transcript, language)
    error_runs = list(_error_runs(wanted, heard)) if wanted != heard else []
    errors = sum(cost for _, cost in error_runs)
    if not errors or judgement.verdict is Verdict.CORRECT:
        return errors, errors, len(wanted)
    if judgement.verdict is Verdict.BROKEN:
        return errors, 0, len(wanted)
    passed = _passed_units(wanted, judgement, language)
    # In a clip that fails, added words may be the very fault, and are no one word's.
    excused = (cost for at, cost in error_runs if cost == len(at) and passed.issuperset(at))
    return errors, sum(excused), len(wanted)


def _error_runs(wanted: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[range, int]]:
    """Yield each run of errors, as its place in the text and its number of edits."""
    for is_same, group in groupby(Levenshtein.opcodes(wanted, heard), lambda step: step.tag == "equal"):
        if not is_same:
            steps = list(group)
            cost = sum(max(step.src_end - step.src_start, step.dest_end - step.dest_start) for step in steps)
            yield range(steps[0].src_start, steps[-1].src_end), cost


def _suspect_words(words: Sequence[WordVerdict]) -> set[int]:
    """Find the words that failed, and those around extra speech, which Whisper may write as part of a word.

    Such speech shows as doubt about a word beside it that has not itself failed.
    """
    odds = [word.p_garbled or 0.0 for word in words]
    least = min(0.5, max(odds, default=0.0))
    beside = [place for place, word in enumerate(words) if odds[place] >= least and not word.failed]
    failed = {place for place, word in enumerate(words) if word.failed}
    return failed | {place + step for place in beside for step in (-1, 0, 1)}


def _passed_units(wanted: Sequence[str], judgement: Judgement, language: str) -> set[int]:
    """Find the units that the panel passes. It splits text differently, so words are matched by letters."""
    letters, at, failed = "".join(wanted), 0, set[int]()
    suspect = _suspect_words(judgement.words)
    for place, word in enumerate(judgement.words):
        spelling = "".join(units(word.word, language))
        start = letters.find(spelling, at)
        if start >= 0:
            at = start + len(spelling)
            failed.update(range(start, at) if place in suspect else ())
        elif place in suspect:
            return set()
    ends = accumulate(map(len, wanted))
    spans = (range(end - len(unit), end) for unit, end in zip(wanted, ends, strict=True))
    return {index for index, span in enumerate(spans) if failed.isdisjoint(span)}
