import pytest
from transcript_pairs import accepts, matches, pairs, usual_phones

from evalkit.readings import Difference
from evalkit.records import Edits
from evalkit.text.align import align_words
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize, tokenize_written
from evalkit.text.transcripts import compare


def reading(text, transcript):
    expected, heard = tokenize(text, "zh-CN"), tokenize(transcript, "zh-CN", heard=True)
    return compare(expected, heard, align_words(expected, heard))


SAME = r"""
他很开心|她很开欣; 看着窗外|看著窗外; 银行关门|銀航關門; 慢慢地走|慢慢的走; 等一会儿|等一会;
1998年|一九九八年; 2200人|两千二百人; 35000|三万五; 0.25|零点二五; 5-10%|百分之五到十; 拨110|拨幺幺零;
2:30|两点半; 8:05|八点零五分; 2021-03-09|二〇二一年三月九号; 03月|三月; ¥5.50|五块五; $20|二十美元;
3km|三公里; -5℃|零下五度; 第2名|第二名; 3/4|四分之三; 是$\frac{3}{4}$|是四分之三; 1+1=2|一加一等于二;
2万|两万; 用GPU跑|用 g p u 跑; 打开YouTube|打开 you tube; 买flour|买 flower; iPhone 15|iphone fifteen;
１２个|十二个; [笑声]你好【叹气】|你好; （开心）你好|你好; （开心）你好|开心你好; 3比2|3:2
"""
DIFFERENT = """
他很开心|他很开山; 他很开心|他很很开心; 他很开心|他开心; 我的女儿|我的女; 是的|提的; 西安|先; 第2名|第两名;
拨0571|拨五七一; 1000|一百; [笑声]你好|笑声你好; 读《红楼梦》|读; 用GPU跑|用CPU跑; 四十|十四
"""


@pytest.mark.parametrize(("text", "transcript"), pairs(SAME))
def test_what_sounds_the_same_matches(text, transcript):
    assert reading(text, transcript).differences == ()


@pytest.mark.parametrize(("text", "transcript"), pairs(DIFFERENT))
def test_another_sound_differs(text, transcript):
    assert reading(text, transcript).differences


def test_a_tone_alone_is_only_noted():
    found = reading("我要买书", "我要卖书")
    assert (found.differences, found.tone_differences) == ((), (Difference("changed", 2, 1, "卖"),))


@pytest.mark.parametrize(("text", "transcript"), pairs("一个|移个; 不去|部去; 好吗|好马; 雨水|鱼水"))
def test_sandhi_and_neutral_tones_are_not_noted(text, transcript):
    found = reading(text, transcript)
    assert found.differences == found.tone_differences == ()


def test_cer_and_written_answers_go_by_spelling():
    assert reading("开心", "開欣").character_edits == Edits(1, 2)
    spans = align_words(tokenize_written("心", "zh"), tokenize_written("欣", "zh"))
    assert [span.kind for span in spans] == ["changed"]


def test_pronunciations_start_with_the_reading_in_context():
    _, bank, _, suffix, english = tokenize("銀行那兒 OK", "zh-TW").words
    assert bank.pronunciations == (("x", "a", "ŋ"),)
    assert tokenize("行", "zh").words[0].pronunciations == (("ɕ", "i", "ŋ"), ("x", "a", "ŋ"))
    assert suffix.pronunciations == (("ɚ",), ())
    assert (english.pronunciations[0], english.guessed) == (("oʊ", "k", "eɪ"), True)


def test_syllables_are_counted():
    assert syllable_range(tokenize("这儿有25个banana", "zh"))[1] >= 10
    assert syllable_range(tokenize("这儿有25个", "zh")) == (5, 7)


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("边|p j ɛ n; 片|pʰ j ɛ n; 四十|s ɨ ʂ ɨ; 学|ɕ ɥ ɛ; 五|w u; 破|pʰ w o; 中|tʂ ʊ ŋ; 嗯|ə n"),
)
def test_syllables_are_ipa_segments(text, phones):
    assert usual_phones(text, "zh") == phones


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs(
        "是|s ɨ; 心|ɕ i ŋ; 玩儿|w a ɚ; 事儿|ʂ ɚ; 天啊|tʰ j ɛ n n a; 好吧|x aʊ p ə; 面包|m j ɛ m p aʊ; 一|i"
    ),
)
def test_accents_and_running_speech_are_accepted(text, phones):
    assert accepts(text, phones, "zh")


@pytest.mark.parametrize(("text", "phones"), pairs("怕|p a; 山|ʂ a ŋ; 玩|w a; 八|p ə; 女儿|n y"))
def test_another_sound_is_not_accepted(text, phones):
    assert not accepts(text, phones, "zh")


def test_characters_with_a_given_pronunciation_are_one_word():
    given = {"乐乐": ("ɥɛ˥˩ ɥɛ",)}
    name, _ = tokenize("乐乐好", "zh", given).words
    assert (name.written, name.pronunciations) == ("乐乐", (("ɥ", "ɛ", "ɥ", "ɛ"),))
    assert matches("乐乐好", "月月好", "zh", given)
    assert not matches("乐乐好", "了了好", "zh", given)
