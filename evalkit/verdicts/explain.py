"""Put a failed clip's faults into words: what happened, in which word, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from evalkit.readings import Difference, Gap, Reading, WordPhones
from evalkit.records import Verdict
from evalkit.text.language_table import find_language
from evalkit.verdicts.findings import Finding
from evalkit.verdicts.network import GAP_KINDS, FaultKind
from evalkit.verdicts.phone_changes import describe_change

SHOWN_FAULTS = 3
SHOWN_CHARACTERS = 40
CUT_OFF_SHARE = 0.35
CUT_OFF_WORDS = 3
"""A clip has stopped far short when this share of the text, and at least this many words, never come."""


@dataclass(frozen=True)
class Explanation:
    verdict: Verdict
    reason: str
    named_words: tuple[str, ...] = ()
    failed_words: frozenset[int] = frozenset()
    """The indices of the text's words that are at fault."""


@dataclass(frozen=True)
class _Sentence:
    text: str
    named: str
    words: Sequence[int] = field(default=(), compare=False)
    """The text's words that are at fault. Extra speech between words is the fault of none."""


def explain(reading: Reading, findings: Sequence[Finding]) -> Explanation:
    """Describe a clip's faults, which are given likeliest first."""
    if findings[0].kind is FaultKind.LANGUAGE and (language := _other_language(reading)):
        return Explanation(Verdict.WRONG, language)
    if cut := _stops_short(reading):
        return Explanation(Verdict.BROKEN, cut.text, (cut.named,), frozenset(cut.words))
    every = [_describe(reading, finding) for finding in findings]
    sentences = list(dict.fromkeys(every))
    wrong = [one for one, finding in zip(every, findings, strict=True) if finding.verdict is Verdict.WRONG]
    shown = sentences[:SHOWN_FAULTS]
    if wrong and wrong[0] not in shown:
        shown[-1] = wrong[0]
    reason = "; ".join(sentence.text for sentence in shown)
    if more := len(sentences) - len(shown):
        reason += f"; and {more} more"
    return Explanation(
        Verdict.WRONG if wrong else Verdict.DEGRADED,
        reason,
        tuple(sentence.named for sentence in shown),
        frozenset(index for sentence in every for index in sentence.words),
    )


def _other_language(reading: Reading) -> str | None:
    for whisper in reading.whispers:
        if whisper.detected_language != reading.language:
            spoken, written = _language_name(whisper.detected_language), _language_name(reading.language)
            return f'spoken in {spoken}, not {written}: "{_crop(whisper.detected_transcript.strip())}"'
    return None


def _language_name(code: str) -> str:
    from babel import Locale

    return Locale("en").languages.get(code, code)


def _stops_short(reading: Reading) -> _Sentence | None:
    count = len(reading.words)
    for lost in reading.forced.differences[-1:] if reading.forced else ():
        at_end = lost.kind == "missing" and lost.first > 0 and lost.first + lost.count == count
        if at_end and lost.count >= max(CUT_OFF_WORDS, CUT_OFF_SHARE * count):
            word = reading.words[lost.first]
            text = f"cut off before {word}: {lost.count} of {count} words never come"
            return _Sentence(text, word, range(lost.first, count))
    return None


def _describe(reading: Reading, finding: Finding) -> _Sentence:
    if misreading := _misreading(reading, finding):
        return misreading
    if finding.kind in GAP_KINDS:
        return _added_speech(reading, finding)
    index = finding.word
    word, phones, when = reading.words[index], _phones_at(reading, index), _time_of(reading, index)
    if finding.kind is FaultKind.CUT:
        return _Sentence(f"cut off in {word}{_at(phones.end_s if phones else None)}", word, [index])
    difference = _difference_at(reading, index) or (
        finding.kind is FaultKind.LOST and _lost_beside(reading, index)
    )
    if difference and finding.kind is not FaultKind.UNCLEAR:
        return _as_transcribed(reading, difference)
    if finding.kind is FaultKind.LOST:
        is_partly_heard = phones and 2 * len(phones.heard) > len(phones.expected)
        return _Sentence(f"{'part of ' if is_partly_heard else ''}{word} is missing{when}", word, [index])
    change = describe_change(phones, reading.language) if phones else None
    return _Sentence(f"{change} in {word}{when}" if change else f"{word} is unclear{when}", word, [index])


