"""Phoneme vocabularies and CTC scoring, on outputs whose right answer is known."""

import itertools

import numpy as np
import pytest
import torch
from hand_readings import ESPEAK_TOKENS, peaky, phoneme_reading

from evalkit.listeners.phonemes.forward_sums import ANYTHING, LOWEST_LOGP, likelihoods, likelihoods_in
from evalkit.listeners.second_opinion.vocabulary import Vocabulary
from evalkit.text.phones import has_tone_tag, split_model_token, split_phones


def greedy(tokens, vocabulary):
    return " ".join(
        phone for _, phone in Vocabulary(vocabulary, 0).frames(peaky(tokens, vocabulary)).greedy()
    )


def test_the_likelihood_is_the_sum_over_every_path():
    logp = torch.randn(4, 4, generator=torch.Generator().manual_seed(0)).log_softmax(1)
    total = sum(
        logp[range(4), path].sum().exp()
        for path in itertools.product(range(4), repeat=4)
        if [label for label, _ in itertools.groupby(path) if label] == [1, 2]
    )
    assert likelihoods(logp.numpy(), [(frozenset([1]), frozenset([2]))]).item() == pytest.approx(
        total.log().item(), abs=1e-5
    )


@pytest.mark.parametrize("seed", range(20))
def test_spellings_scored_together_get_the_scores_that_torch_gives_each_alone(seed):
    random = np.random.default_rng(seed)
    logp = torch.from_numpy(random.normal(0, 4, (40, 4))).log_softmax(1)
    windows = [range(*sorted(random.choice(41, 2, replace=False))) for _ in range(6)]
    words = [[random.integers(1, 4, size).tolist() for size in random.integers(0, 9, 3)] for _ in windows]
    spellings = [[tuple(frozenset([column]) for column in way) for way in ways] for ways in words]
    together = likelihoods_in(logp.numpy(), windows, spellings)
    for window, ways, scores in zip(windows, words, together, strict=True):
        for way, score in zip(ways, scores, strict=True):
            target = torch.tensor([way], dtype=torch.long)
            loss = torch.nn.functional.ctc_loss(
                logp[list(window), None], target, [len(window)], [len(way)], reduction="sum"
            )
            assert score == pytest.approx(max(-loss.item(), LOWEST_LOGP))


def test_no_frames_spell_only_the_empty_word():
    assert likelihoods(np.zeros((0, 4)), [(), ANYTHING]) == pytest.approx([0.0, LOWEST_LOGP])


@pytest.mark.parametrize(
    ("token", "phones", "toned"),
    [
        ("ɑːɹ", "ɑ ɹ", False),
        ("ɜː", "ɜ", False),
        ("ɜ", "ɜ", False),
        ("əɜ", "ə", True),
        ("onɡ5", "oʊ ŋ", True),
        ("ts.h", "t s", False),
        ("ɸ", "f", False),
        ("??", "", False),
    ],
)
def test_espeak_tokens(token, phones, toned):
    assert (" ".join(split_model_token(token)), has_tone_tag(token)) == (phones, toned)


def test_a_users_ipa_needs_no_spaces():
    assert split_phones("ˈhɒthaʊs") == split_phones("h ɑ t h aʊ s")


@pytest.mark.parametrize(
    ("vocabulary", "tokens", "phones"),
    [
        (ESPEAK_TOKENS, "k ɑːɹ <unk> a5 əl", "k ɑ ɹ æ ə l"),
        (["[PAD]", "h#", "aa", "iy", "sh", "ay", "tcl", "t"], "h# sh ay tcl t", "ʃ aɪ t"),
        (["<pad>", "AA1", "IY0", "SH", "AH0", "AH1"], "SH AH1 AH0", "ʃ ʌ ə"),
        (["<pad>", "|", "ˈ", "t", "ʃ", "a", "ɪ", "o", "ʊ", "n"], "t ʃ ˈ a ɪ n | o ʊ", "tʃ aɪ n oʊ"),
    ],
    ids=["espeak", "timit", "cmudict", "letter by letter"],
)
def test_any_phoneme_vocabulary_maps_onto_english(vocabulary, tokens, phones):
    assert greedy(tokens, vocabulary) == phones


def test_only_a_vocabulary_with_tone_tags_marks_tones():
    assert Vocabulary(ESPEAK_TOKENS, 0).marks_tones
    assert not Vocabulary(["<pad>", "AA1", "IY0", "SH"], 0).marks_tones


def test_the_changed_word_and_its_phone_stand_out():
    words = phoneme_reading("we love ships", "w i w ʌ v ʃ ɪ p s").words
    assert [word.scores.margin > 0 for word in words] == [True, False, True]
    assert words[1].scores.rival == ("w", "ʌ", "v")
    assert words[0].end_s <= words[1].start_s < words[1].end_s <= words[2].start_s


def test_a_word_does_not_reach_across_a_pause_for_a_sound_that_it_lacks():
    reading = phoneme_reading("fast", "f æ s _ t u", sureness=4.5)
    assert reading.gaps[-1].phones == ("t", "u")


def test_a_number_with_a_long_pause_in_it_keeps_its_last_digit():
    reading = phoneme_reading("052", "z ɪ ɹ oʊ f aɪ v _ _ _ _ t u", sureness=8.0)
    assert reading.gaps[-1].phones == ()


def test_the_reading_that_was_spoken_is_the_one_scored():
    (word,) = phoneme_reading("1200", "t w ɛ l v h ʌ n d ɹ ə d").words
    assert word.expected[:5] == ("t", "w", "ɛ", "l", "v")
    assert word.scores.margin > 0


def test_a_clip_too_short_for_its_text_is_still_scored():
    words = phoneme_reading("we love extraordinary investigations", "w i").words
    assert len(words) == 4
    assert words[-1].scores.logp < -20
