import pytest
from transcript_pairs import accepts, matches, pairs

from evalkit.text.tokenized import tokenize

SAME = """
Um, yes|Yes; Well, uh, I think so|Well, um, I think so; Ummm, no|Uhm, no; Hmmm.|Mm.; Mm-hmm.|Mhm;
Ohhh no|Oh no;
That is sooo goood|That is so good; Hahaha, nice|Ha ha, nice; Ughhh|Ugh; Woah|Whoa;
I'm gonna go|I'm going to go; I want to go|I wanna go; It's kinda cold|It's kind of cold;
'Cause I said so|Because I said so; Go get 'em|Go get them; It's, y'know, fine|It's you know fine;
We were drivin' home|We were driving home; Nothin' much|Nothin much; the word 'robin' here|the word robin here
"""
DIFFERENT = """
Yes|Um, yes; Oh, hello|Hello; It is a cat|It is cat; Um.|Thank you; Go to the ER now|Go to the now;
It is 5 mm long|It is 5 long; The cause is lost|The because is lost; Say 'sin' now|Say sing now; I will|I
"""


@pytest.mark.parametrize(("text", "transcript"), pairs(SAME))
def test_another_spelling_of_casual_speech_matches(text, transcript):
    assert matches(text, transcript, "en")


@pytest.mark.parametrize(("text", "transcript"), pairs(DIFFERENT))
def test_an_added_filler_or_a_lost_word_differs(text, transcript):
    assert not matches(text, transcript, "en")


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("""
        Hmm|m; Shhh|ʃ; Uh, no|n oʊ; It's fine|t s f aɪ n; We'll see|w ə l s i; Tell him|t ɛ l ɪ m;
        going to go|ɡ ʌ n ə ɡ oʊ; Did you|d ɪ dʒ ə; you and me|j u n m i; makin' tea|m eɪ k ɪ n t i
    """),
)
def test_reduced_speech_is_accepted(text, phones):
    assert accepts(text, phones, "en")


@pytest.mark.parametrize(
    ("text", "phones"), pairs("Um|; and|n; It's|t s; see a cat|s i k æ t; go to bed|ɡ oʊ ə b ɛ d")
)
def test_a_lone_word_has_no_weak_form_and_no_ordinary_word_is_optional(text, phones):
    assert not accepts(text, phones, "en")


def test_interjections_are_not_guessed():
    assert not any(word.guessed for word in tokenize("Pfft, ummm, y'know, sooo drivin' is, argh, hard").words)
