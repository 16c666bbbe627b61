"""Turn a text into words that carry their phonemes, in the notation that Kokoro was trained on."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate, groupby, pairwise

import cn2an
import jaconv
import jieba
from misaki import cutlet
from misaki.zh import ZHG2P
from num2words import num2words
from phonemizer.backend import EspeakBackend
from pypinyin import Style, lazy_pinyin
from speak_plan import load_vocabulary

from evalkit.text.korean.phrases import say_hangul

ESPEAK_VOICES = {"en": "en-us", "fr": "fr-fr", "pt": "pt-br"}
# When one of these words stands alone, espeak-ng says the names of its letters.
SPELLED_BY_MISTAKE = {
    ("en", "a"): "ə", ("en", "mm"): "ˈəm", ("en", "shh"): "ʃʃ", ("en", "hmm"): "hˈəm",
    ("ru", "в"): "v", ("ru", "к"): "k", ("ru", "с"): "s",
}  # fmt: skip
OTHER_SCRIPTS = ("zh", "ja", "ko", "ru")
ANY_WORD = r"\w+(?:(?:['’-]|(?<=\d)[.,:](?=\d))\w+)*"
PUNCTUATION = str.maketrans("，、。！？：；–-", ",,.!?:;——")
SILENT_MARKS = set(" \"'“”„‘’«»()（）《》「」『』¿¡·・")

# Each rule is a regular expression and its replacement. espeak-ng ties the halves of one sound with ^.
COMMON_RULES = {
    r"a\^ɪ": "I", r"a\^ʊ": "W", r"e\^ɪ": "A", r"o\^ʊ": "O", r"ə\^ʊ": "Q", r"ɔ\^ɪ": "Y",
    r"d\^z": "ʣ", r"d\^ʒ": "ʤ", r"t\^s": "ʦ", r"t\^ʃ": "ʧ", r"t\^ɕ": "ʨ", r"d\^ʑ": "ʥ", r"s\^s": "S",
    r"ə\^l": "ᵊl", r"(.)\u0329": r"ᵊ\1", r"[-^\u032a]": "", "g": "ɡ", "ɫ": "l",
}  # fmt: skip
ENGLISH_RULES = {"r": "ɹ", "ɹɹ": "ɹ", "[xç]": "k", "ɬ": "l", "ʲ": ""}
LANGUAGE_RULES = {
    "en": ENGLISH_RULES,
    "en-gb": ENGLISH_RULES,
    "de": {"ɔø": "Y", "ʏ": "y", "ɜ": "ɐ", "ɑ": "a", r"\?\?": "ʊɐ", "[rɾ](?=[ˈˌ]?[aeiouyɛɪɔʊøœəɐIWY])": "ʁ",
           "[rɾ]": "ɐ"},
    "ru": {"ɭ": "l", "y": "ɨ", "ɵ": "o", 'u"': "u", "ʑʲ?": "zʲ", "ɑ": "a", "ʌ": "ɐ", "ʧʲ": "ʧ"},
}  # fmt: skip
ESPEAK_SPELLINGS = str.maketrans({
    "I": "aɪ", "W": "aʊ", "A": "eɪ", "O": "oʊ", "Q": "əʊ", "Y": "ɔɪ",
    "ʤ": "dʒ", "ʧ": "tʃ", "ʦ": "ts", "ʣ": "dz", "ᵊ": "ə",
})  # fmt: skip
"""Given one symbol for each of these sounds, Kokoro often swallows the English "I" or changes a vowel."""


class UnspeakableTextError(ValueError):
    """Raised for a text that cannot be written in Kokoro's symbols without losing a part of it."""


@dataclass(frozen=True)
class Word:
    """A word, its offset in the text, its phonemes, and the punctuation and space that follow them."""

    text: str
    start: int
    phonemes: str
    tail: str = " "


@cache
def _espeak_backend(accent: str) -> EspeakBackend:
    voice = ESPEAK_VOICES.get(accent, accent)
    return EspeakBackend(voice, with_stress=True, tie="^", language_switch="keep-flags")


@cache
def _espeak(text: str, accent: str) -> str:
    if listed := SPELLED_BY_MISTAKE.get((accent[:2], text.lower())):
        return listed
    phonemes = " ".join(_espeak_backend(accent).phonemize([text], strip=True))
    phonemes = re.sub(r"\(.*?\)", "", phonemes)
    for pattern, replacement in (COMMON_RULES | LANGUAGE_RULES.get(accent, {})).items():
        phonemes = re.sub(pattern, replacement, phonemes)
    return phonemes.strip()


def _in_context(words: list[Word], accent: str) -> list[Word]:
    """Give a phrase's words the weak forms and liaisons that they have when they are said together."""
    together = _espeak(" ".join(word.text for word in words), accent)
    pieces = together.split()
    counts = [len(word.phonemes.split()) for word in words]
    if len(pieces) == sum(counts):
        parts = [" ".join(pieces[a:b]) for a, b in pairwise(accumulate(counts, initial=0))]
    else:
        # espeak-ng joins some words, such as "of the", so the boundaries are found by alignment.
        alone = " ".join(word.phonemes for word in words)
        offsets = {len(alone) + 1: len(together)}
        for _, a0, a1, b0, b1 in SequenceMatcher(None, alone, together, autojunk=False).get_opcodes():
            offsets.update({a: min(b0 + a - a0, b1) for a in range(a0, a1)})
        starts = accumulate((len(word.phonemes) + 1 for word in words), initial=0)
        cuts = [0, *[offsets.get(start, len(together)) for start in starts][1:]]
        parts = [together[a:b].strip() for a, b in pairwise(cuts)]
        has_fragment = any(len(part) < 2 and part not in ("ə", "I") for part in parts)
        if has_fragment or [len(part.split()) for part in parts] != counts:
            return words
    return [replace(word, phonemes=part) for word, part in zip(words, parts, strict=True)]


