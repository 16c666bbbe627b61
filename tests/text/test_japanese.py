from concurrent.futures import ThreadPoolExecutor

import pytest
from transcript_pairs import accepts, matches, pairs, usual_phones

from evalkit.records import Case, Edits
from evalkit.text.answers import thinker_fault
from evalkit.text.edits import character_edits, word_edits
from evalkit.text.tokenized import tokenize

SAME = """
私は学生です|わたしはがくせいです; 橋を渡る|箸を渡る; 職業|しょくぎょう; 先生|センセー; 猫が好き|ネコがすき;
今日は|きょうわ; 3本|三本; 3本|さんぼん; 1人|ひとり; 20歳|はたち; 50%|五十パーセント; ¥300|三百円;
3:30|三時半;
2024年|二〇二四年; AIです|エーアイです; ｶﾞｽ|ガス; コンピューター|コンピュータ; 続く|つずく; 人々|ひとびと;
Googleで検索|グーグルで検索; ホテルに行く|hotelに行く
"""
DIFFERENT = """
猫が好き|犬が好き; 猫が好き|猫好き; 猫が好き|猫が猫が好き; ビール|ビル; おばあさん|おばさん; 切手|来て;
3本|4本; AIです|APIです; Googleで検索|ホテルで検索
"""


@pytest.mark.parametrize(("text", "transcript"), pairs(SAME))
def test_what_sounds_the_same_matches(text, transcript):
    assert matches(text, transcript, "ja")


@pytest.mark.parametrize(("text", "transcript"), pairs(DIFFERENT))
def test_another_sound_differs(text, transcript):
    assert not matches(text, transcript, "ja")


def test_a_word_is_a_morpheme_with_what_is_too_small_to_stand_alone():
    words = tokenize("私は1人で東京へ行くよーっ。Python", "ja").words
    assert [word.written for word in words] == [
        "私",
        "は",
        "1人",
        "で",
        "東京",
        "へ",
        "行く",
        "よーっ",
        "Python",
    ]
    assert [word.written for word in words if word.guessed] == ["Python"]


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("""
        私は|w a t a ɕ i w a; 東京へ|t o k j o e; 散歩|s a m p o; 切手|k i t e; 牛乳|ɡ j ɯ ɲ ɯ;
        ファイル|ɸ a i ɾ ɯ; 600|ɾ o p j a k ɯ; パーティー|p a t i; 「犬」はしらない|i n ɯ w a ɕ i ɾ a n a i
    """),
)
def test_the_usual_pronunciation_comes_first(text, phones):
    assert usual_phones(text, "ja") == phones


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("""
        明日|a s ɯ; 明日|a ɕ t a; 日本|n i p o n; 何|n a n i; あの方|a n o k a t a; です|d e s;
        先生|s e n s e i;
        1日|ts ɯ i t a tɕ i; 1日|i tɕ i n i tɕ i; 8本|h a p o ɴ; 4時|j o dʑ i; 本を|h o ɴ w o;
        test|t e s ɯ t o
    """),
)
def test_other_common_readings_are_accepted(text, phones):
    assert accepts(text, phones, "ja")


@pytest.mark.parametrize(("text", "phones"), pairs("私は|w a t a ɕ i h a; 猫|n e k; 水|m i z; 柿|k a ɡ i"))
def test_a_wrong_reading_is_not_accepted(text, phones):
    assert not accepts(text, phones, "ja")


@pytest.mark.parametrize("way", ["たかなし", "タカナシ", "takanaɕi"])
def test_a_given_pronunciation_may_be_kana_or_ipa(way):
    given = {"小鳥遊": (way,)}
    name, _ = tokenize("小鳥遊さん", "ja", given).words
    assert (name.written, name.pronunciations) == ("小鳥遊", (("t", "a", "k", "a", "n", "a", "ɕ", "i"),))
    assert matches("小鳥遊さん", "高梨さん", "ja", given)


def test_wer_counts_morphemes_and_cer_counts_characters():
    text, heard = tokenize("東京は晴れです", "ja"), tokenize("大阪は晴れです", "ja", heard=True)
    assert (word_edits(text, heard), character_edits(text, heard)) == (Edits(1, 4), Edits(2, 7))


def test_an_answer_is_found_by_its_spelling_even_inside_a_morpheme():
    case = Case(id="pet", prompt="?", expect=("猫",), language="ja")
    assert thinker_fault(case, "それは子猫です。") is None
    assert thinker_fault(case, "それは犬です。")


def test_threads_do_not_mix_their_readings():
    texts = [f"{number}匹の猫が東京へ行った" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenize, texts, ["ja"] * 40)) == [tokenize(text, "ja") for text in texts]


def test_a_particle_may_hide_in_a_text_without_kanji():
    assert accepts("ねこはにわでねます", "n e k o w a n i w a d e n e m a s ɯ", "ja")
    assert not accepts("はにわ", "w a n i w a", "ja")
