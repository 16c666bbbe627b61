"""Pronunciations that a user gives: IPA and respellings, their variants, and their match in a transcript."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.errors import InputError
from evalkit.text.align import align_words
from evalkit.text.given import is_readable, stored_pronunciation, written_pronunciation
from evalkit.text.inventory import ALL_PHONES
from evalkit.text.tokenized import tokenize


def said(text, word, written, language="en"):
    return tokenize(text, language, {word: (stored_pronunciation(written),)})


def ways(word, written, language="en"):
    (only,) = said(word, word, written, language).words
    assert only.given and not only.guessed
    return {" ".join(phones) for phones in only.pronunciations}


@pytest.mark.parametrize(
    ("word", "written", "accepted", "refused"),
    [
        ("Xarelto", "za-REL-toe", "z ə ɹ ɛ l t oʊ", "z ə ɹ ə l t oʊ"),
        ("Xarelto", "zə-REL-toh", "z ɚ ɛ l t oʊ", "z ə ɹ ɛ l t ə"),
        ("Xarelto", "/zəˈreltəʊ/", "z ə ɹ ɛ l t oʊ", "z ə ɹ eɪ l t oʊ"),
        ("Niamh", "neev", "n i v", "n eɪ v"),
        ("Niamh", "/niːv/", "n i v", "n ɪ v"),
        ("Siobhan", "shiVAWN", "ʃ ɪ v ɔ n", "ʃ ɪ v ə n"),
        ("Hermione", "hur-MY-ə-nee", "h ɚ m aɪ ə n i", "h ɚ m i ə n i"),
        ("Hermione", "/hɜːrˈmaɪ.ə.ni/", "h ɜ m aɪ ə n i", "h ɜ ɹ m aɪ ə n i"),
        ("Saoirse", "/ˈsɪəʃə/", "s ɪ ɹ ʃ ə", "s ɪ ʃ ə"),
        ("Mahler", "/ˈmɑːlər/", "m ɑ l ɚ", "m ɑ ɹ l ɚ"),
        ("Harvard", "/ˈhɑɹvɚd/", "h ɑ v ɚ d", "h ə v ɚ d"),
        ("Sutton", "[ˈsʌʔn̩]", "s ʌ t ə n", "s ə t ə n"),
        ("Keytruda", "kē-ˈtrü-də", "k i t ɹ u d ə", "k ɛ t ɹ u d ə"),
        ("Ozempic", "(oh zem' pik)", "oʊ z ɛ m p ɪ k", "oʊ z ə m p ɪ k"),
        ("omeprazole", "oh-MEP-ra-zole", "oʊ m ɛ p ɹ ə z oʊ l", "oʊ m ɛ p ɹ ə z ə l"),
        ("Juan", "ONE", "w ʌ n", "w ɪ n"),
        ("Dun Laoghaire", "dun LEER-ee", "d ʌ n l ɪ ɹ i", "d ʌ n l ɛ ɹ i"),
    ],
)
def test_an_english_word_gets_its_variants_and_no_other_vowels(word, written, accepted, refused):
    assert accepted in ways(word, written) and refused not in ways(word, written)


@pytest.mark.parametrize(
    ("language", "word", "written", "phones"),
    [
        ("de", "Siobhan", "Schi-WONN", "ʃ i v ɔ n"),
        ("de", "Niamh", "/niːv/", "n i f"),
        ("es", "Windows", "/ˈwɪndoʊz/", "w i n d o s"),
        ("ru", "Niamh", "Нив", "n i f"),
        ("zh", "单", "shàn", "ʂ a n"),
        ("zh", "曾国", "zeng1 guo2", "ts ə ŋ k w o"),
        ("zh", "单", "善", "ʂ a n"),
        ("ja", "東海林", "しょうじ", "ɕ o dʑ i"),
        ("ja", "Niamh", "NEEV", "n i b ɯ"),
        ("ko", "김연아", "기며나", "k i m j ʌ n a"),
    ],
)
def test_other_languages_read_their_own_spelling_and_keep_their_accent(language, word, written, phones):
    assert phones in ways(word, written, language)


@pytest.mark.parametrize(
    ("text", "word", "written", "phones"),
    [
        ("Niamh’s", "Niamh", "NEEV", "n i v z"),
        ("Ozempic's", "Ozempic", "/oʊzɛmpɪk/", "oʊ z ɛ m p ɪ k s"),
        ("Rhys's", "Rhys", "REESS", "ɹ i s ɪ z"),
        ("Xareltos", "Xarelto", "/zəɹɛltoʊ/", "z ə ɹ ɛ l t oʊ z"),
    ],
)
def test_a_possessive_and_a_plural_follow_from_the_name(text, word, written, phones):
    (form,) = said(text, word, written).words
    assert form.given and " ".join(form.pronunciations[0]) == phones


def test_a_plural_that_is_another_word_is_left_alone():
    assert not said("news", "new", "NOH").words[0].given


@pytest.mark.parametrize(
    ("word", "written", "same", "others"),
    [
        ("Niamh", "/niːv/", ["Neve", "Neave"], ["knave", "Niam", "need"]),
        ("Xarelto", "za-REL-toe", ["Zarelto", "Zorelto", "Zarel toe"], ["Exarelto", "Zanelto"]),
        ("Siobhan", "shiv-AWN", ["Shivon", "Chevonne", "Shiv Vaughn"], ["Sioban"]),
        ("Nguyen", "win", ["Wynn"], ["when"]),
    ],
)
def test_a_transcript_matches_by_sound(word, written, same, others):
    text = said(f"Ask {word} now", word, written)

    def matches(heard):
        return {span.kind for span in align_words(text, tokenize(f"Ask {heard} now", heard=True))} == {"same"}

    assert [heard for heard in (*same, *others) if matches(heard)] == same


@pytest.mark.parametrize("language", ["en", "de"])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(written=st.text("aeiouyhrnstwkgcxAEHRNə-' /ˈːɪʃɜ̃()1.=", max_size=12))
def test_any_text_is_refused_or_pronounced_and_can_be_written_back(language, written):
    try:
        stored = stored_pronunciation(written)
    except InputError:
        return
    assert stored_pronunciation(written_pronunciation(stored), is_bare_ipa=True) == stored
    if is_readable(stored, language):
        (word,) = tokenize("Niamh", language, {"Niamh": (stored,)}).words
        assert word.given and {phone for way in word.pronunciations for phone in way} <= set(ALL_PHONES)