def _espeak_words(text: str, start: int, accent: str) -> list[Word]:
    words = [Word(m[0], start + m.start(), _espeak(m[0], accent)) for m in re.finditer(ANY_WORD, text)]
    return _in_context(words, accent) if len(words) > 1 else words


def _mandarin_words(text: str, start: int) -> list[Word]:
    words = []
    for token, offset, _ in jieba.tokenize(text):
        if token.isspace():
            continue
        characters = cn2an.transform(token, "an2cn")
        if not re.fullmatch("[\u4e00-\u9fff]+", characters):
            raise UnspeakableTextError(f"{token!r} has no Mandarin reading")
        pinyin = lazy_pinyin(characters, style=Style.TONE3, neutral_tone_with_five=True)
        # U+032F marks the weak half of a diphthong, which Kokoro's notation leaves unmarked.
        syllables = [ZHG2P.py2ipa(syllable).replace("\u032f", "") for syllable in pinyin]
        step = 2 if characters == token else len(token) + len(characters)
        for i in range(0, len(token), step):
            tail = " " if i + step >= len(token) else ""
            words.append(
                Word(token[i : i + step], start + offset + i, "".join(syllables[i : i + step]), tail)
            )
    return words


@cache
def _cutlet() -> cutlet.Cutlet:
    return cutlet.Cutlet()


def _japanese_words(text: str, start: int) -> list[Word]:
    groups: list[cutlet.Word] = []
    for token in _cutlet().tagger(text):
        reading = token.feature.pron or token.feature.kana or token.surface
        if token.surface.isdecimal():
            reading = cutlet.Convert(str(int(token.surface)))
        kana = jaconv.kata2hira(reading)
        if not re.fullmatch("[ぁ-ゖー]+", kana):
            raise UnspeakableTextError(f"{token.surface!r} has no Japanese reading")
        is_ending = token.feature.pos1 in ("助動詞", "接尾辞") or token.feature.pos2 == "接続助詞"
        if groups and (is_ending or groups[-1].hira.endswith("っ") or kana[0] in "んーっ"):
            groups[-1].surface += token.surface
            groups[-1].hira += kana
        else:
            groups.append(cutlet.Word(token.surface, kana, 6))
    words, offset = [], 0
    for group in groups:
        offset = text.find(group.surface, offset)
        if offset < 0:
            raise UnspeakableTextError(f"{group.surface!r} has a space in it")
        # The public call would tokenise the kana again, and lose the reading chosen in context.
        phonemes = _cutlet()._romaji_word(cutlet.Word(group.hira, group.hira, 6))
        words.append(Word(group.surface, start + offset, phonemes))
        offset += len(group.surface)
    return words


def _korean_words(text: str, start: int) -> list[Word]:
    """Use evalkit's own rules, since espeak-ng misses sound changes that every speaker makes."""
    words = []
    for match in re.finditer(ANY_WORD, text):
        hangul = re.sub(r"\d+", lambda number: num2words(int(number[0]), lang="ko"), match[0])
        pronunciations = say_hangul(hangul).pronunciations
        if not pronunciations:
            raise UnspeakableTextError(f"{match[0]!r} has no Korean reading")
        phonemes = "".join(pronunciations[0]).replace("tɕ", "ʨ").replace("dʑ", "ʥ")
        words.append(Word(match[0], start + match.start(), phonemes))
    return words


def _phrase_words(phrase: str, start: int, accent: str) -> list[Word]:
    if accent not in OTHER_SCRIPTS:
        return _espeak_words(phrase, start, accent)
    words = []
    for is_latin, characters in groupby(phrase, lambda c: c.isascii() and c.isalpha()):
        run = "".join(characters)
        if is_latin:
            words += _espeak_words(run, start, "en")
        elif accent == "zh":
            words += _mandarin_words(run, start)
        elif accent == "ja":
            words += _japanese_words(run, start)
        elif accent == "ko":
            words += _korean_words(run, start)
        else:
            words += _espeak_words(run, start, accent)
        start += len(run)
    return words


@cache
def _symbols() -> frozenset[str]:
    return frozenset(load_vocabulary())


@cache
def pronounce(text: str, accent: str) -> tuple[Word, ...]:
    """Return the words of a text. `accent` is a language code, or `en-gb` for British English."""
    words = []
    for phrase in re.finditer(f"{ANY_WORD}(?: {ANY_WORD})*", text):
        words += _phrase_words(phrase[0], phrase.start(), accent)
    if not words or not all(word.phonemes for word in words):
        raise UnspeakableTextError("a word has no phonemes")
    for i, end in enumerate([*(word.start for word in words[1:]), len(text)]):
        between = text[words[i].start + len(words[i].text) : end].translate(PUNCTUATION)
        if marks := "".join(mark for mark in between if mark not in SILENT_MARKS):
            words[i] = replace(words[i], tail=marks + " ")
    if unknown := set(join_phonemes(words)) - _symbols():
        raise UnspeakableTextError(f"Kokoro lacks {''.join(sorted(unknown))!r}")
    return tuple(words)


def join_phonemes(words: list[Word] | tuple[Word, ...]) -> str:
    """Return the phonemes of some words, with one symbol for each sound."""
    return "".join(word.phonemes + word.tail for word in words).strip()


def kokoro_input(phonemes: str, accent: str) -> str:
    """Return phonemes in the notation that Kokoro speaks best in this accent."""
    return phonemes if accent in ("zh", "ja", "ko") else phonemes.translate(ESPEAK_SPELLINGS)
