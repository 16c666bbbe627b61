"""Words said well, and with several sounds each a little off, which Whisper often corrects."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.synthesis import Speech, Utterance
from evalkit.sandbox.voice import Voice
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.english.pronounce import pronounce
from evalkit.text.phones import VOWELS
from evalkit.workflows.judge.importing import add_clip

VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high")
WORDS = 60


def slurred_words(vocabulary: Sequence[str], out: Path) -> RunFolder:
    run, chance = RunFolder.create(out, RunMeta(suite="slurred")), Random(0)
    if len(stored := {sample.id for sample in run.samples()}) == 2 * WORDS:
        return run
    voices = [Voice(name) for name in VOICES]
    longer = [word for word in vocabulary if 6 <= len(word) <= 9]
    longer = [
        word for word in chance.sample(longer, 4 * WORDS) if sum(p in VOWELS for p in pronounce(word)[0]) > 1
    ]
    for seed, word in enumerate(longer[:WORDS]):
        voice = voices[seed % len(voices)]
        utterance = Utterance(word, seed, voice.phonemes, partial(say_after_a_phrase, voice, seed))
        slurred = FAULTS["slurred"].make(utterance, chance).audio
        for label, audio in (("correct", utterance.say().audio), ("degraded", slurred)):
            if (name := f"{word}-{label}") not in stored:
                add_clip(run, name, audio.samples, word, rate=audio.rate, extra={"label": label})
    return run


def say_after_a_phrase(voice: Voice, seed: int, phonemes: str) -> Speech:
    """Cut a word from the end of a phrase, since these voices say it better there than alone."""
    speech = voice.say(f"{voice.phonemes('Now say')}, {phonemes}.", seed)
    samples = speech.audio.samples[speech.spans[-1][0] - speech.audio.rate // 20 :]
    return Speech(Audio(samples, speech.audio.rate), spans=())
