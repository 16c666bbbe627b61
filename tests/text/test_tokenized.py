import random

import pytest

from evalkit.text.phones import split_phones
from evalkit.text.tokenized import tokenize


def test_units_are_whole_and_hyphens_split():
    read = tokenize("**Well-known**: “$5 million”, at 3:30 (x³ = 1,200), 3rd.")
    assert [word.written for word in read.words] == [
        "Well",
        "known",
        "$5 million",
        "at",
        "3:30",
        "x",
        "³",
        "=",
        "1,200",
        "3rd",
    ]


@pytest.mark.parametrize(
    ("text", "commonest"),
    [
        ("1 km and 2 km", "one kilometer and two kilometers"),
        ("in 1984, 3000 of them", "in nineteen eighty four three thousand of them"),
        ("Dr. Li of Main St.", "doctor li of main street"),
        ("Henry VIII and World War II", "henry the eighth and world war two"),
        ("the FBI and NASA", "the f b i and nasa"),
        ("WE SAW IT IN THE FBI FILE", "we saw it in the f b i file"),
        ("YES, the US", "yes the u s"),
        ("$1.01", "one dollar and one cent"),
        ("I am 5 in May", "i am five in may"),
    ],
)
def test_the_commonest_reading_comes_first(text, commonest):
    assert " ".join(word.forms[0] for word in tokenize(text).words) == commonest


def test_every_form_has_a_pronunciation_before_any_has_two():
    (word,) = tokenize("1,234").words
    firsts = [sum((part.pronunciations[0] for part in tokenize(form).words), ()) for form in word.forms]
    assert list(word.pronunciations[: len(firsts)]) == firsts
    assert len(word.pronunciations) == 24


def test_a_letter_is_not_the_article():
    assert tokenize("USA").words[0].pronunciations[0] == split_phones("juː ɛs eɪ")


def test_a_suites_pronunciations_replace_the_dictionarys():
    own = {"nguyen": ("wɪn", "ŋwɪn"), "Saint-Saëns": ("sæn sɑns",)}
    name, composer = tokenize("NGUYEN, Saint-Saëns", pronunciations=own).words
    assert name.pronunciations == (("w", "ɪ", "n"), ("ŋ", "w", "ɪ", "n"))
    assert (composer.written, composer.pronunciations) == ("Saint-Saëns", (split_phones("sæn sɑns"),))


def test_only_english_words_are_pronounced():
    assert [bool(word.pronunciations) for word in tokenize("London 런던 Лондон").words] == [
        True,
        False,
        False,
    ]
    assert [(word.written, word.forms, word.pronunciations) for word in tokenize("倫敦。", "yue").words] == [
        ("倫", ("伦",), ()),
        ("敦", ("敦",), ()),
    ]


@pytest.mark.parametrize("language", ["en", "zh", "de", "ko", "xx"])
def test_any_text_gives_well_formed_words(language):
    pieces = [
        *"0019 .,:/-$%°^²⁻½'*_\\{}&éŉǅπ伦런٣Ⅷ①\n",
        "km",
        "th",
        "am",
        "I",
        "March ",
        "St",
        "s",
        "A",
        "9" * 20,
    ]
    generator = random.Random(0)
    for _ in range(300):
        read = tokenize("".join(generator.choices(pieces, k=8)), language, heard=True)
        end = 0
        for word in read.words:
            assert end <= word.start < word.end
            assert word.written == read.text[word.start : word.end]
            assert word.forms[0]
            assert all(form == form.lower() for form in word.forms)
            assert word.pronunciations[:1] != ((),)
            end = word.end
