import pytest

from evalkit.text.english.heteronyms import SENSES
from evalkit.text.phones import split_phones
from evalkit.text.tokenized import tokenize


def word_in(text, written, **options):
    return next(word for word in tokenize(text, **options).words if word.written == written)


@pytest.mark.parametrize(
    ("text", "written", "name", "ruled_out"),
    [
        ("Dr. Okafor is in.", "Dr", '"drive"', True),
        ("Phone Dr. Okafor.", "Dr", '"drive"', True),
        ("It is on Elm Dr.", "Dr", '"doctor"', True),
        ("Go to 5th St. Then wait.", "St", '"saint"', True),
        ("We saw St. Paul.", "St", '"street"', True),
        ("We saw Mount St. Helens.", "St", '"street"', False),
        ("The Dr. will come.", "Dr", '"drive"', False),
        ("She will read it.", "read", 'in "red"', True),
        ("She had already read it.", "read", 'in "reed"', True),
        ("They have read access.", "read", 'in "red"', False),
        ("A place to live.", "live", 'in "five"', True),
        ("We listen to live music.", "live", 'in "give"', False),
        ("Can lead harm us?", "lead", 'in "led"', False),
        ("Exposure to lead in water.", "lead", 'in "need"', False),
        ("A tear in the cloth.", "tear", 'in "near"', False),
        ("A tear ran down her cheek.", "tear", 'in "air"', False),
        ("The wind dropped.", "wind", 'in "find"', True),
        ("bass", "bass", 'in "mass"', False),
    ],
)
def test_the_sentence_ranks_readings(text, written, name, ruled_out):
    word = word_in(text, written)
    (other,) = word.other_readings
    assert (other.name, other.ruled_out) == (name, ruled_out)
    assert {way in word.pronunciations for way in other.pronunciations} == {not ruled_out}


@pytest.mark.parametrize("spelling", SENSES)
def test_a_heteronym_alone_keeps_every_pronunciation(spelling):
    word = word_in(spelling, spelling)
    assert set(word.pronunciations) >= set(word_in(spelling, spelling, heard=True).pronunciations)
    assert word.pronunciations[0] not in word.other_readings[0].pronunciations


def test_transcripts_and_suites_are_not_narrowed():
    assert word_in("Dr. Okafor", "Dr", heard=True).forms == ("doctor", "drive")
    word = word_in("She will read it.", "read", pronunciations={"read": ("ɹɛd",)})
    assert (word.pronunciations, word.other_readings) == ((split_phones("ɹɛd"),), ())


def test_only_words_that_no_dictionary_has_are_guessed():
    text = "Zorblat's XQZT, Vexu and the FBI emailed 1,042 walruses at 3pm: Dr. Li's x³, café, 5 kHz, U.S.A."
    words = tokenize(text, pronunciations={"vexu": ("vɛksu",)}).words
    assert [word.written for word in words if word.guessed] == ["Zorblat's", "XQZT"]
