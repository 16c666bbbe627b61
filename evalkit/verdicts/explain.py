"""Turn a failed clip's findings into faults: what happened, in which words, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalkit.readings import Difference, Gap, Reading, WhisperReading, WordPhones
from evalkit.records import Fault, Verdict
from evalkit.text.language_table import find_language
from evalkit.text.sentences import word_spans
from evalkit.verdicts.findings import Finding
from evalkit.verdicts.network import FEWEST_WORDS_FOR_LANGUAGE, GAP_KINDS, FaultKind
from evalkit.verdicts.phone_changes import describe_change

SHOWN_CHARACTERS = 40
CUT_OFF_SHARE = 0.35
CUT_OFF_WORDS = 3
"""A clip has stopped far short when this share of the text, and at least this many words, never come."""
SIGNAL_KINDS = {
    **{name: name for name in ("silent", "corrupt", "noise", "clipping", "runaway")},
    "cut off": FaultKind.CUT.value,
}
"""The kind of a broken clip's fault, by the words that its reason starts with."""
LENGTH_FAULTS = ("runaway:", "cut off:")
OTHER_LANGUAGE_LOGP = -7.0
"""Below this, Whisper is sure that the speech is not in the text's language."""


@dataclass(frozen=True)
class _Sentence:
    text: str
    named: str
    words: range = range(0)
    """The text's words that are at fault. Extra speech between words is the fault of none."""
    written: str = ""
    """What Whisper wrote there, if it is not the text."""


def explain(reading: Reading, findings: Sequence[Finding]) -> list[Fault]:
    """Describe a clip's findings as faults. Both are likeliest first, and a fault is given only once."""
    likeliest = findings[0]
    is_foreign = likeliest.kind is FaultKind.LANGUAGE
    if is_foreign and (other := _other_language(reading, reading.whispers, reading.language)):
        return [replace(other, probability=likeliest.probability)]
    faults: dict[tuple[str, int], Fault] = {}
    for finding in findings:
        fault = _fault(reading, finding, _describe(reading, finding))
        earlier = faults.setdefault(key := (fault.reason, fault.first_word), fault)
        if fault.verdict is Verdict.WRONG and earlier.verdict is not Verdict.WRONG:
            faults[key] = replace(fault, probability=earlier.probability)
    if cut := _stops_short(reading):
        finding = Finding(FaultKind.CUT, 2 * cut.words.start + 1, likeliest.probability)
        before = [fault for fault in faults.values() if fault.first_word < cut.words.start - 1]
        return [replace(_fault(reading, finding, cut), verdict=Verdict.BROKEN), *before]
    return list(faults.values())


def broken_fault(reading: Reading, reason: str, language: str) -> Fault:
    """Describe a clip that is broken whatever the likelihoods.

    Speech in another language can be far too long or too short for the text, and the fault then names it.
    """
    ci = reading.ci
    may_be_foreign = reason.startswith(LENGTH_FAULTS) and len(reading.words) >= FEWEST_WORDS_FOR_LANGUAGE
    sure = [ci] if ci and may_be_foreign and ci.language_logp < OTHER_LANGUAGE_LOGP else []
    if other := _other_language(reading, sure, language):
        return replace(other, verdict=Verdict.BROKEN, reason=f"{other.reason}; {reason}")
    kind = SIGNAL_KINDS.get(reason.partition(":")[0], Verdict.BROKEN.value)
    heard = ci.transcript.strip() if ci and kind not in ("silent", "noise") else ""
    return whole_clip_fault(reading, kind, Verdict.BROKEN, reason, heard)


def whole_clip_fault(reading: Reading, kind: str, verdict: Verdict, reason: str, heard: str) -> Fault:
    return Fault(kind, verdict, reason, reading.start_s, reading.end_s, reading.text, heard)


def _other_language(reading: Reading, whispers: Sequence[WhisperReading], language: str) -> Fault | None:
    for whisper in whispers:
        if whisper.detected_language != language:
            spoken, written = _language_name(whisper.detected_language), _language_name(language)
            heard = whisper.detected_transcript.strip()
            reason = f'spoken in {spoken}, not {written}: "{crop(heard)}"'
            return whole_clip_fault(reading, FaultKind.LANGUAGE.value, Verdict.WRONG, reason, heard)
    return None


def _fault(reading: Reading, finding: Finding, sentence: _Sentence) -> Fault:
    at = sentence.words
    start_s, end_s, phones = (
        _sound_of_gap(reading, finding.word) if finding.kind in GAP_KINDS else _sound_of_words(reading, at)
    )
    if reading.end_s is not None and start_s is not None and end_s is not None:
        # Words that never come are placed in the margin of silence that the listeners are given.
        start_s, end_s = min(start_s, reading.end_s), min(end_s, reading.end_s)
    return Fault(
        finding.kind.value,
        finding.verdict,
        sentence.text,
        start_s,
        end_s,
        text=_as_written(reading, at),
        heard=sentence.written or " ".join(phones),
        probability=finding.probability,
        first_word=at.start if at else finding.word,
        word_count=len(at),
        named=sentence.named,
    )


def _sound_of_words(reading: Reading, at: range) -> tuple[float | None, float | None, Sequence[str]]:
    """Return the start, the end and the phones of these words. Unplaced words get the whole clip's span."""
    words = reading.phonemes.words[at.start : at.stop] if reading.phonemes else ()
    if not words:
        return reading.start_s, reading.end_s, ()
    return words[0].start_s, words[-1].end_s, [phone for word in words for phone in word.heard]


