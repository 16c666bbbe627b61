"""German, French, Spanish, Italian, Portuguese and Russian: their readings, variants and homophones."""

import random

import pytest

from evalkit.records import Case
from evalkit.text.answers import thinker_fault
from evalkit.text.edits import word_edits
from evalkit.text.espeak import espeak_ipa
from evalkit.text.inventory import ALL_PHONES
from evalkit.text.language_table import find_language
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize

SENTENCES = {
    "de": "Zwölf kurze Züge fahren durch die schöne Straße nach Hause",
    "fr": "Les enfants ont mangé huit gâteaux dans la montagne",
    "es": "El niño lleva cinco cajas y un perro a la ciudad",
    "it": "Gli gnocchi della nonna sono già nella zuppa",
    "pt": "As crianças não têm trabalho de manhã na rua",
    "ru": "Через час мы съели ещё больше жареной щуки",
}


def can_be_said(tag, text, index, said):
    """Return whether one of a word's variants in its sentence accepts these phones."""
    phone_set, phones = find_language(tag).phone_set, said.split()
    variants = phone_set.variants([word.pronunciations for word in tokenize(text, tag).words])[index]
    return any(
        all(phone in phone_set.accepted(variant, at) for at, phone in enumerate(phones))
        for variant in variants
        if len(variant) == len(phones)
    )


@pytest.mark.parametrize(
    ("tag", "text", "phones"),
    [
        ("de", "kurz", "k ʊ ɐ ts"),
        ("de", "Hund", "h ʊ n t"),
        ("de", "Häuser", "h ɔɪ z ɐ"),
        ("fr", "les amis", "l e z"),
        ("fr", "les héros", "l e"),
        ("fr", "les, amis", "l e"),
        ("fr", "six heures", "s i z"),
        ("es", "cielo", "s j e l o"),
        ("es-MX", "cielo", "s j e l o"),
        ("es-ES", "cielo", "θ j e l o"),
        ("it", "bagno", "b a ɲ o"),
        ("pt", "dias", "dʒ i ɐ s"),
        ("pt-BR", "é", "ɛ"),
        ("pt_PT", "dias", "d i ɐ ʃ"),
        ("ru", "еще", "j i ɕ o"),
        ("ru", "в парке", "f"),
        ("ru", "в доме", "v"),
    ],
)
def test_the_usual_pronunciation_comes_first(tag, text, phones):
    word = tokenize(text, tag).words[0]
    assert (word.pronunciations[0], word.guessed) == (tuple(phones.split()), False)


@pytest.mark.parametrize(
    ("tag", "text", "index", "good", "faulty"),
    [
        ("de", "leben", 0, "l e b m", "l i b ə n"),
        ("de", "hart", 0, "h a r t", "h a l t"),
        ("de", "König", 0, "k ø n ɪ k", "k ø n ɪ ʃ"),
        ("de", "1 Tag", 0, "aɪ n", "n aɪ n"),
        ("de", "am 3. Mai", 1, "d ʁ ɪ t n", "f i ɐ t n"),
        ("de", "$5", 0, "f ʏ n f d ɔ l a", "f ʏ n f"),
        ("de", "z. B. so", 0, "ts ʊ m b aɪ ʃ p i l", "ts ʊ m"),
        ("fr", "petit", 0, "p t i", "p ə t"),
        ("fr", "pas encore", 0, "p a z", "p a t"),
        ("fr", "et alors", 0, "e", "e t"),
        ("fr", "quatre fois", 0, "k a t ʁ ə", "k a ʁ"),
        ("fr", "ils président", 1, "p ʁ e z i d", "p ʁ e z i"),
        ("fr", "le XXe siècle", 1, "v ɛ̃ t j ɛ m", "d i z j ɛ m"),
        ("es", "calle", 0, "k a ʒ e", "k a l e"),
        ("es-ES", "caza", 0, "k a s a", "k a t a"),
        ("es", "pero", 0, "p e ɾ o", "p e r o"),
        ("es", "la abuela", 1, "b w e l a", "a w e l a"),
        ("es", "200 casas", 0, "d o s j e n t a s", "d o s"),
        ("it", "bene", 0, "b e n e", "b i n e"),
        ("pt", "falar", 0, "f a l a", "f a l u"),
        ("pt", "carro", 0, "k a h u", "k a ɾ u"),
        ("pt-PT", "noite", 0, "n o j tʃ i", "n o v i"),
        ("ru", "замок", 0, "z a m o k", "z o m a k"),
        ("ru", "замок", 0, "z a m ə k", "z a m u k"),
        ("ru", "сообщение", 0, "s a p ɕ e n i j e", "s u p ɕ e n i j e"),
        ("ru", "наш дом", 0, "n a ʐ", "n a s"),
        ("ru", "до 5 лет", 1, "p i t i", "ʂ i s t i"),
    ],
)
def test_good_speech_is_accepted_and_a_fault_is_not(tag, text, index, good, faulty):
    assert can_be_said(tag, text, index, good)
    assert not can_be_said(tag, text, index, faulty)


