"""Finding a language by its tag, and what each one then does with a text."""

import pickle

import pytest

from evalkit.text.language_table import LANGUAGES, PRONOUNCED_LANGUAGES, find_language
from evalkit.text.tokenized import tokenize


@pytest.mark.parametrize(
    ("tag", "code", "has_pronunciations"),
    [
        ("en-GB", "en", True),
        *((tag, "zh", True) for tag in ("zh", "zh-TW", "zh_Hans_CN", "cmn", "cmn-HK", "zh-cmn-HK")),
        *((tag, "yue", False) for tag in ("yue", "zh-yue", "zh-HK")),
        ("zh-min-nan", "nan", False),
        ("pt-BR", "pt", True),
        ("en-HK", "en", True),
        ("sw", "sw", False),
    ],
)
def test_a_language_keeps_its_whole_tag_and_decides_what_the_subtags_mean(tag, code, has_pronunciations):
    language = find_language(tag)
    assert (language.tag, language.code, language.has_pronunciations) == (tag, code, has_pronunciations)


@pytest.mark.parametrize(
    ("tag", "written", "form"),
    [
        ("de-AT", "1999", "neunzehnhundertneunundneunzig"),
        ("de", "3,5 %", "drei komma fünf prozent"),
        ("pt-BR", "2%", "dois por cento"),
        ("ko", "20", "스무"),
        ("ja", "1,000", "千"),
        ("zh-HK", "5%", "百分之 五"),
        ("sw", "5%", "5 %"),
    ],
)
def test_numbers_are_read_in_the_style_of_their_language(tag, written, form):
    (word,) = tokenize(written, tag).words
    assert form in word.forms


@pytest.mark.parametrize("tag", [*LANGUAGES, "sw"])
def test_a_tokenized_text_reaches_a_worker_process_unchanged(tag):
    text = tokenize("Room 12 你好", tag)
    assert pickle.loads(pickle.dumps(text)) == text


@pytest.mark.parametrize("tag", [tag for tag in LANGUAGES if LANGUAGES[tag] in PRONOUNCED_LANGUAGES])
def test_pronunciations_are_written_in_the_phones_of_their_language(tag):
    words = tokenize("1234567890 25% 3:30 $7.50", tag).words
    phones = {phone for word in words for way in word.pronunciations for phone in way}
    assert phones and phones <= set(find_language(tag).phone_set.phones)
