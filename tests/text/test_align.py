import random
from itertools import permutations

import pytest

from evalkit.text.align import align_words
from evalkit.text.tokenized import tokenize


def pairs(table):
    return [
        tuple(side.strip() for side in row.split("|"))
        for row in table.replace(";", "\n").strip().splitlines()
    ]


def differences(text, transcript, language="en", pronunciations=None):
    """(kind, the text's words, the heard words) of each span that is not the same. Checks the cover too."""
    expected = tokenize(text, language, pronunciations or {})
    heard = tokenize(transcript, language, heard=True)
    spans = align_words(expected, heard)
    assert [i for span in spans for i in span.expected] == list(range(len(expected.words)))
    assert [j for span in spans for j in span.heard] == list(range(len(heard.words)))
    return [
        (
            span.kind,
            " ".join(expected.words[i].written for i in span.expected),
            " ".join(heard.words[j].written for j in span.heard),
        )
        for span in spans
        if span.kind != "same"
    ]


SAME = """
The tower has sixty steps | The tower has 60 steps.; 105 | one hundred and five; 105 | a hundred five
1,200 | twelve hundred; 1,200 | 1200; 1,000,000 | a million; 1 million | 1,000,000; 21 | twenty-one
1984 | nineteen eighty-four; 2005 | two thousand and five; 1905 | nineteen oh five
1900 | nineteen hundred; the 1990s | the nineteen nineties; the '80s | the eighties
2000s | two thousands; 007 | double oh seven; one, two, three | 1, 2, 3; one, two, three | 123
1, 2, 3 | 1-2-3; 555-1234 | five five five, one two three four; 555-1234 | 5551234
(415) 555-0132 | 415-555-0132; 3.14 | three point one four; 0.5 | point five; 2.50 | 2.5
-5 degrees | minus five degrees; −5 °C | negative 5 degrees Celsius; 98.6°F | 98.6 degrees Fahrenheit
3rd | third; 21st | twenty-first; 100th | hundredth; 1/2 | a half; ¾ | three quarters; 2/3 | two-thirds
1 1/2 | one and a half; 2½ | two and a half; 24/7 | twenty-four seven; 5-10 | five to ten
pages 5–10 | pages 5 to 10; 1939–1945 | 1939 to 1945; 50% | fifty percent; 50% | 50 per cent
5-10% | 5 to 10%; 16:9 | sixteen to nine; March 3, 2024 | March 3rd, 2024; 3 March | the third of March
Jan. 5 | January fifth; 2024-03-05 | March 5th, 2024; 7/4/1776 | July 4, 1776; 3:30 | three thirty
3:30 | 3.30; 3:30 | half past three; 3:05 | three oh five; 3:00 | three o'clock; 3:00 PM | 3 p.m.
3:30pm | 3.30 p.m.; 9am | nine A.M.; 15:45 | fifteen forty-five; 7:45 | quarter to eight
10:00 a.m. | 10am; $5 | five dollars; $5 | 5 dollars; $1 | a dollar; $5.00 | $5
$5.50 | five dollars and fifty cents; $0.99 | 99 cents; £3.20 | three pounds twenty; €20 | 20 euros
$5 million | five million dollars; $2.5B | 2.5 billion dollars; $5-10 | five to ten dollars
$5 to $10 | 5 to 10 dollars; from $5 to 10 people | from five dollars to ten people
$5,000,000 | $5 million; 44 kHz | forty-four kilohertz; 44kHz | 44 k H z; 44.1 kHz | 44.1 kilohertz
1 km | one kilometre; 5 km | 5km; 5 m | five meters; 60 mph | sixty miles per hour
100 km/h | 100 kilometres an hour; 6 ft | six feet; 16 GB | 16 gigabytes; 20 m² | twenty square meters
3 kWh | three kilowatt-hours; 5 µs | five microseconds; a 5-km run | a five kilometer run
10k | ten thousand; 2x | two times; 3x4 | three by four; 1920x1080 | 1920 by 1080; x = 2 | x equals two
x = 2 | X is equal to 2; 2 * 3 | two times three; 7 - 4 | seven minus four
2+2=4 | two plus two equals four; x³ | x cubed; x³ | x3; x^2 | x squared; 10⁶ | ten to the power of six
x - y | x minus y; √9 | the square root of nine; πr² | pi r squared; E = mc² | E equals MC squared
(a + b)² | a plus b squared; 5! is 120 | 5 is 120; H₂O | H2O; CO2 | C O two; R&D | R and D
and/or | and or; C++ | C plus plus; #1 | number one; No. 5 | number five
v1.2.3 | v one point two point three; me@example.com | me at example dot com; Dr. Smith | Doctor Smith
Main St. | Main Street; St. Paul | Saint Paul; Mr. Li | Mister Li; Mrs. Li | Missus Li
e.g. | for example; cats vs. dogs | cats versus dogs; etc. | et cetera; Henry VIII | Henry the Eighth
Henry VIII | Henry the 8th; World War II | World War 2; World War I | World War One
Chapter IV | chapter four; Elizabeth I | Elizabeth the First; U.S.A. | USA; the UK | the U.K.
NASA | Nasa; FBI | F B I; GPUs | GPU's; OK | okay; RMSNorm | RMS norm; iPhone | i phone
YouTube | you tube; GPT-4 | GPT4; 9am-5pm | nine a.m. to five p.m.; 5%-10% | 5% to 10%; 5€ | five euros
Qwen3 | Qwen three; LONDON | London; café | cafe; São Paulo | Sao Paulo; don’t | don't; e-mail | email
flour | flower; Catherine | Kathryn; Stephen | Steven; two | too; to | 2; four | for; eight | ate
one | won; their | there; red | read; Wright | right; know | no; sea | C; you | U; eye | I; it's | its
Jon | John; ice cream | icecream; well-known | well known; colour | color; organise | organize
cannot | can not; **London** 😊 | London.; all right | alright; the dogs' bowls | the dog's bowls
"""

