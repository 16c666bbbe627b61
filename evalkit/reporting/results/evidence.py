"""All that is known about one clip, for the message of a failed assertion."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.records import Judgement, ListenerCall, Result, WordVerdict
from evalkit.reporting.document import Bullets
from evalkit.text.phone_alignment import align_phones
from evalkit.wording import NOTHING

LABEL_WIDTH = 10
ALIGNED_WORDS = 4


def clip_evidence(result: Result, folder: Path) -> Bullets:
    """List the text, each listener's reading, the aligned phonemes, the seed and the WAV."""
    sample, judgement = result.sample, result.judgement
    rows = [] if judgement.text is None else [("text", judgement.text)]
    rows += [(call.listener, _reading(call)) for call in judgement.calls]
    for word in _words_to_show(judgement):
        rows += _alignment(word, sample.language)
    rows += [("flaw", f"{flaw.kind}: {flaw.reason}") for flaw in judgement.flaws]
    if sample.seed is not None:
        rows.append(("seed", str(sample.seed)))
    if sample.audio is not None:
        rows.append(("audio", str(folder / sample.audio)))
    width = max([LABEL_WIDTH, *(len(label) + 2 for label, _ in rows)])
    return Bullets([f"{label:<{width}}{value}" for label, value in rows])


def _reading(call: ListenerCall) -> str:
    if call.passed is None:
        return f"(abstains: {call.cause})"
    return f"{call.heard or '(nothing)'}  [{'pass' if call.passed else 'fail'}]"


def _words_to_show(judgement: Judgement) -> list[WordVerdict]:
    """Choose all of a short text. Of a long one, choose the faulty or most doubted words, in their order."""
    words = [word for word in judgement.words if word.expected_phones]

    def doubt(index: int) -> tuple[bool, float]:
        return words[index].word in judgement.named_words, words[index].p_garbled or 0.0

    worst = sorted(range(len(words)), key=doubt, reverse=True)[:ALIGNED_WORDS]
    return [words[index] for index in sorted(worst)]


def _alignment(word: WordVerdict, language: str) -> list[tuple[str, str]]:
    edits = align_phones(word.expected_phones, word.heard_phones, language)
    columns = [(edit.expected or NOTHING, edit.heard or NOTHING, "^" if edit.cost else "") for edit in edits]
    expected, heard, marks = (_row(columns, line) for line in range(3))
    timed = word.start_s is not None and word.end_s is not None
    title = f"{word.word}, {word.start_s:.2f} to {word.end_s:.2f} s" if timed else word.word
    rows = [("word", title), ("expected", expected), ("heard", heard)]
    return [*rows, ("", marks)] if marks.strip() else rows


def _row(columns: Sequence[tuple[str, str, str]], line: int) -> str:
    return " ".join(column[line].ljust(max(map(len, column))) for column in columns)
