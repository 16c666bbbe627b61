"""Faults that are cut into good speech at its word boundaries, and harmless edits that keep every word.

The harmless edits have the same joins and fades as the faults, so that a join alone gives nothing away.
"""

import io
import re
from collections.abc import Sequence
from random import Random

import numpy as np
import soundfile
from scipy.signal import butter, resample_poly, sosfilt

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.faults.recording import Faulty, Recording

SHORT_WORD_LETTERS = 2
SHORTEST_STUTTERED_S = 0.2
SHORTEST_ADDED_S = 0.15
CODEC_RATE = 16_000


def repeat_word(speech: Recording, random: Random) -> Faulty:
    word = random.choice(list(speech.spans))
    _, end = speech.spans[word]
    gap = speech.silence(random.uniform(0, 0.12))
    return speech.splice(end, end, gap, speech.word_samples(word), word=word)


def stutter(speech: Recording, random: Random) -> Faulty | None:
    """Put the first half of a word before that word."""
    if not (words := speech.words_lasting(SHORTEST_STUTTERED_S)):
        return None
    word = random.choice(words)
    start, _ = speech.spans[word]
    gap = speech.silence(random.uniform(0.03, 0.12))
    return speech.splice(start, start, _about_half(speech.word_samples(word), random), gap, word=word)


def _about_half(samples: np.ndarray, random: Random) -> np.ndarray:
    return samples[: round(len(samples) * random.uniform(0.4, 0.6))]


def add_speech_before(speech: Recording, random: Random) -> Faulty | None:
    if (added := _word_or_syllable(speech, random)) is None:
        return None
    word, gap = min(speech.spans), speech.silence(random.uniform(0.02, 0.3))
    start, _ = speech.spans[word]
    return speech.splice(start, start, added, gap, word=word)


def add_speech_after(speech: Recording, random: Random) -> Faulty | None:
    """Add a word or a syllable after the text. Half of the time it is played backwards."""
    if (added := _word_or_syllable(speech, random)) is None:
        return None
    word, gap = max(speech.spans), speech.silence(random.uniform(0.02, 0.3))
    _, end = speech.spans[word]
    return speech.splice(end, end, gap, added[:: random.choice([1, -1])], word=word)


def _word_or_syllable(speech: Recording, random: Random) -> np.ndarray | None:
    """Take a word or its loudest syllable from the donor, at the clip's own rate and peak level."""
    donor = speech.donor if speech.donor and speech.donor.spans else speech
    if not (words := donor.words_lasting(SHORTEST_ADDED_S)):
        return None
    piece = donor.word_samples(random.choice(words))
    if random.random() < 0.5:
        length = donor.samples_in(random.uniform(SHORTEST_ADDED_S, 2 * SHORTEST_ADDED_S))
        start = max(int(power_envelope(piece).argmax()) - length // 2, 0)
        piece = piece[start : start + length]
    scale = np.abs(speech.samples).max() / np.abs(donor.samples).max(initial=1e-9)
    return resample_poly(piece, speech.rate, donor.rate) * scale


def clip_last_word(speech: Recording, random: Random) -> Faulty:
    word = max(speech.spans)
    cut = speech.spans[word][0] + len(_about_half(speech.word_samples(word), random))
    return speech.splice(cut, len(speech.samples), speech.silence(random.choice([0, 0.3])), word=word)


def lose_word(speech: Recording, random: Random) -> Faulty | None:
    return _lose_one_of(list(speech.spans), speech, random)


def lose_short_word(speech: Recording, random: Random) -> Faulty | None:
    spelled = {index: speech.words[index].word for index in speech.spans}
    short = [index for index, word in spelled.items() if word.isascii() and len(word) <= SHORT_WORD_LETTERS]
    return _lose_one_of(short, speech, random)


def _lose_one_of(words: Sequence[int], speech: Recording, random: Random) -> Faulty | None:
    if not words or len(speech.spans) < 2:
        return None
    word = random.choice(words)
    return speech.splice(*speech.spans[word], word=word)


def lose_digit(speech: Recording, random: Random) -> Faulty | None:
    """Remove one digit from a run of equal ones, by cutting from a phone to where the same phones recur."""
    places = [
        (index, word.heard_at_s[start], word.heard_at_s[start + size])
        for index, word in enumerate(speech.words)
        if re.search(r"(\d)\1", word.word)
        for size in range(2, 6)
        for start in range(len(word.heard_at_s) - 2 * size + 1)
        if word.heard_phones[start : start + size] == word.heard_phones[start + size : start + 2 * size]
        and len(set(word.heard_phones[start : start + size])) >= size - 1
    ]
    if not places:
        return None
    word, start_s, end_s = random.choice(places)
    return speech.splice(speech.samples_in(start_s), speech.samples_in(end_s), word=word)


def swap_word(speech: Recording, random: Random) -> Faulty | None:
    """Replace a word with another of the clip's words that sounds different."""
    words = speech.words_lasting(SHORTEST_ADDED_S)
    sounds = {
        index: speech.words[index].expected_phones or speech.words[index].word.lower() for index in words
    }
    if not (pairs := [(word, other) for word in words for other in words if sounds[word] != sounds[other]]):
        return None
    word, other = random.choice(pairs)
    return speech.splice(*speech.spans[word], speech.word_samples(other), word=word)


def add_short_pause(speech: Recording, random: Random) -> Faulty:
    _, end = random.choice(list(speech.spans.values()))
    return speech.splice(end, end, speech.silence(random.uniform(0.1, 0.4)))


def add_breath(speech: Recording, random: Random) -> Faulty:
    """Add a short swell of noise before the text, after it or between two words."""
    generator = np.random.default_rng(random.getrandbits(32))
    noise = generator.normal(size=speech.samples_in(random.uniform(0.2, 0.45)))
    band_hz = [random.uniform(300, 900), random.uniform(2000, 3800)]
    breath = sosfilt(butter(2, band_hz, "band", fs=speech.rate, output="sos"), noise) * np.hanning(len(noise))
    breath *= np.sqrt(power_envelope(speech.samples).max() / power_envelope(breath).max())
    breath *= 10 ** (-random.uniform(18, 32) / 20)
    starts, ends = zip(*speech.spans.values(), strict=True)
    at = random.choice([starts[0], random.choice(ends), ends[-1]])
    return speech.splice(at, at, speech.silence(0.05), breath, speech.silence(0.05))


def change_gain(speech: Recording, random: Random) -> Faulty:
    peak = 10 ** (-random.uniform(0, 30) / 20)
    return Faulty(Audio(speech.samples * (peak / np.abs(speech.samples).max(initial=1e-9)), speech.rate))


def pass_through_codec(speech: Recording, random: Random) -> Faulty:
    container, codec = random.choice([("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III"), ("WAV", "ULAW")])
    encoded = io.BytesIO()
    samples = resample_poly(speech.samples, CODEC_RATE, speech.rate).clip(-1, 1)
    soundfile.write(encoded, samples, CODEC_RATE, codec, format=container)
    return Faulty(Audio(*soundfile.read(io.BytesIO(encoded.getvalue()), dtype="float32")))