@pytest.mark.parametrize(
    ("tag", "text", "transcript", "errors"),
    [
        ("fr", "ils parlent au maire", "il parle aux mères", 0),
        ("fr", "il a mangé", "il a manger", 0),
        ("fr", "21 ans", "vingt-et-un ans", 0),
        ("fr", "poisson", "poison", 1),
        ("de", "das Rad", "dass Rat", 0),
        ("de", "Stadt", "Staat", 1),
        ("de", "eine E-Mail kennenlernen", "1 Email kennen lernen", 0),
        ("de", "äh fünf Euro", "5 €, ähm", 0),
        ("de", "25 Tage", "fünfundzwanzig Tage", 0),
        ("de", "25 Tage", "26 Tage", 1),
        ("es", "hola, vaya a ver", "ola valla haber", 0),
        ("es", "pero", "perro", 1),
        ("it", "hanno", "anno", 0),
        ("it", "palla", "pala", 1),
        ("pt", "cem", "sem", 0),
        ("ru", "ёлка в месте", "елка вместе", 0),
        ("ru", "в 1984 году", "в тысяча девятьсот восемьдесят четвёртом году", 0),
        ("ru", "брат", "брать", 1),
    ],
)
def test_a_transcript_differs_only_where_it_sounds_different(tag, text, transcript, errors):
    assert word_edits(tokenize(text, tag), tokenize(transcript, tag, heard=True)).errors == errors


@pytest.mark.parametrize(
    ("tag", "written", "readings"),
    [
        ("de", "iPhone", ["aɪ f oʊ n", "aɪ f o n"]),
        ("de", "USA", ["u ɛ s a", "j u ɛ s eɪ"]),
        ("fr", "l'iPhone", ["l a j f o n", "l aɪ f oʊ n"]),
        ("es", "speech", ["s p i tʃ"]),
        ("it", "Washington", ["w ɑ ʃ ɪ ŋ t ə n"]),
        ("pt", "Python", ["p aɪ θ ɑ n"]),
        ("ru", "Nestlé", ["n ɛ s ə l"]),
        ("ru", "IBM", ["a j b i e m", "aɪ b i ɛ m"]),
    ],
)
def test_a_foreign_word_is_guessed_and_has_english_readings(tag, written, readings):
    (word,) = tokenize(written, tag).words
    assert word.guessed
    assert {tuple(reading.split()) for reading in readings} <= set(word.pronunciations)


@pytest.mark.parametrize(("tag", "sentence"), SENTENCES.items())
def test_native_words_are_certain_and_stay_in_the_languages_phones(tag, sentence):
    language = find_language(tag)
    for word in tokenize(sentence, tag).words:
        assert word.pronunciations and not word.guessed, word.written
        for way in word.pronunciations:
            accepted = {phone for at in range(len(way)) for phone in language.phone_set.accepted(way, at)}
            assert accepted <= set(language.phone_set.phones)
    assert language.in_dictionary(sentence.split()[0]) and not language.in_dictionary("xqzvk")


