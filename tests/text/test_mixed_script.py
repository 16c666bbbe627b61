import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.text.inventory import ALL_PHONES
from evalkit.text.ipa import without_doubles
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import tokenize

LANGUAGES = ["zh", "ja", "ko"]
PIECES = st.one_of(
    st.characters(),
    st.characters(min_codepoint=0x3000, max_codepoint=0x33FF),
    st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF),
    st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3),
    st.characters(min_codepoint=0xFF00, max_codepoint=0xFFEF),
    st.sampled_from([*"0129 .,:/-~%$|\0ーっんゃ々〇儿啊嗯의", "km", "AI", "Zoë", "9" * 20]),
)


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(pieces=st.lists(PIECES, max_size=10))
def test_any_text_gives_ordered_words_in_phones_of_the_inventory(language, pieces):
    phone_set = find_language(language).phone_set
    text = tokenize("".join(pieces), language, heard=True)
    end = 0
    for word in text.words:
        assert end <= word.start < word.end
        assert word.written == text.text[word.start : word.end]
        assert word.pronunciations or word.guessed
        end = word.end
    for ways in phone_set.variants([word.pronunciations for word in text.words if word.pronunciations]):
        for way in ways:
            assert all(phone_set.accepted(way, index) <= set(ALL_PHONES) for index in range(len(way)))
    assert all(way == without_doubles(way) for word in text.words for way in word.pronunciations)


@pytest.mark.parametrize(
    ("language", "first", "last"), [("zh", 0x4E00, 0x5FFF), ("ja", 0x3041, 0x3093), ("ko", 0xAC00, 0xD7A3)]
)
def test_native_words_use_only_their_own_languages_phones(language, first, last):
    text = "、".join(map(chr, range(first, last + 1, 1 + (last - first) // 1000)))
    used = {phone for word in tokenize(text, language).words for way in word.pronunciations for phone in way}
    assert len(used) > 20
    assert used <= set(find_language(language).phone_set.phones)


@pytest.mark.parametrize(
    ("language", "with_accent"), [("zh", "s m i s"), ("ja", "s ɯ m i s ɯ"), ("ko", "s ɯ m i s ɯ")]
)
def test_a_foreign_name_is_said_in_english_or_with_an_accent(language, with_accent):
    (name,) = tokenize("Smith", language).words
    assert name.guessed
    assert {"s m ɪ θ", with_accent} <= {" ".join(way) for way in name.pronunciations}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_given_pronunciation_of_a_foreign_name_is_not_guessed(language):
    (name,) = tokenize("Niamh", language, {"Niamh": ("niːv",)}).words
    assert (name.pronunciations[0], name.guessed) == (("n", "i", "v"), False)