def _misreading(reading: Reading, finding: Finding) -> _Sentence | None:
    """Name the wrong reading that a word at fault sounds like, if it sounds more like that than itself."""
    phones = _phones_at(reading, finding.word) if finding.kind not in GAP_KINDS else None
    if not (phones and (other := phones.other_reading) and other.ruled_out and other.nats > 0):
        return None
    word = reading.words[finding.word]
    part = f"{other.instead_of} in {word}" if other.instead_of else word
    return _Sentence(
        f"{part} was read as {other.name}{_time_of(reading, finding.word)}", word, [finding.word]
    )


def _as_transcribed(reading: Reading, difference: Difference) -> _Sentence:
    """Describe words that Whisper left out, or for which it wrote something else."""
    at = range(difference.first, difference.first + difference.count)
    words, when = _joined(reading, at), _time_of(reading, at[0])
    if difference.kind == "missing":
        return _Sentence(f"{words} is missing{when}", words, at)
    phones = _phones_at(reading, at[0]) if len(at) == 1 else None
    change = describe_change(phones, reading.language) if phones else None
    text = f'{words} was heard as "{_crop(difference.heard)}"{when}'
    return _Sentence(f"{text}: {change}" if change else text, words, at)


def _added_speech(reading: Reading, finding: Finding) -> _Sentence:
    index, last = finding.word, len(reading.words) - 1
    gap = reading.phonemes.gaps[index] if reading.phonemes and reading.phonemes.gaps else Gap()
    if finding.kind is FaultKind.STUTTER:
        at = range(min(index, last), min(index, last) + 1)
        word = _joined(reading, at)
        return _Sentence(f"stutter on {word}{_at(gap.at_s)}: its start is repeated", word, at)
    differences = reading.forced.differences if reading.forced else ()
    written = next(
        (one.heard for one in differences if one.kind == "extra" and abs(one.first - index) <= 1), ""
    )
    if finding.kind is FaultKind.REPEAT and (gap.copy or written):
        at = range(gap.copy.first, gap.copy.first + gap.copy.count) if gap.copy else range(0)
        words = _joined(reading, at) or _crop(written)
        return _Sentence(f"{words} is repeated{_at(gap.at_s)}", words, at)
    side, word = ("before", reading.words[index]) if index <= last else ("after", reading.words[last])
    text = f"extra speech {side} {word}{_at(gap.at_s if last else None)}"
    if written:
        return _Sentence(f'{text}: "{_crop(written)}"', _crop(written))
    return _Sentence(f"{text}: {_crop(' '.join(gap.phones))}" if gap.phones else text, word)


def _difference_at(reading: Reading, index: int) -> Difference | None:
    differences = reading.forced.differences if reading.forced else ()
    return next((one for one in differences if one.first <= index < one.first + one.count), None)


def _lost_beside(reading: Reading, index: int) -> Difference | None:
    """Find words next to this one that Whisper left out. Lost words take their neighbours' sounds."""
    beside = (_difference_at(reading, index + step) for step in (-1, 1))
    return next((one for one in beside if one and one.kind == "missing"), None)


def _phones_at(reading: Reading, index: int) -> WordPhones | None:
    return reading.phonemes.words[index] if reading.phonemes and reading.phonemes.words else None


def _time_of(reading: Reading, index: int) -> str:
    """Say when a word begins, unless it is the only one."""
    phones = _phones_at(reading, index)
    return _at(phones.start_s if phones and len(reading.words) > 1 else None)


def _at(seconds: float | None) -> str:
    return "" if seconds is None else f" at {seconds:.1f} s"


def _joined(reading: Reading, indices: range) -> str:
    """Return these words of the text, with a space between them if the text has one anywhere."""
    space = " " if find_language(reading.language).is_spaced or " " in reading.text else ""
    return _crop(space.join(reading.words[index] for index in indices))


def _crop(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS].rstrip()}…"
