"""Explain a garbled clip: which kind of fault it has, in which word, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evalkit.records import Verdict
from evalkit.upgrade.frozen.check_features import ADDED, CUT, LOST
from evalkit.upgrade.frozen.old_readings import Difference, Gap, Reading, WordPhones
from evalkit.upgrade.frozen.phone_counts import describe_change, extra_excess, extra_phones, faults
from evalkit.upgrade.frozen.weighing import RULED_OUT_NATS, Odds
from evalkit.upgrade.frozen.word_features import is_non_word

SHOWN_FINDINGS = 3
SHOWN_CHARACTERS = 40
CUT_OFF_SHARE = 0.35
CUT_OFF_WORDS = 3
"""A clip has stopped far short when this share of the text, and at least this many words, never come."""
SLIP_COST = 2.0
SLIP_PHONES = 5
"""A non-word within this distance of a word of this length or more is that word, badly said."""
COPY_SHARE = 0.5
"""Added speech is a repeat or a stutter when the text's words explain this share of its evidence."""
NAMED_LOG_ODDS = -1.5
"""The lowest log-odds at which a check names the kind of fault in a clip that has already failed."""


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    word: str
    sentence: str
    at: Sequence[int] = field(default=(), compare=False)
    """The text's words that are at fault. Extra speech between words is the fault of none."""


def explain(reading: Reading, odds: Odds) -> tuple[Verdict, str, tuple[str, ...], set[int]]:
    """Return a garbled clip's verdict, its reason, the words named there, and each failed word's index."""
    if cut := _stops_short(reading):
        return cut.verdict, cut.sentence, (cut.word,), set(cut.at)
    worst_first = [int(index) for index in np.argsort(-odds.words, kind="stable")]
    suspects = [index for index in worst_first if odds.words[index] > 0] or worst_first[:1]
    every = [_finding_at(reading, odds, index) for index in suspects]
    findings, failed = list(dict.fromkeys(every)), {index for finding in every for index in finding.at}
    wrong = [finding for finding in findings if finding.verdict is Verdict.WRONG]
    shown = findings[:SHOWN_FINDINGS]
    if wrong and wrong[0] not in shown:
        shown[-1] = wrong[0]
    reason = "; ".join(finding.sentence for finding in shown)
    if more := len(findings) - len(shown):
        reason += f"; and {more} more"
    named = tuple(finding.word for finding in shown)
    return Verdict.WRONG if wrong else Verdict.DEGRADED, reason, named, failed


def _stops_short(reading: Reading) -> Finding | None:
    count = len(reading.words)
    for lost in reading.forced.differences[-1:] if reading.forced else ():
        at_end = lost.kind == "missing" and lost.first > 0 and lost.first + lost.count == count
        if at_end and lost.count >= max(CUT_OFF_WORDS, CUT_OFF_SHARE * count):
            word = reading.words[lost.first]
            sentence = f"cut off before {word}: {lost.count} of {count} words never come"
            return Finding(Verdict.BROKEN, word, sentence, range(lost.first, count))
    return None


def _finding_at(reading: Reading, odds: Odds, index: int) -> Finding:
    """Say what is wrong at one word that is above the threshold."""
    word, phones, when = reading.words[index], _phones_at(reading, index), _time_of(reading, index)
    difference = _difference_at(reading, index)
    if phones and not (odds.checks or difference) and extra_excess([phones])[0] > 0:
        side = "before" if phones.stray_before and not phones.stray_after else "after"
        return _extra_speech(word, side, when, " ".join(extra_phones(phones)))
    if phones and (other := phones.other_reading) and other.ruled_out and other.nats > RULED_OUT_NATS:
        return Finding(Verdict.WRONG, word, f"{word} was read as {other.name}{when}", [index])
    if finding := _from_checks(reading, odds, index, difference):
        return finding
    if difference:
        return _from_transcript(reading, difference)
    if phones and phones.expected and not phones.heard:
        return _missing(word, when, [index])
    change = describe_change(phones) if phones else None
    sentence = f"{change} in {word}{when}" if change else f"{word} is unclear{when}"
    return Finding(Verdict.DEGRADED, word, sentence, [index])


