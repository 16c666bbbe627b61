"""Misreadings and near misses, and properties that hold for any number or code."""

import pickle
import random

import pytest
from hand_readings import phoneme_reading, usual_phones

from evalkit.text.align import align_words
from evalkit.text.tokenized import tokenize
from evalkit.text.wrong_readings import wrong_readings

LANGUAGES = ["en", "zh", "de", "fr", "es", "it", "pt", "ru", "ja", "ko"]
PIECES = [
    *"00112359  ..,,::--//$€¥%°ºª½²+~()'xhmkKBIVX年本개м",
    *("km", "1er", "th", "pm", " Uhr", "万", "v", "-й", "R$", "000", "2024", "9" * 17, "Mio", " kg"),
]


def random_texts(language, count):
    generator = random.Random(language)
    return ["".join(generator.choices(PIECES, k=generator.randint(1, 7))) for _ in range(count)]


def wrong_for(text, written, language="en", way=0):
    (word,) = (word for word in tokenize(text, language).words if word.written == written)
    others = [*word.other_readings, *wrong_readings(word, word.pronunciations[way])]
    return {(other.name.strip('"'), other.instead_of) for other in others if other.ruled_out}


@pytest.mark.parametrize(
    ("language", "text", "written", "name", "instead_of"),
    [
        ("en", "Your code is KD4B7.", "KD4B7", "D", "B"),
        ("en", "7G4K3", "7G4K3", "2", "3"),
        ("en", "7G4K3", "7G4K3", "7G4K", ""),
        ("en", "7G4K3", "7G4K3", "7G43K", ""),
        ("en", "Spell it Q-X-T.", "X", "S", ""),
        ("en", "Ref QXKP", "QXKP", "T", "P"),
        ("en", "Call 555-0142.", "555-0142", "555-142", ""),
        ("en", "I am glad", "am", "A M", ""),
        ("en", "Take vitamin A daily.", "A", "uh", ""),
        ("en", "Wait 10-15 minutes.", "10-15", "ten minus fifteen", ""),
        ("en", "It is 6.25 meters long.", "6.25 meters", "six twenty five meters", ""),
        ("en", "Add 3/4 cup.", "3/4 cup", "three four cup", ""),
        ("en", "an IV drip", "IV", "four", ""),
        ("en", "Take 13 mg.", "13 mg", "30 mg", ""),
        ("en", "Take 13 mg.", "13 mg", "13 μg", ""),
        ("es", "El resultado es -20.", "-20", "20", ""),
        ("es", "200 personas", "200", "doscientos", ""),
        ("de", "am 3. Mai", "3", "drei", ""),
        ("ru", "до 5 лет", "5", "пять", ""),
        ("zh", "第340名", "340", "304", ""),
        ("zh", "市长", "长", "chang", ""),
        ("zh", "重新", "重", "zhong", ""),
        ("ja", "3本", "3本", "さんほん", ""),
        ("ko", "3개", "3", "삼", ""),
    ],
)
def test_a_likely_mistake_is_ruled_out(language, text, written, name, instead_of):
    assert (name, instead_of) in wrong_for(text, written, language)


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "A man saw the FBI at nine am."), ("zh", "我还清楚地记得城市长期缺水"), ("de", "Das ist gut.")],
)
def test_ordinary_and_ambiguous_words_rule_nothing_out(language, text):
    for word in tokenize(text, language).words:
        assert not wrong_readings(word, word.pronunciations[0])
        assert not any(other.ruled_out for other in word.other_readings), word.written


def test_transcripts_and_given_words_have_no_near_misses():
    words = tokenize("KD4B7", heard=True).words + tokenize("R2D2", "en", {"R2D2": ("ɑɹtu",)}).words
    assert [wrong_readings(word, word.pronunciations[0]) for word in words] == [[], []]


def test_a_word_can_be_sent_to_a_worker_process():
    text = tokenize("KD4B7 costs 8,50 €", "de")
    assert pickle.loads(pickle.dumps(text)) == text


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_text_is_covered_by_tokens_in_order(language):
    for written in random_texts(language, 300):
        text, end = tokenize(written, language), 0
        for word in text.words:
            assert end <= word.start < word.end and word.written == text.text[word.start : word.end], written
            assert word.forms[0] and word.pronunciations[:1] != ((),), written
            assert not any(map(str.isalnum, text.text[end : word.start])), written
            end = word.end
        assert not any(map(str.isalnum, text.text[end:])), written


@pytest.mark.parametrize("language", LANGUAGES)
def test_right_and_wrong_readings_never_share_a_pronunciation(language):
    generator, checked = random.Random(0), 0
    for written in random_texts(language, 15):
        for word in tokenize(written, language).words:
            if word.source and len(word.written) < 9:
                wrong = wrong_readings(word, generator.choice(word.pronunciations))
                assert {way for other in wrong for way in other.pronunciations}.isdisjoint(
                    word.pronunciations
                )
                checked += len(wrong)
    assert checked > 100


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_transcript_with_one_other_digit_differs(language):
    generator = random.Random(0)
    for shape in ["###", "#####", "K#B#", "##%", "###-###-####", "-##", "## km"] * 3:
        digits = [generator.choice("123456789") if mark == "#" else mark for mark in shape]
        text, index = "".join(digits), generator.choice([i for i, mark in enumerate(shape) if mark == "#"])
        digits[index] = generator.choice("123456789".replace(digits[index], ""))
        kinds = [
            {span.kind for span in align_words(tokenize(text, language), tokenize(one, language, heard=True))}
            for one in (text, "".join(digits))
        ]
        assert kinds[0] == {"same"} != kinds[1], (text, digits)


def test_a_spelled_n_is_not_accepted_as_m():
    right, wrong = (
        phoneme_reading("KN7", usual_phones(said)).words[0].other_reading for said in ("KN7", "KM7")
    )
    assert right.nats < 0 < wrong.nats
    assert (wrong.name, wrong.instead_of) == ('"M"', "N")


def test_capitals_have_wrong_letters_only_when_they_are_spelled():
    (word,) = tokenize("PASTRINI").words
    as_a_word, spelled = (choose(word.pronunciations, key=len) for choose in (min, max))
    assert wrong_readings(word, as_a_word) == []
    assert ('"B"', "P") in {(other.name, other.instead_of) for other in wrong_readings(word, spelled)}
