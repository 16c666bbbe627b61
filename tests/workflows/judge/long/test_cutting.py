"""Cutting a script and its recording into pieces, from phones that are made up with known times."""

from random import Random

import numpy as np
import pytest

from evalkit.readings import TimedPhones
from evalkit.text.inventory import ALL_PHONES
from evalkit.text.sentences import excerpt, sentences_of
from evalkit.text.tokenized import tokenize
from evalkit.workflows.judge.long.alignment import NEAR_REACH, classes_of, match_sentences, sounds_of
from evalkit.workflows.judge.long.cutting import MARGIN_S, cut_into_pieces
from evalkit.workflows.judge.long.pauses import STEP_S

SENTENCES = [
    "The ferry was late again on Tuesday morning.",
    "Nobody seemed to mind very much.",
    "Several children fed the gulls with crusts of bread.",
    "A man in a yellow coat sold coffee from his bicycle.",
    "When the boat finally came, everyone cheered.",
]
OTHER = "Please remember to switch off your telephone."
PHONE_STEPS, PAUSE_STEPS = 8, 40


def cut(written, said, seed=0, pause_steps=PAUSE_STEPS):
    """Say each passage with a tenth of its phones misheard. Return the pieces, and each passage's middle."""
    random, phones, at_s, powers, middles_s = Random(seed), [], [], [], []
    for passage in said:
        start = len(powers)
        for phone in (phone for word in tokenize(passage).words for phone in word.pronunciations[0]):
            phones.append(random.choice(ALL_PHONES) if random.random() < 0.1 else phone)
            at_s.append((len(powers) + 2) * STEP_S)
            powers += [0.01] * (PHONE_STEPS - 4) + [0.001] * 4
        middles_s.append((start + len(powers)) / 2 * STEP_S)
        powers += [0.0] * pause_steps
    text, duration_s = tokenize(written), len(powers) * STEP_S
    pieces = cut_into_pieces(
        text, written, TimedPhones(tuple(phones), tuple(at_s)), np.array(powers), duration_s
    )
    assert [word.written for piece in pieces for word in piece.text.words] == [w.written for w in text.words]
    assert [piece.start_s for piece in pieces] + [duration_s] == [0, *(piece.end_s for piece in pieces)]
    return pieces, middles_s


def held(pieces, middles_s):
    """Give each piece's text with the numbers of the passages that it holds."""
    return [
        (piece.text.text, [n for n, at_s in enumerate(middles_s) if piece.start_s < at_s < piece.end_s])
        for piece in pieces
    ]


