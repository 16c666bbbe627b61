"""Tags, LaTeX, addresses, digits and repeats: what a transcript may say for a text, and what it may not."""

import random

import pytest

from evalkit.text.align import align_words
from evalkit.text.markup import plain
from evalkit.text.tokenized import tokenize


def faults(text, transcript):
    spans = align_words(tokenize(text), tokenize(transcript, heard=True))
    return [span.kind for span in spans if span.kind != "same"]


def rows(table):
    return [tuple(row.split(" | ")) for row in table.strip().splitlines()]


RIGHT = r"""
<giggle> Nice hat. [sighs] | Nice hat.
Wait <break time="1s"/> here<|endoftext|> | Wait here.
<speak><s>Go</s><s>to the <sub alias="web">WWW</sub></s></speak> | Go to the web.
[excitedly] We won! *laughs* [S2] Yes. [clears throat] | We won! Yes.
(very cheerful) Good day | Good day.
(very cheerful) Good day | Very cheerful. Good day.
Then [the king] left [1]. | Then the king left.
Then [the king] left [1]. | Then left, one.
Press <Enter> now | Press enter now.
She *laughs* at it | She laughs at it.
Use List<int> here | Use list int here.
a < b and x<3 | A is less than B and X less than 3
\frac{2}{7} | two sevenths
\frac{2}{7} | 2/7
-\frac{1}{2} | negative one half
2\frac{1}{2} cups | two and a half cups
\frac{x^{2} + 1}{\sqrt{y}} | x squared plus one over the square root of y
\sqrt[3]{27} \times 2\pi | the cube root of 27 times 2 pi
\alpha\beta \leq \phi | alpha beta is at most phi
$x_1 + y_{2}$ | x sub one plus y sub two
$x_1$ | x one
$x_1$ | X1
x₁ | x sub 1
$\sin(\theta) = f(x)$ | sine of theta equals f of x
Open https://example.com. | Open h t t p s colon slash slash example dot com
Open https://example.com. | Open HTTPS colon slash slash example.com
Open https://www.example.com/ | Open example.com.
http://my-site.museum/a_b/42 | my site dot museum slash A underscore B slash forty two
docs.example.io/faq | docs dot example dot I O forward slash FAQ
jo.li7@example.co.uk | Jo dot Li seven at example.co.uk
Node.js | Node JS
example.com’s page | example dot com's page
555-0187 | five five five oh one eight seven
555-0187 | 555 0187
0800 | oh eight hundred
05/03/2024 | May third, 2024
May 05 at 09:30 | May five at nine thirty
"""
WRONG = r"""
[whisper] Nice hat. | Whisper, nice hat.
[whisper] Nice hat. | [whisper] Nice hat.
<chuckle> Nice hat. | Chuckle. Nice hat.
Wait <break time="1s"/> here | Wait, break, here.
He left (in a big hurry) today | He left in a hurry today.
(London) | .
Read a[0] now | Read a now.
(a + b) × 2 | times two
(415) 555-0187 | 555-0187
a < b | a b
\frac{2}{7} | frac two seven
\frac{2}{7} | two seven
\frac{a}{b} | a b
\sqrt{9} | nine
https://example.com | example com
example.org | example org
example.travel | example travel
example.de/news | example.de news
jo@example.com | jo example.com
555-0187 | 555-187
555-0187 | five five five one eight seven
Agent 007 | Agent 07
Agent 007 | Agent seven
ID A0042 | ID A42
0123/4567 | 123/4567
"""


@pytest.mark.parametrize(("text", "transcript"), rows(RIGHT))
def test_right_readings_match(text, transcript):
    assert faults(text, transcript) == []


@pytest.mark.parametrize(("text", "transcript"), rows(WRONG))
def test_wrong_readings_differ(text, transcript):
    assert faults(text, transcript)


@pytest.mark.parametrize("text", ["a<b and c>d", "List<int>", "row[max_index]", r"C:\times\pi", "[the king]"])
def test_brackets_and_backslashes_of_real_text_survive(text):
    assert plain(text) == text


def test_a_digit_lost_from_a_run_never_matches():
    generator = random.Random(0)
    for _ in range(150):
        head, tail = ("".join(generator.choices("0125", k=generator.randint(0, 3))) for _ in range(2))
        digit = generator.choice("0125")
        assert faults(head + digit * 2 + tail, head + digit + tail), (head, digit, tail)


@pytest.mark.parametrize("word", ["that", "very", "in", "a", "5"])
def test_a_real_repeat_is_counted(word):
    text = f"so {word} {word} {word} goes"
    assert faults(text, text) == []
    assert faults(text, f"so {word} {word} goes") == ["missing"]
    assert faults(text, f"so {word} {word} {word} {word} goes") == ["extra"]


@pytest.mark.parametrize("alphabet", ["abcdefXYZ0123456789", "abc012/-_.", "a/", "1"])
def test_a_long_address_matches_itself(alphabet):
    url = "https://example.com/" + "".join(random.Random(0).choices(alphabet, k=1800))
    assert faults(url, url) == []
