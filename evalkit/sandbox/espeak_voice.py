"""An espeak-ng voice, for the languages that the Piper voice cannot speak. A seed decides every sample."""

import json
import re
import subprocess
import sys
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio
from evalkit.errors import ModelError
from evalkit.faults.synthesis import OTHER_WORDS, Repertoire, Speech, Utterance
from evalkit.inputs.suites.suite import built_in_suites, load_suite
from evalkit.sandbox import espeak_process
from evalkit.sandbox.respelling import respell
from evalkit.sandbox.voice import MARGIN_S, PEAK, RATE
from evalkit.text.espeak import MISSING_ESPEAK
from evalkit.text.language_table import find_language

VOICE_NAMES = {"zh": "cmn-latn-pinyin", "pt": "pt-br", "pt-pt": "pt", "no": "nb"}
"""espeak's names by tag or by code, where they are not the code itself."""
SECOND_SPEAKER = "+f3"
WORDS_PER_MINUTE = 140
PITCH = 45
SEED_SPREAD = 0.04
"""The seed moves the speed and the pitch by up to this share."""
NOISE_LEVEL = 3e-4
"""Faint noise makes every take differ, and keeps espeak's exact silences from looking like lost samples."""

# Phonemes are in espeak's notation here. Every language has the replacements.
CONSONANT_CHANGES = {
    **dict.fromkeys(("p", "b", "f", "v", "ph"), ("s", "n")),
    **dict.fromkeys(("t", "d", "k", "g", "th", "kh", "s", "z", "S", "Z", "h", "x", "tS", "dZ"), ("m", "l")),
    **dict.fromkeys(("m", "n", "l", "j", "w"), ("k", "s")),
}
VOWEL_CHANGES = {
    **dict.fromkeys(("a", "a:", "A", "A:", "A~", "&~", "&U~", "aI", "aU", "ai", "Au", "iA", "@"), ("i", "u")),
    **dict.fromkeys(("e", "e:", "E", "E:", "E~", "ei", "eI", "iE", "yE"), ("u", "o")),
    **dict.fromkeys(("i", "i:", "I", "y", "y:", "Y"), ("a", "o")),
    **dict.fromkeys(("o", "o:", "O", "O~", "ou", "uo", "iou", "ong", "V", "8"), ("i", "e")),
    **dict.fromkeys(("u", "u:", "U", "u-", "u~", "u@", "ju"), ("a", "e")),
}
JUNK_SYLLABLES = tuple(f"[[{one}]]" for one in ("p'a", "k'u", "s'i", "k'a", "t'u", "s'a", "m'i", "n'u"))

_STRESSED_ONSET = re.compile(r"(?<=[\[|])(" + "|".join(CONSONANT_CHANGES) + r")(?=\|')")
_STRESSED_VOWEL = re.compile("'(" + "|".join(VOWEL_CHANGES) + r")(?=[|\]\d])")
_UNSPEAKABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_PUNCTUATION_AT_END = re.compile(r"\W*$")