def _from_checks(reading: Reading, odds: Odds, index: int, difference: Difference | None) -> Finding | None:
    """Name the likeliest fault that a check finds at or beside this word. A fault affects its neighbours."""
    if not (odds.checks and reading.phonemes):
        return None
    last, gaps = len(reading.words) - 1, reading.phonemes.gaps
    near = {
        ADDED: range(max(index - 1, 0), index + 2),
        LOST: range(max(index - 1, 0), min(index + 1, last) + 1),
    }
    near[CUT] = range(last, index + 1)
    candidates = [
        (odds.checks[kind][at], kind, at) for kind in near if kind in odds.checks for at in near[kind]
    ]
    named = {kind: at for value, kind, at in sorted(candidates) if value > NAMED_LOG_ODDS}
    other_word = difference is not None and difference.kind == "changed"
    if ADDED in named and (copy := _copy(reading, gaps[named[ADDED]])):
        return copy
    if CUT in named and not (difference and difference.kind == "missing" and _is_silent(reading, last)):
        word, end_s = reading.words[last], reading.phonemes.words[last].end_s or 0.0
        sentence = f"cut off in {word} at {end_s:.1f} s"
        if difference and other_word:
            return Finding(Verdict.WRONG, word, f'{sentence}: heard as "{_crop(difference.heard)}"', [last])
        return Finding(Verdict.DEGRADED, word, sentence, [last])
    if ADDED in named and not other_word:
        at = named[ADDED]
        side, word = ("before", reading.words[at]) if at <= last else ("after", reading.words[last])
        if difference and difference.kind == "extra":
            heard = _crop(difference.heard)
            return Finding(
                Verdict.WRONG, heard, f'extra speech {side} {word}{_gap_time(reading, at)}: "{heard}"'
            )
        return _extra_speech(word, side, _gap_time(reading, at), " ".join(gaps[at].phones))
    if LOST in named and not (
        difference and (difference.kind == "missing" or not _is_silent(reading, named[LOST]))
    ):
        word, when = reading.words[named[LOST]], _time_of(reading, named[LOST])
        return _missing(
            word if _is_silent(reading, named[LOST]) else f"part of {word}", when, [named[LOST]], word
        )
    return None


def _copy(reading: Reading, gap: Gap) -> Finding | None:
    if not (copy := gap.copy) or copy.nats < COPY_SHARE * gap.nats:
        return None
    space = "" if reading.is_mandarin else " "
    words = _crop(space.join(reading.words[copy.first : copy.first + copy.count]))
    at = range(copy.first, copy.first + copy.count)
    if copy.whole:
        return Finding(Verdict.WRONG, words, f"{words} is repeated at {gap.at_s:.1f} s", at)
    return Finding(
        Verdict.DEGRADED, words, f"stutter on {words} at {gap.at_s:.1f} s: its start is repeated", at
    )


def _is_silent(reading: Reading, index: int) -> bool:
    """Tell whether at most half of a word's sounds were heard."""
    phones = _phones_at(reading, index)
    return phones is not None and 2 * len(phones.heard) <= len(phones.expected)


def _extra_speech(word: str, side: str, when: str, sounds: str) -> Finding:
    return Finding(
        Verdict.WRONG, word, f"extra speech {side} {word}{when}" + f": {_crop(sounds)}" * bool(sounds)
    )


def _missing(what: str, when: str, at: Sequence[int], word: str | None = None) -> Finding:
    return Finding(Verdict.WRONG, word or what, f"{what} is missing{when}", at)


def _gap_time(reading: Reading, index: int) -> str:
    at_s = reading.phonemes.gaps[index].at_s if reading.phonemes else None
    return f" at {at_s:.1f} s" if len(reading.words) > 1 and at_s is not None else ""


def _difference_at(reading: Reading, index: int) -> Difference | None:
    """Find where the transcript differs at this word, or has a lost or extra word beside it."""
    differences = reading.forced.differences if reading.forced else ()
    at_word = (d for d in differences if d.first <= index < d.first + d.count)
    beside = (d for d in differences if d.kind != "changed" and d.first - 1 <= index <= d.first + d.count)
    return next(at_word, None) or next(beside, None)


def _from_transcript(reading: Reading, difference: Difference) -> Finding:
    index = min(difference.first, len(reading.words) - 1)
    when, heard = _time_of(reading, index), _crop(difference.heard)
    if difference.kind == "extra":
        side = "before" if index == difference.first else "after"
        return Finding(Verdict.WRONG, heard, f'extra speech {side} {reading.words[index]}{when}: "{heard}"')
    words = _crop(" ".join(reading.words[index : index + difference.count]))
    at = range(index, index + difference.count)
    if difference.kind == "missing":
        return _missing(words, when, at)
    phones = _phones_at(reading, index) if difference.count == 1 else None
    change = describe_change(phones) if phones else None
    if phones and change and _is_slip(phones) and is_non_word(difference, reading):
        return Finding(Verdict.DEGRADED, words, f"{change} in {words}{when}", at)
    return Finding(
        Verdict.WRONG, words, f'{words} was heard as "{heard}"{when}' + (f": {change}" if change else ""), at
    )


def _is_slip(phones: WordPhones) -> bool:
    return sum(edit.cost for edit in faults(phones)) <= SLIP_COST and len(phones.expected) >= SLIP_PHONES


def _phones_at(reading: Reading, index: int) -> WordPhones | None:
    return reading.phonemes.words[index] if reading.phonemes and reading.phonemes.words else None


def _time_of(reading: Reading, index: int) -> str:
    phones = _phones_at(reading, index)
    return (
        f" at {phones.start_s:.1f} s"
        if len(reading.words) > 1 and phones and phones.start_s is not None
        else ""
    )


def _crop(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS].rstrip()}…"
