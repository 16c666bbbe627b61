"""The kit: good words and sentences in three voices, and the faults that are made from them.

`tools/make_kit.py` writes its two files.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

from pydantic import TypeAdapter

from evalkit.audio.splices import Recording, Splice, splice
from evalkit.audio.wav import Audio, read_audio
from evalkit.records import Sample, WordVerdict

AUDIO_FILE = Path(__file__).parent / "data" / "kit.opus"
INDEX_FILE = AUDIO_FILE.with_suffix(".json")
WORD_FAULTS = (Splice.REPEAT, Splice.STUTTER, Splice.LEAK, Splice.TAIL)
WORDS_PER_FAULT = 4
SENTENCE_FAULTS = (*WORD_FAULTS, Splice.CLIPPED, Splice.LOST)
FAULTS_PER_SENTENCE = 2
HARMLESS = (Splice.PAUSE, Splice.BREATH)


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
        recording = Recording(audio, words)
        if len(entry.words) > 1:
            kinds = [*islice(sentence_faults, FAULTS_PER_SENTENCE), next(harmless)]
        else:
            kinds = list(islice(word_faults, number % WORDS_PER_FAULT == 1))
        for kind in kinds:
            if made := splice(kind, recording, Random(f"{number} {kind}"), donor):
                yield Take(number, made.audio, (_sample(entry.text, not kind.harmless, kind),))
        donor = recording


def _sample(text: str, garbled: bool, fault: str = "") -> Sample:
    return Sample("kit", text, "kit", extra={"label": "garbled" if garbled else "correct", "fault": fault})