class EspeakVoice:
    """Speaks one language at 24 kHz. Several threads may use one voice at once."""

    def __init__(self, tag: str, variant: str = "") -> None:
        """Set up the voice. Raises ModelError if espeak-ng, or its data for the language, is missing."""
        self._tag = tag
        self._code = find_language(tag).code
        self._name = VOICE_NAMES.get(tag.lower(), VOICE_NAMES.get(self._code, self._code)) + variant
        self._run("")
        self._repertoire = Repertoire(
            stress_mark="'",
            changes=((_STRESSED_ONSET, CONSONANT_CHANGES), (_STRESSED_VOWEL, VOWEL_CHANGES)),
            other_words=[respell(word, self._code) for word in _common_words(self._code)],
            junk_syllables=JUNK_SYLLABLES,
            spell_out=self._spell_out,
        )

    def utterance(self, text: str, seed: int, *, pace: float = 1.0, variation: float = 1.0) -> Utterance:
        """Prepare to say a text. espeak reads words itself, so each written word is one of its groups."""
        readable = respell(_UNSPEAKABLE.sub(" ", text), self._code)
        say = partial(self._say, seed=seed, pace=pace, variation=variation)
        return Utterance(readable, seed, str, say, self._repertoire)

    def speak_as_another(self, text: str, seed: int) -> Audio:
        """Say a text as a different speaker."""
        return cached_espeak_voice(self._tag, SECOND_SPEAKER).utterance(text, seed).say().audio

    def _say(self, text: str, *, seed: int, pace: float, variation: float) -> Speech:
        random = np.random.default_rng(seed % 2**64)
        speed, pitch = 1 + SEED_SPREAD * variation * random.uniform(-1, 1, 2)
        facts, pcm = self._run(text, round(WORDS_PER_MINUTE * pace * speed), round(PITCH * pitch))
        samples = at_rate(np.trim_zeros(np.frombuffer(pcm, np.int16), "b"), facts["rate"], RATE)
        samples *= PEAK / np.abs(samples).max(initial=1)
        samples += NOISE_LEVEL * random.standard_normal(len(samples), np.float32)
        margin = round(MARGIN_S * RATE)
        spans = _spans(text.split(" "), facts["word_starts"], len(samples))
        shifted = tuple((start + margin, end + margin) for start, end in spans)
        return Speech(Audio(np.pad(samples, margin), RATE), shifted)

    def _spell_out(self, words: Sequence[str]) -> list[str]:
        """Write each word as `[[phonemes]]`, unless espeak reads it in another language, as in `(en)...`."""
        facts, _ = self._run("", words_to_spell=words)
        return [
            word if "(" in phonemes else f"[[{phonemes}]]{_PUNCTUATION_AT_END.findall(word)[0]}"
            for word, phonemes in zip(words, facts["phonemes"], strict=True)
        ]

    def _run(
        self,
        text: str,
        words_per_minute: int = WORDS_PER_MINUTE,
        pitch: int = PITCH,
        words_to_spell: Sequence[str] = (),
    ) -> tuple[dict[str, Any], bytes]:
        request = {
            **_library_paths(),
            "voice": self._name,
            "text": text,
            "words_per_minute": words_per_minute,
            "pitch": pitch,
            "words_to_spell": words_to_spell,
        }
        command = [sys.executable, "-I", "-S", espeak_process.__file__]
        done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it crashed"
            raise ModelError(f"The sandbox cannot speak {self._tag!r} with espeak-ng: {cause}.")
        facts, _, pcm = done.stdout.partition(b"\n")
        return json.loads(facts), pcm


cached_espeak_voice = cache(EspeakVoice)


@cache
def _library_paths() -> dict[str, str]:
    """Find the same library and data that the judge's pronunciations come from."""
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    try:
        found = EspeakWrapper()
    except (RuntimeError, OSError) as error:
        raise ModelError(MISSING_ESPEAK) from error
    return {"library": str(found.library_path), "data_path": str(found.data_path)}


def _common_words(code: str) -> Sequence[str]:
    """Return words to say in place of others: the language's one-word answers, or else English words."""
    path = built_in_suites().get(f"one-word-{code}")
    return [case.expect[0] for case in load_suite(path).cases] if path else OTHER_WORDS


def _spans(groups: list[str], word_starts: list[list[int]], length: int) -> list[tuple[int, int]]:
    """Return each group's start and end in samples. One that espeak joins to the group before it is empty."""
    ends_in_text = list(accumulate(len(group) + 1 for group in groups))
    edges = [length] * (len(groups) + 1)
    for character, milliseconds in word_starts:
        group = min(bisect_right(ends_in_text, character), len(groups) - 1)
        edges[group] = min(edges[group], milliseconds * RATE // 1000)
    rising = np.minimum.accumulate(edges[::-1])[::-1]
    return list(pairwise(rising.tolist()))