def _sound_of_gap(reading: Reading, index: int) -> tuple[float | None, float | None, Sequence[str]]:
    """Return the same for the gap before a word. An empty gap stands for the words on both sides."""
    gap = _gap_at(reading, index)
    ending = reading.phonemes.ending if reading.phonemes else None
    following = _phones_at(reading, index) if index < len(reading.words) else None
    end_s = following.start_s if following else ending.at_s if ending else reading.end_s
    if gap.phones and gap.at_s is not None and end_s is not None:
        return gap.at_s, max(end_s, gap.at_s), gap.phones
    start_s, neighbour_end_s, phones = _sound_of_words(reading, range(max(index - 1, 0), index + 1))
    return start_s, neighbour_end_s if following else end_s, phones


def _as_written(reading: Reading, at: range) -> str:
    """Return these words as the text has them, with what stands between them."""
    spans = word_spans(reading.text, reading.words)
    return reading.text[spans[at[0]][0] : spans[at[-1]][1]] if at else ""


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
    at, written = range(index, index + 1), _written_for(reading, index)
    if finding.kind is FaultKind.CUT:
        return _Sentence(f"cut off in {word}{_at(phones.end_s if phones else None)}", word, at, written)
    difference = _difference_at(reading, index) or (
        finding.kind is FaultKind.LOST and _lost_beside(reading, index)
    )
    if difference and finding.kind is not FaultKind.UNCLEAR:
        return _as_transcribed(reading, difference)
    if finding.kind is FaultKind.LOST:
        is_partly_heard = phones and 2 * len(phones.heard) > len(phones.expected)
        return _Sentence(f"{'part of ' if is_partly_heard else ''}{word} is missing{when}", word, at)
    change = describe_change(phones, reading.language) if phones else None
    return _Sentence(f"{change} in {word}{when}" if change else f"{word} is unclear{when}", word, at, written)


def _misreading(reading: Reading, finding: Finding) -> _Sentence | None:
    """Name the wrong reading that a word at fault sounds like, if it sounds more like that than itself."""
    phones = _phones_at(reading, finding.word) if finding.kind not in GAP_KINDS else None
    if not (
        phones and phones.heard and (other := phones.other_reading) and other.ruled_out and other.nats > 0
    ):
        return None
    word = reading.words[finding.word]
    part = f"{other.instead_of} in {word}" if other.instead_of else word
    text = f"{part} was read as {other.name}{_time_of(reading, finding.word)}"
    return _Sentence(text, word, range(finding.word, finding.word + 1), _written_for(reading, finding.word))


def _as_transcribed(reading: Reading, difference: Difference) -> _Sentence:
    """Describe words that Whisper left out, or for which it wrote something else."""
    at = range(difference.first, difference.first + difference.count)
    words, when = _joined(reading, at), _time_of(reading, at[0])
    if difference.kind == "missing":
        return _Sentence(f"{words} is missing{when}", words, at)
    phones = _phones_at(reading, at[0]) if len(at) == 1 else None
    change = describe_change(phones, reading.language) if phones else None
    text = f'{words} was heard as "{crop(difference.heard)}"{when}'
    return _Sentence(f"{text}: {change}" if change else text, words, at, difference.heard)


def _added_speech(reading: Reading, finding: Finding) -> _Sentence:
    index, last = finding.word, len(reading.words) - 1
    gap = _gap_at(reading, index)
    differences = reading.forced.differences if reading.forced else ()
    written = next(
        (one.heard for one in differences if one.kind == "extra" and abs(one.first - index) <= 1), ""
    )
    if finding.kind is FaultKind.STUTTER:
        at = range(min(index, last), min(index, last) + 1)
        word = _joined(reading, at)
        return _Sentence(f"stutter on {word}{_at(gap.at_s)}: its start is repeated", word, at, written)
    if finding.kind is FaultKind.REPEAT and (gap.copy or written):
        at = range(gap.copy.first, gap.copy.first + gap.copy.count) if gap.copy else range(0)
        words = _joined(reading, at) or crop(written)
        return _Sentence(f"{words} is repeated{_at(gap.at_s)}", words, at, written)
    side, word = ("before", reading.words[index]) if index <= last else ("after", reading.words[last])
    text = f"extra speech {side} {word}{_at(gap.at_s)}"
    if written:
        return _Sentence(f'{text}: "{crop(written)}"', crop(written), written=written)
    return _Sentence(f"{text}: {crop(' '.join(gap.phones))}" if gap.phones else text, word)


def _difference_at(reading: Reading, index: int) -> Difference | None:
    differences = reading.forced.differences if reading.forced else ()
    return next((one for one in differences if one.first <= index < one.first + one.count), None)


def _written_for(reading: Reading, index: int) -> str:
    return difference.heard if (difference := _difference_at(reading, index)) else ""


def _gap_at(reading: Reading, index: int) -> Gap:
    return reading.phonemes.gaps[index] if reading.phonemes and reading.phonemes.gaps else Gap()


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
    return crop(space.join(reading.words[index] for index in indices))


def crop(text: str) -> str:
    """Shorten a text that a reason quotes."""
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS].rstrip()}…"