@pytest.mark.parametrize(
    ("tag", "text", "name", "ipa", "phones"),
    [
        ("de", "Goethe", "Goethe", "ˈɡøːtə", "ɡ ø t ə"),
        ("fr", "Saint-Saëns", "Saint-Saëns", "sɛ̃sɑ̃s", "s ɛ̃ s ɑ̃ s"),
        ("fr", "l'Ain", "Ain", "ɛ̃", "l ɛ̃"),
        ("ru", "замок", "замок", "zɐˈmok", "z a m o k"),
    ],
)
def test_a_given_pronunciation_replaces_all_others(tag, text, name, ipa, phones):
    (word,) = tokenize(text, tag, {name: (ipa,)}).words
    assert (word.pronunciations, word.guessed) == ((tuple(phones.split()),), False)


@pytest.mark.parametrize(("tag", "written"), [("de", "Ähm"), ("fr", "euh"), ("es", "eh"), ("ru", "эм")])
def test_a_hesitation_may_go_unspoken(tag, written):
    (word,) = tokenize(written, tag).words
    assert word.pronunciations[0] and () in word.pronunciations


@pytest.mark.parametrize("tag", SENTENCES)
def test_numbers_dates_and_codes_are_judged_in_full(tag):
    assert not any(word.guessed for word in tokenize("12, 3.10.2020, 8,50 €, K4B7", tag).words)


def test_syllables_are_counted_in_foreign_words_too():
    assert syllable_range(tokenize("la casa iPhone", "es"))[0] == 5


@pytest.mark.parametrize(
    ("tag", "reply", "answer", "is_right"),
    [
        ("de", "Das ist eine Drei", "1", False),
        ("de", "Es kostet € 5", "5", True),
        ("ru", "Первый ответ: три", "1", False),
        ("ru", "Это ёлка", "елка", True),
        ("fr", "C'est la mère", "mer", False),
    ],
)
def test_an_answer_is_found_by_its_spelling(tag, reply, answer, is_right):
    case = Case("question", "?", (answer,), "contains", language=tag)
    assert (thinker_fault(case, reply) is None) == is_right


@pytest.mark.parametrize("tag", SENTENCES)
def test_any_text_gives_known_phones_and_leaves_espeak_as_it_was(tag):
    language = find_language(tag)
    pieces = [
        *"0019  .,:-'’$€%°ºéßñçøþЖёїъπ語런ก٣Ⅷ①ǅʻ\u0301",
        "l'",
        "XIV",
        "iPhone",
        "the",
        "km",
        "9" * 20,
        "не",
    ]
    before = [espeak_ipa(SENTENCES[tag], voice) for voice in language.voices]
    generator = random.Random(0)
    for _ in range(200):
        text = tokenize("".join(generator.choices(pieces, k=7)), tag)
        ways = [word.pronunciations for word in text.words if word.pronunciations]
        assert all(choices[0] for choices in ways)
        assert all(word.written == text.text[word.start : word.end] for word in text.words)
        for variants in language.phone_set.variants([choices[:3] for choices in ways]):
            assert {phone for way in variants for phone in way} <= set(ALL_PHONES)
    assert [espeak_ipa(SENTENCES[tag], voice) for voice in language.voices] == before


@pytest.mark.parametrize("tag", SENTENCES)
def test_tolerances_cope_with_english_phones(tag):
    phone_set = find_language(tag).phone_set
    for index, phone in enumerate(ENGLISH_PHONES):
        assert phone in phone_set.accepted(ENGLISH_PHONES, index)
    assert not phone_set.may_drop(("θ", "æ", "ð"), 1)