DIFFERENT = """
sixty | sixteen; 60 | 16; 13 | thirty; 15 | one five; 1.5 | 15; -5 | 5; 3rd | three; 1/2 | 12; 100 | 1000
London | on; London | Londonderry; London | Long din; London | lender; London | Longan; London | 런던
44 kHz | 44 megahertz; 44 kHz | 44 MHz; 44 kHz | 44; 5 mW | five megawatts; 5 km | five miles
20°C | 20°F; $5 | five; $5 | £5; $5.50 | $5.15; $5 million | $5; 3:30 | 3:13; 3 pm | 3 am; 50% | 50
x³ | x squared; x = 2 | x 2; 2 + 3 | 2 - 3; 10³ | 103; on | an; on | in; an | in; off | of; off | if
of | if; and | end; when | win; or | are; than | then; court | caught; farther | father; sort | sought
spa | spar; it | I T; bit | but; writer | rider; can | can't; three | free; John's | John is
Oh, hello | hello; 5 in a row | 5 inches a row; Then I left | Then the first left
$5.50 | £5.50; 5 mW | 5 MW; 2 * 3 | 2 / 3; a | the; m | meters
"""


@pytest.mark.parametrize(("text", "other"), pairs(SAME))
def test_two_ways_to_write_one_utterance_are_the_same(text, other):
    assert differences(text, other) == []
    assert differences(other, text) == []


@pytest.mark.parametrize(("text", "other"), pairs(DIFFERENT))
def test_different_utterances_differ(text, other):
    assert differences(text, other)
    assert differences(other, text)


@pytest.mark.parametrize(
    "words",
    [
        "pat pad pan path pack pass",
        "sum sun sung sup sub sud",
        "peace peas peak peach",
        "pin pen pan pun pawn",
    ],
)
def test_minimal_pairs_are_changed(words):
    for word, other in permutations(words.split(), 2):
        assert differences(word, other) == [("changed", word, other)]


