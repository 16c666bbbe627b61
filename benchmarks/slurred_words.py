"""Words said well, and with several sounds each a little off, which Whisper often corrects."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from evalkit.sandbox.voice import Voice
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.english.pronounce import pronounce
from evalkit.text.phones import VOWELS
from evalkit.workflows.judge.importing import add_clip

VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high")
WORDS = 60
CHANGES = (2, 3)
NEAR = dict(zip("lɹwvbpdtɡkmnszʃθðfɪiɛæʌɑ", "wlvwpbtdkɡnmʃsssdhiɪæɑɔʌ", strict=True))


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
        clean = list(voice.phonemes(word))
        places = [place for place, sound in enumerate(clean) if sound in NEAR]
        changed = chance.sample(places, min(chance.choice(CHANGES), len(places)))
        slurred = [NEAR[sound] if place in changed else sound for place, sound in enumerate(clean)]
        for label, sounds in (("correct", clean), ("degraded", slurred)):
            if (name := f"{word}-{label}") not in stored:
                # These voices say a word better at the end of a phrase than alone.
                speech = voice.say(f"{voice.phonemes('Now say')}, {''.join(sounds)}.", seed)
                samples = speech.audio.samples[speech.spans[-1][0] - speech.audio.rate // 20 :]
                add_clip(run, name, samples, word, rate=speech.audio.rate, extra={"label": label})
    return run
