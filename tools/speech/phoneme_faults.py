"""Make one fault in a text's phonemes, so that the faulty speech has natural prosody and no join."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from random import Random

import wordfreq
from kokoro_phonemes import UnspeakableTextError, Word, join_phonemes, pronounce

LEXICON_SIZE = 6000
LETTERS = {"zh": "[\u4e00-\u9fff]+", "ja": "[ぁ-ゖァ-ヺー\u4e00-\u9fff]+", "ko": "[가-힣]+", "ru": "[а-яё]+"}
SOUND = re.compile("[^ ˈˌ→↗↓↘ː][ːʰʲᵝ\u0303]*")
VOWELS = set("aeiouyɑɐɒæɔəɚɛɜɨɪɯøœʊʌɤᵻᵊAIOQWY")
# Sounds that share a group may be accent variants of each other, so a clear change leaves every such group.
SIMILAR_SOUNDS = (
    "iɪɨᵻyeA", "eɛæAɜ", "aɑɐæʌɒIW", "oɔɒɑOQʌɤYW", "uʊɯɨyoOQ", "øœyɜeɛ", "əᵊɐʌɜɤɨɪᵻɛeaʊɯøœɔo",
    "pbβɸfvʋw", "tdTɾðθʔ", "kɡɣxχhçʔcɟŋ", "szθðSʦʣʃʒɕʂʧʤʨʥꭧçtd", "mnŋɲɴ", "lɹrɾɻʁʎɽTɐ", "ʁxχhɣr",
    "jʝʎɥʒʤɲ", "wɥɰlβ", "fɸhθ",
)  # fmt: skip
NEAR_SOUNDS = {
    "l": "wn", "ɹ": "wl", "n": "ml", "m": "nb", "p": "fb", "b": "vm", "t": "ks", "d": "ɡn", "k": "th",
    "ɡ": "dk", "s": "ʃf", "z": "ʒv", "f": "sp", "v": "wb", "ʃ": "s", "ʧ": "ʃt", "ʤ": "zd", "w": "vl",
    "ʌ": "ɑæ", "ə": "ɑ", "æ": "ɑʌ", "a": "ɛʌ", "ɛ": "ɑi", "ɪ": "ɛA", "i": "A", "ɑ": "Oæ", "O": "uɑ",
    "u": "O", "A": "iI", "I": "ɑA", "ɔ": "u",
}  # fmt: skip
FILLERS = {
    "en": ("ˈʌ", "ˈʌm", "ˈɑː", "ˈɜː"),
    "zh": ("a→", "ɤ↘", "ən↘"),
    "ja": ("eː", "aː"),
    "ko": ("ʌ", "ɯm"),
}
EUROPEAN_FILLERS = ("ˈɛː", "ˈaː", "ˈɛm")


def bare(phonemes: str) -> str:
    """Return the sounds without stress, tone or length."""
    return "".join(sound[0] for sound in SOUND.findall(phonemes))


def syllable_count(phonemes: str) -> int:
    return len(re.findall(f"[{''.join(VOWELS)}]+", bare(phonemes)))


def _are_distinct(a: str, b: str) -> bool:
    return a != b and not any(a in group and b in group for group in SIMILAR_SOUNDS)


def _are_homophones(a: str, b: str) -> bool:
    """Tell whether two words are so close that a listener could take one for an accent of the other."""
    a, b = bare(a), bare(b)
    return len(a) == len(b) and not any(map(_are_distinct, a, b))


class Lexicon:
    """The most frequent words of a language, with their phonemes and the sounds that they use."""

    def __init__(self, accent: str) -> None:
        language = accent[:2]
        self.phonemes: dict[str, str] = {}
        for text in wordfreq.top_n_list(language, LEXICON_SIZE):
            if _is_plain_word(text, language):
                with suppress(UnspeakableTextError):
                    self.phonemes[text] = join_phonemes(pronounce(text, accent))
        self.words = list(self.phonemes)
        self.function_words = set(self.words[:80])
        self.by_sounds = {bare(phonemes): phonemes for phonemes in reversed(self.phonemes.values())}
        self.sound_counts = Counter(SOUND.findall(" ".join(self.phonemes.values())))
        common = [sound for sound, count in self.sound_counts.items() if count >= 100]
        self.vowels = [sound for sound in common if sound[0] in VOWELS - set("əᵊᵻɐ")]
        self.consonants = [sound for sound in common if sound[0] not in VOWELS | set("ʔŋɴTSɰ")]


def _is_plain_word(text: str, language: str) -> bool:
    """Leave out fragments, and abbreviations that have no vowel, whose reading is uncertain."""
    if not re.fullmatch(LETTERS.get(language, "[a-zß-öø-ÿœ]+"), text):
        return False
    if language == "ja":
        return text[-1] != "っ" and text[0] not in "んーっゃゅょ"
    return language in ("zh", "ko") or bool(re.search("[aeiouyà-æè-ïò-öù-üаеёиоуыэюя]|^[вкс]$", text))


load_lexicon = cache(Lexicon)


class FaultMaker:
    """Makes faults in one accent. A method returns None if the word that it was given does not suit."""

    def __init__(self, accent: str, rng: Random) -> None:
        self.accent = accent
        self.lexicon = load_lexicon(accent)
        self.rng = rng

    def make(self, fault: str, text: str) -> tuple[str, int] | None:
        """Return the faulty phonemes and the fault's offset in the text, or None if no word suits."""
        for _ in range(20):
            words = list(pronounce(text, self.accent))
            index = self.rng.randrange(len(words))
            starts = [*(word.start for word in words), len(text)]
            place = getattr(self, f"_{fault}")(words, index)
            if place is not None:
                return join_phonemes(words), starts[place]
        return None

    # Each method below edits `words`, and returns the index that the word at fault had before the edit.

    def _unclear(self, words: list[Word], index: int) -> int | None:
        word = words[index]
        sounds = [sound for sound in SOUND.finditer(word.phonemes) if sound[0][0] not in "ʔᵊ"]
        if len(sounds) < 3 or (len(words) > 1 and word.text.lower() in self.lexicon.function_words):
            return None
        is_long_answer = self.accent[:2] == "en" and len(words) == 1 and syllable_count(word.phonemes) > 1
        if is_long_answer and self.rng.random() < 0.5:
            options = {sound: NEAR_SOUNDS.get(sound[0][0], "") for sound in sounds}
            count = self.rng.choice((2, 3))
        else:
            options = {sound: self._distinct_sounds(sound[0]) for sound in sounds}
            count = self.rng.choice((1, 2))
        sounds = [sound for sound in sounds if options[sound]]
        if len(sounds) < count:
            return None
        phonemes = word.phonemes
        for sound in sorted(self.rng.sample(sounds, count), key=lambda sound: -sound.start()):
            phonemes = phonemes[: sound.start()] + self.rng.choice(options[sound]) + phonemes[sound.end() :]
        if bare(phonemes) in self.lexicon.by_sounds:
            return None
        words[index] = replace(word, phonemes=phonemes)
        return index

    def _distinct_sounds(self, sound: str) -> list[str]:
        pool = self.lexicon.vowels if sound[0] in VOWELS else self.lexicon.consonants
        return [other for other in pool if _are_distinct(sound[0], other[0])]

    def _changed(self, words: list[Word], index: int) -> int | None:
        word = words[index]
        sounds = bare(word.phonemes)
        if self.rng.random() < 0.5:
            pool = [other for other in self.lexicon.by_sounds if abs(len(other) - len(sounds)) <= 1]
            pool = [other for other in pool if other[:1] == sounds[:1] or other[-2:] == sounds[-2:]]
            options = [self.lexicon.by_sounds[other] for other in get_close_matches(sounds, pool, 6)]
        else:
            options = [self.lexicon.phonemes[self.rng.choice(self.lexicon.words[:3000])]]
        said = (word.phonemes, self.lexicon.phonemes.get(word.text.lower(), ""))
        options = [other for other in options if not any(_are_homophones(other, own) for own in said)]
        if not options:
            return None
        words[index] = replace(word, phonemes=self.rng.choice(options))
        return index

    def _lost(self, words: list[Word], index: int) -> int | None:
        if len(words) < 3:
            return None
        word = words.pop(index)
        if index and not words[index - 1].tail.strip():
            words[index - 1] = replace(words[index - 1], tail=word.tail)
        return index

    def _repeat(self, words: list[Word], index: int) -> int:
        again = words[index : index + self.rng.choice((1, 1, 2))]
        again[-1] = replace(again[-1], tail=self.rng.choice((" ", " ", ", ")))
        words[index:index] = again
        return index

    def _stutter(self, words: list[Word], index: int) -> int | None:
        word = words[index]
        vowels = "".join(VOWELS)
        syllable = ".*?[→↗↓↘][nŋiu]?" if self.accent == "zh" else f".*?[{vowels}][ː\u0303]*"
        first = re.match(syllable, word.phonemes)
        if not first or syllable_count(word.phonemes) < 2:
            return None
        words.insert(index, replace(word, phonemes=first[0], tail=self.rng.choice((" ", " ", "— "))))
        return index

    def _extra(self, words: list[Word], index: int) -> int:
        if self.rng.random() < 0.5:
            phonemes = self.lexicon.phonemes[self.rng.choice(self.lexicon.words[:2000])]
        else:
            phonemes = "".join(self._nonsense_syllable(i) for i in range(self.rng.randint(1, 3)))
        index = self.rng.choice((0, index, index, len(words)))
        if index == len(words) and self.rng.random() < 0.5:
            words.append(Word("", 0, phonemes, words[-1].tail))
            words[-2] = replace(words[-2], tail=" ")
        else:
            words.insert(index, Word("", 0, phonemes))
        return index

    def _filler(self, words: list[Word], index: int) -> int | None:
        """Hesitate before a word. That is no fault, though the text does not have it."""
        if len(words) < 3:
            return None
        index = self.rng.choice((0, index))
        if index and words[index - 1].tail == " " and self.rng.random() < 0.5:
            words[index - 1] = replace(words[index - 1], tail=", ")
        sound = self.rng.choice(FILLERS.get(self.accent[:2], EUROPEAN_FILLERS))
        words.insert(index, Word("", 0, sound, ", "))
        return index

    def _nonsense_syllable(self, position: int) -> str:
        consonant, vowel = self.rng.choice(self.lexicon.consonants), self.rng.choice(self.lexicon.vowels)
        if self.accent == "zh":
            return consonant + vowel + self.rng.choice("→↗↓↘")
        return consonant + ("ˈ" if position == 0 and self.accent != "ja" else "") + vowel