A, B, C, D, E = SENTENCES
EDITS = {
    "none": ([A, B, C, D, E], [(A, [0]), (B, [1]), (C, [2]), (D, [3]), (E, [4])]),
    "skipped": ([A, B, D, E], [(A, [0]), (B, [1]), (C, []), (D, [2]), (E, [3])]),
    "starts late": ([C, D, E], [(f"{A} {B}", []), (C, [0]), (D, [1]), (E, [2])]),
    "stops early": ([A, B], [(A, [0]), (B, [1]), (f"{C} {D} {E}", [])]),
    "repeated": ([A, B, B, C, D, E], [(A, [0]), (B, [1]), ("", [2]), (C, [3]), (D, [4]), (E, [5])]),
    "added": ([OTHER, A, B, C, D, E], [("", [0]), (A, [1]), (B, [2]), (C, [3]), (D, [4]), (E, [5])]),
    "replaced": ([A, B, OTHER, D, E], [(A, [0]), (B, [1]), (C, [2]), (D, [3]), (E, [4])]),
    "skipped, then repeated": ([A, C, C, D, E], [(A, [0]), (B, []), (C, [1]), ("", [2]), (D, [3]), (E, [4])]),
    "starts again": (
        [A, B, C, A, B, C, D, E],
        [(A, [0]), (B, [1]), (C, [2]), ("", [3, 4, 5]), (D, [6]), (E, [7])],
    ),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("edit", EDITS)
def test_each_sentence_gets_its_own_audio(edit, seed):
    said, expected = EDITS[edit]
    assert held(*cut(" ".join(SENTENCES), said, seed)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_short_sentence_is_heard_with_the_next(seed):
    pieces = held(*cut(f"{A} Hi there! {B}", [A, "Hi there!", B], seed))
    assert pieces == [(A, [0]), (f"Hi there! {B}", [1, 2])]


def test_sentences_with_no_pause_between_them_stay_together():
    assert held(*cut(f"{A} {B}", [A, B], pause_steps=0)) == [(f"{A} {B}", [0, 1])]


@pytest.mark.parametrize("unsaid", ["Right.", "[Turning towards the window.]"])
def test_a_short_or_optional_sentence_that_is_not_said_is_left_to_the_listeners(unsaid):
    pieces, _ = cut(f"{A} {unsaid} {B}", [A, B])
    assert [piece.is_skipped for piece in pieces] == [False, False]


def test_a_text_with_no_sentence_marks_is_cut_at_its_pauses():
    said = [sentence.lower().rstrip(".") for sentence in SENTENCES * 6]
    pieces, middles_s = cut(" ".join(said), said)
    assert max(piece.end_s - piece.start_s for piece in pieces) < 30
    for text, numbers in held(pieces, middles_s):
        assert text == " ".join(said[number] for number in numbers)


def test_a_long_recording_of_a_short_text_is_cut_too():
    pieces, _ = cut(A, [A, *[OTHER, C] * 12])
    assert [piece.text.text for piece in pieces] == [A, *[""] * (len(pieces) - 1)]
    assert max(piece.end_s - piece.start_s for piece in pieces) < 30


@pytest.mark.parametrize("said", [A, ""])
def test_a_piece_leaves_out_most_of_a_long_silence(said):
    phones = tuple(phone for word in tokenize(said).words for phone in word.pronunciations[0])
    powers = np.zeros(round(1000 / STEP_S))
    powers[round(500 / STEP_S) : round(503 / STEP_S)] = 0.01
    heard = TimedPhones(phones, tuple(np.linspace(500, 503, len(phones))))
    (piece,) = cut_into_pieces(tokenize(A), A, heard, powers, 1000.0)
    assert (piece.start_s, piece.end_s) == pytest.approx((500 - MARGIN_S, 500 + MARGIN_S), abs=3)


@pytest.mark.parametrize("seed", range(40))
def test_any_script_and_speech_give_pieces_that_hold_everything_once(seed):
    random, passages = Random(seed), [*SENTENCES, OTHER, "Oh.", "No!", "1.", "I"]
    written, said = (random.choices(passages, k=random.randint(1, 14)) for _ in range(2))
    pieces, _ = cut(" ".join(written), said, seed, random.choice([0, 12, PAUSE_STEPS]))
    assert all(
        piece.start_s <= piece.end_s and (piece.text.words or not piece.is_skipped) for piece in pieces
    )


def test_a_long_script_is_followed_past_a_long_skip_and_a_long_repeat():
    random = Random(0)
    sentences = ["".join(random.choices("aeiouptksfhmnlr", k=50)) for _ in range(200)]
    said = [*range(50), *range(100, 160), *range(100, 200)]
    matches = match_sentences(sentences, "".join(sentences[number] for number in said))
    starts = [match.start if match else None for match in matches]
    assert starts == [50 * said.index(number) if number in said else None for number in range(200)]


@pytest.mark.parametrize("seed", range(20))
def test_a_script_is_found_again_after_added_speech_of_any_length(seed):
    random = Random(seed)

    def sounds(count):
        return "".join(random.choices("aeiouptksfhmnlr", k=count))

    sentences = [sounds(random.randint(20, 90)) for _ in range(30)]
    heard, starts = "", []
    for sentence in sentences:
        heard += sounds(random.choice([0, 0, 0, 0, 0, 60, 2 * NEAR_REACH]))
        starts.append(len(heard))
        heard += sentence
    assert [match.start for match in match_sentences(sentences, heard)] == starts


@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("en", 'He said, "Stop!" "Why?" she asked.', ['He said, "Stop!"', '"Why?" she asked.']),
        ("en", "# Title\nIt costs $3.50 at\nmost. Fine", ["Title", "It costs $3.50 at most.", "Fine"]),
        ("en", "Ask Dr. J. Smith. He knows.", ["Ask Dr. J. Smith.", "He knows."]),
        ("es", "Hola. ¿Qué tal?", ["Hola.", "¿Qué tal?"]),
        ("zh", "你好。今天很冷！", ["你好。", "今天很冷！"]),
        ("hi", "नमस्ते। आप कैसे हैं?", ["नमस्ते।", "आप कैसे हैं?"]),
    ],
)
def test_sentences_keep_their_punctuation_and_have_sounds(language, written, expected):
    text = tokenize(written, language)
    parts = [excerpt(text, words) for words in sentences_of(text, written)]
    assert [part.text for part in parts] == expected
    for part in parts:
        assert all(
            part.text[word.start : word.end] == word.written and sounds_of(word) for word in part.words
        )


def test_every_phone_of_the_head_has_a_class():
    assert len(classes_of(ALL_PHONES)) == len(ALL_PHONES)
