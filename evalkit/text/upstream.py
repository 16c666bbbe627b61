"""The CI judge's comparison of a reply with a transcript, faults and all, as vllm-omni's tests make it."""

import math
import re
from collections import Counter
from functools import lru_cache

from evalkit.text.scripts import simplified

CHAT_RULE, ONE_WORD_RULE, SPEECH_RULE, FIRST_RULE = "chat", "one-word", "speech", "0.1.0"
"""Upstream's rules for chat, for its one-word test and for its speech endpoint, and evalkit 0.1.0's.

The one-word test compares as chat does, but forces Whisper's language. 0.1.0's is chat's without the tail.
"""

SHORT_TEXT_CHARACTERS = 15
CHAT_SIMILARITY = 0.8
SPEECH_SIMILARITY = 0.9
EXTRA_WORDS = 2
TAIL_SHARE = 0.2

_NUMBER_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_REWRITES = {name: str(value) for value, name in enumerate(_NUMBER_NAMES)} | {"kilohertz": "khz"}
_PUNCTUATION = re.compile(r"[^\w\s]")
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")


def ci_judge_passes(reply: str, transcript: str, rule: str = CHAT_RULE) -> bool:
    return passing_clause(reply, transcript, rule) is not None


@lru_cache(maxsize=16)  # One verdict asks up to three times, mostly about the same transcript.
def passing_clause(reply: str, transcript: str, rule: str) -> str | None:
    """Return the part of the rule that passes the transcript: `substring`, `similarity`, `tail` or None.

    Give the transcript as Whisper wrote it: in chat, its leading space counts towards its length.
    """
    if rule == SPEECH_RULE:
        if similarity(reply, transcript) > SPEECH_SIMILARITY:
            return "similarity"
        return "substring" if _holds_short_text(_normalise(reply), _normalise(transcript)) else None
    reply = reply.strip()
    shorter, longer = sorted((reply, transcript), key=len)
    if len(shorter) <= SHORT_TEXT_CHARACTERS:
        needle, haystack = (_PUNCTUATION.sub("", text.lower()).strip() for text in (shorter, longer))
        return "substring" if needle and needle in haystack else None
    if similarity(reply, transcript) > CHAT_SIMILARITY:
        return "similarity"
    return "tail" if rule != FIRST_RULE and _adds_only_a_tail(reply, transcript) else None


def _holds_short_text(text: str, heard: str) -> bool:
    extra = len(heard.split()) - len(text.split())
    return 0 < len(text) <= SHORT_TEXT_CHARACTERS and extra <= EXTRA_WORDS and text in heard


def _adds_only_a_tail(reply: str, transcript: str) -> bool:
    words, heard = _normalise(reply).split(), _normalise(transcript).split()
    allowed = max(EXTRA_WORDS, math.ceil(TAIL_SHARE * len(words)))
    return bool(words) and heard[: len(words)] == words and len(heard) - len(words) <= allowed


def similarity(reply: str, transcript: str) -> float:
    """Return the cosine of the texts' character trigrams, scaled down by the difference in their lengths."""
    texts = _normalise(reply), _normalise(transcript)
    first, second = (Counter(text[i : i + 3] for i in range(len(text) - 2)) for text in texts)
    if not first or not second:
        return 0.0
    shared = sum(count * second[trigram] for trigram, count in first.items())
    cosine = shared / (math.hypot(*first.values()) * math.hypot(*second.values()))
    lengths = [len(text) for text in texts]
    return cosine * 2 * min(lengths) / sum(lengths)


def _normalise(text: str) -> str:
    text = re.sub(r"\w+", lambda word: _REWRITES.get(word[0], word[0]), text.lower())
    text = " ".join(_PUNCTUATION.sub("", text).split())
    return _SPACE_IN_CHINESE.sub("", simplified(text))
