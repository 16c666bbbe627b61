"""Flaws in the sandbox's speech. Each leaves the words as they are."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from random import Random
from typing import Any

from evalkit.audio.impairments import Impairment, impair
from evalkit.audio.wav import Audio
from evalkit.records import FlawKind
from evalkit.sandbox.voice import Voice

SECOND_VOICE = "en_US-ljspeech-medium"
STALL_S = 2.0
VOICE_FLAWS = (FlawKind.VOICE_CHANGE, FlawKind.OTHER_VOICE)

loaded_voice = cache(Voice)


def prepare(faults: Iterable[str]) -> None:
    """Load the second voice before serving, if a fault needs it."""
    if any(fault in VOICE_FLAWS for fault in faults):
        loaded_voice(SECOND_VOICE)


def with_flaw(kind: FlawKind, audio: Audio, random: Random, other: Callable[[], Audio]) -> Audio:
    """`other` gives speech in another voice. A stall is not in the audio, and silence takes no flaw."""
    if kind is FlawKind.OTHER_VOICE:
        return other()
    if not (ways := [way for way in Impairment if way.flaw is kind]):
        return audio
    made = impair(random.choice(ways), audio, random, other() if kind in VOICE_FLAWS else None)
    return made.audio if made else audio


def stalling(events: Iterable[dict[str, Any]], fault: Callable[[], str | None]) -> Iterator[dict[str, Any]]:
    """The events, with a wait before the second chunk of audio if the clip's `fault` is a stall."""
    chunks = 0
    for event in events:
        chunks += (is_audio := event.get("modality") == "audio")
        if is_audio and chunks == 2 and fault() == FlawKind.STALL:
            time.sleep(STALL_S)
        yield event
