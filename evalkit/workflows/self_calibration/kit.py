"""The kit: good words and sentences in three voices, and the faults that are made from them.

`tools/make_kit.py` writes its two files.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from random import Random

from pydantic import TypeAdapter

from evalkit.audio.wav import Audio, read_audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Recording
from evalkit.records import Sample, WordVerdict

AUDIO_FILE = Path(__file__).parent / "data" / "kit.opus"
INDEX_FILE = AUDIO_FILE.with_suffix(".json")
WORD_FAULTS = ("repeat", "stutter", "leak", "tail")
WORDS_PER_FAULT = 4
SENTENCE_FAULTS = (*WORD_FAULTS, "clipped", "lost")
FAULTS_PER_SENTENCE = 2
HARMLESS = ("short-pause", "breath")


@dataclass(frozen=True)
class Entry:
    """One good recording in the kit's audio."""

    start: int
    end: int
    text: str
    wrong_text: str
    """The same with one word a phoneme away."""
    words: tuple[tuple[str, float, float], ...]
    """Each with its start and end, in seconds from `start`."""


ENTRIES = TypeAdapter(list[Entry])


@dataclass(frozen=True)
class Take:
    """Audio and the texts to judge it against. Each sample's `label` is the truth, and `fault` any splice."""

    recording: int
    audio: Audio
    samples: tuple[Sample, ...]


def takes() -> Iterator[Take]:
    whole, donor = read_audio(AUDIO_FILE), None
    word_faults, sentence_faults, harmless = map(cycle, (WORD_FAULTS, SENTENCE_FAULTS, HARMLESS))
    for number, entry in enumerate(ENTRIES.validate_json(INDEX_FILE.read_bytes())):
        audio = Audio(whole.samples[entry.start : entry.end], whole.rate)
        yield Take(number, audio, (_sample(entry.text, False), _sample(entry.wrong_text, True)))
        words = [WordVerdict(word, None, start_s, end_s) for word, start_s, end_s in entry.words]
        recording = Recording(audio, words, donor)
        if len(entry.words) > 1:
            kinds = [*islice(sentence_faults, FAULTS_PER_SENTENCE), next(harmless)]
        else:
            kinds = list(islice(word_faults, number % WORDS_PER_FAULT == 1))
        for kind in kinds:
            fault = FAULTS[kind]
            if made := fault.make(recording, Random(f"{number} {fault.key}")):
                yield Take(number, made.audio, (_sample(entry.text, not fault.harmless, kind),))
        donor = replace(recording, donor=None)


def _sample(text: str, garbled: bool, fault: str = "") -> Sample:
    return Sample("kit", text, "kit", extra={"label": "garbled" if garbled else "correct", "fault": fault})
