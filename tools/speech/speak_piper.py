"""Add speech in Piper's voices to the synthetic speech: words, sentences and codes, clean and with a fault.

    python tools/speech/speak_piper.py AUDIO SYNTHETIC

It writes SYNTHETIC/piper. The sandbox's own voice is measured on sentences, codes and the words of the suite
`one-word`. The verdict model is fitted on other words of that voice.
"""

import csv
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import soundfile

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Faulty
from evalkit.faults.synthesis import Speech, Utterance
from evalkit.inputs.suites.suite import load_suite
from evalkit.sandbox.voice import DEFAULT_VOICE, Voice
from evalkit.text.english.dictionary import in_dictionary
from evalkit.text.phones import CONSONANTS

FITTED_VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high")
SENTENCES, LONG_SENTENCES, LONG_WORDS, CODES = 40, 20, 90, 30
SWALLOWED, SWALLOWED_WORDS = "swallowed", 150
"""A fault that the catalogue lacks: a word loses two of its sounds."""
COLUMNS = ("audio", "text", "speaker", "part", "fault", "at")


class Take(NamedTuple):
    voice: str
    text: str
    fault: str | None
    """The fault of its second clip, if it has one."""
    part: str = "verdict"


def takes(audio: Path, chance: Random) -> Iterator[Take]:
    with (audio / "read-speech" / "clips.csv").open() as file:
        texts = [row["text"].lower().split() for row in csv.DictReader(file)]
    texts = [words for words in texts if all(map(in_dictionary, words))]

    def sentences(count: int, fewest: int, most: int) -> list[str]:
        fitting = [words for words in texts if fewest <= len(words) <= most]
        return [f"{' '.join(words).capitalize()}." for words in chance.sample(fitting, count)]

    long_words = sorted({word for words in texts for word in words if word.isalpha() and 6 <= len(word) <= 9})
    measured = [case.expect[0] for case in load_suite("one-word").cases]
    answers = (Path(__file__).parent / "texts" / "en_answers.txt").read_text(encoding="utf-8").split()
    yield from (Take(FITTED_VOICES[0], text, "phoneme") for text in sentences(SENTENCES, 5, 16))
    for word in chance.sample(long_words, LONG_WORDS):
        yield Take(chance.choice(FITTED_VOICES), word, chance.choice(["slurred", "slurred", "phoneme"]))
    yield from (Take(FITTED_VOICES[0], code(chance), None) for _ in range(CODES))
    yield from (Take(DEFAULT_VOICE, word, "phoneme", "test") for word in measured)
    yield from (Take(DEFAULT_VOICE, text, "phoneme", "test") for text in sentences(LONG_SENTENCES, 20, 26))
    yield from (Take(DEFAULT_VOICE, code(chance), None, "test") for _ in range(CODES))
    for word in chance.sample(long_words, SWALLOWED_WORDS):
        yield Take(chance.choice(FITTED_VOICES), word, SWALLOWED)
    for word in 2 * sorted({word.capitalize() for word in answers} - set(measured)):
        yield Take(DEFAULT_VOICE, word, chance.choice(["slurred", "phoneme", None, None]))


def code(chance: Random) -> str:
    """Make a code with one digit two to four times in a row. A leading zero has it read digit by digit."""
    run, *others = chance.sample("123456789", 4)
    others.insert(chance.randrange(4), run * chance.randint(2, 4))
    return f"Your {chance.choice(['code', 'order', 'ticket', 'account'])} is 0{''.join(others)}."


def say_after_a_phrase(voice: Voice, seed: int, phonemes: str) -> Speech:
    """Cut a word from the end of a phrase, since the fitted voices say it better there than alone."""
    speech = voice.say(f"{voice.phonemes('Now say')}, {phonemes}.", seed)
    samples = speech.audio.samples[speech.spans[-1][0] - speech.audio.rate // 20 :]
    return Speech(Audio(samples, speech.audio.rate), spans=())


def swallow(utterance: Utterance, chance: Random) -> Faulty | None:
    """Say a word without two of the consonants that follow its first sound."""
    phonemes = utterance.groups[0]
    consonants = [place for place, sound in enumerate(phonemes) if place and sound in CONSONANTS]
    if len(consonants) < 2:
        return None
    lost = chance.sample(consonants, 2)
    return Faulty(
        utterance.say(["".join(one for place, one in enumerate(phonemes) if place not in lost)]).audio
    )


def spoken(take: Take, seed: int, voice: Voice) -> Iterator[tuple[Audio, dict[str, object]]]:
    name, text, fault, part = take
    in_a_phrase = name in FITTED_VOICES and " " not in text
    say = partial(say_after_a_phrase, voice, seed) if in_a_phrase else partial(voice.say, seed=seed)
    utterance = Utterance(text, seed, voice.phonemes, say)
    row = {"text": text, "speaker": name, "part": part}
    yield utterance.say().audio, row
    if fault and (made := (swallow if fault == SWALLOWED else FAULTS[fault].make)(utterance, Random(seed))):
        at = sum(len(word) + 1 for word in utterance.words[: made.word or 0])
        yield made.audio, row | {"fault": "unclear", "at": at}


def main(audio: Path, out: Path) -> None:
    (out / "clips").mkdir(parents=True, exist_ok=True)
    load_voice = cache(Voice)
    with (out / "clips.csv").open("w", newline="") as file:
        rows = csv.DictWriter(file, COLUMNS)
        rows.writeheader()
        for seed, take in enumerate(takes(audio, Random(0))):
            for number, (speech, row) in enumerate(spoken(take, seed, load_voice(take.voice))):
                name = f"clips/piper-{seed}-{number}.flac"
                soundfile.write(out / name, resample(speech).clip(-1, 1), RATE)
                rows.writerow(row | {"audio": name})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) / "piper")