def test_same_spans_are_minimal():
    spans = align_words(
        tokenize("It costs $5 at 44 kHz"), tokenize("it costs five dollars at forty-four kilohertz")
    )
    assert [(len(span.expected), len(span.heard)) for span in spans] == [
        (1, 1),
        (1, 1),
        (1, 2),
        (1, 1),
        (1, 3),
    ]


@pytest.mark.parametrize(
    ("text", "transcript", "found"),
    [
        ("London", "Long din", [("changed", "London", "Long din")]),
        ("London", "London blah", [("extra", "", "blah")]),
        ("the big red house", "the bed house", [("missing", "big", ""), ("changed", "red", "bed")]),
        ("the red big house", "the bed house", [("changed", "red", "bed"), ("missing", "big", "")]),
        ("it is $5 now", "it is six dollars now", [("changed", "$5", "six dollars")]),
        ("go on", "go on, go on", [("extra", "", "go"), ("extra", "", "on")]),
        ("go on", "", [("missing", "go", ""), ("missing", "on", "")]),
        ("😊", "you", [("extra", "", "you")]),
        ("London", "ロンドン", [("changed", "London", "ロンドン")]),
        ("", "", []),
    ],
)
def test_the_fault_is_named(text, transcript, found):
    assert differences(text, transcript) == found


def test_one_fault_in_a_thousand_words_is_pinpointed():
    vocabulary = ["the", "a", "river", "60", "and", "$5", "in", "into", "stone", "to", "1984", "garden"]
    words = random.Random(0).choices(vocabulary, k=1000)
    words[500] = "boat"
    text = " ".join(words)
    assert differences(text, text.replace("boat", "coat")) == [("changed", "boat", "coat")]
    assert differences(text, text.replace("boat", "")) == [("missing", "boat", "")]
    assert differences(text, text.replace("boat", "boat race")) == [("extra", "", "race")]


def test_a_looping_transcript_is_extra_speech():
    assert (
        differences("Thank you", "Thank you. " * 200) == [("extra", "", "Thank"), ("extra", "", "you")] * 199
    )
    assert [kind for kind, *_ in differences("ha", "ha" * 500)] == ["changed"]
    assert [kind for kind, *_ in differences("one", "1" * 5000)] == ["changed"]


def test_list_numbers_may_be_said_or_skipped():
    text = "1. Paris\n2. Rome"
    assert differences(text, "Paris, Rome") == differences(text, "One, Paris. Two, Rome.") == []
    assert differences("It is 1. Paris", "It is Paris") == [("missing", "1", "")]


def test_a_suites_pronunciation_makes_a_homophone():
    assert differences("Xu", "shoe", pronunciations={"xu": ("ʃuː",)}) == []
    assert differences("Xu", "zoo", pronunciations={"xu": ("ʃuː",)}) == [("changed", "Xu", "zoo")]


@pytest.mark.parametrize(
    ("language", "text", "other"),
    [
        ("zh", "这个问题很难。", "這個問題很難"),
        ("zh", "我有25个苹果", "我有二十五個蘋果"),
        ("zh-CN", "2024年有2个", "二〇二四年有两个"),
        ("zh", "10500和3.5和50%", "一万零五百和三点五和百分之五十"),
        ("ko", "안녕 하세요 여러분", "안녕하세요여러 분."),
        ("ko", "사과 3개, 25년", "사과 세 개 이십오 년"),
        ("ja", "ＡＢＣは3つ", "abcは三つ"),
        ("de", "Die Straße hat 21 Häuser", "die STRASSE hat einundzwanzig Häuser"),
        ("fr", "Il a 21 ans, 3,5 %", "il a vingt-et-un ans trois virgule cinq pour cent"),
        ("hi", "नमस्ते दुनिया।", "नमस्ते दुनिया"),
    ],
)
def test_other_languages(language, text, other):
    assert differences(text, other, language) == []
    assert differences(text, other[:-3], language)
