import random

import jiwer

from evalkit.records import Edits
from evalkit.text.edits import character_edits, word_edits
from evalkit.text.tokenized import tokenize


def test_plain_text_agrees_with_jiwer():
    generator = random.Random(0)
    vocabulary = ["cat", "cap", "river", "stone", "garden", "house", "mouse", "the"]
    for _ in range(200):
        text, transcript = (" ".join(generator.choices(vocabulary, k=generator.randint(1, 9))) for _ in "ab")
        texts = tokenize(text), tokenize(transcript, heard=True)
        words, characters = word_edits(*texts), character_edits(*texts)
        assert words.errors / words.length == jiwer.wer(text, transcript)
        assert characters.errors / characters.length == jiwer.cer(text, transcript)


def test_another_spelling_costs_nothing():
    texts = tokenize("Flour costs $5"), tokenize("flower cost five dollars")
    assert word_edits(*texts) == Edits(1, 3)
    assert character_edits(*texts) == Edits(1, len("flour costs five dollars"))


def test_empty_sides_can_be_pooled():
    assert word_edits(tokenize(""), tokenize("thank you")) == Edits(2, 0)
    assert character_edits(tokenize("thank you"), tokenize("")) == Edits(9, 9)


def test_spacing_is_no_character_in_chinese_or_korean():
    assert character_edits(tokenize("这个问题", "zh"), tokenize("這個 問", "zh")) == Edits(1, 4)
    assert character_edits(tokenize("안녕 하세요", "ko"), tokenize("안녕하세유", "ko")) == Edits(1, 5)
