"""The rivals that are joined from starts and ends, against CTC's own sum for each of them in turn."""

import pytest
import torch

from evalkit.listeners.phonemes.forward_sums import likelihoods
from evalkit.listeners.phonemes.rivals import weigh_rivals
from evalkit.text.language_table import find_language

ENGLISH, MANDARIN = find_language("en").phone_set, find_language("zh").phone_set


def one_by_one(phone_set, phones):
    spelling = phone_set.accepted_columns(phones)
    for at in range(len(phones) + 1):
        for phone, column in phone_set.columns.items():
            label = frozenset([column])
            if not any(column in own for own in spelling[max(at - 1, 0) : at + 1]):
                yield (*phones[:at], phone, *phones[at:]), (*spelling[:at], label, *spelling[at:])
            if at < len(phones) and column not in spelling[at]:
                yield (*phones[:at], phone, *phones[at + 1 :]), (*spelling[:at], label, *spelling[at + 1 :])
        if at < len(phones) and not phone_set.may_drop(phones, at):
            yield phones[:at] + phones[at + 1 :], spelling[:at] + spelling[at + 1 :]


@pytest.mark.parametrize("frames", [0, 1, 4, 9, 25])
@pytest.mark.parametrize(
    ("phone_set", "ways"),
    [
        (ENGLISH, ["l ʌ n d ə n"]),
        (ENGLISH, ["b ʊ k k i p", "b ʊ k i p", "b ʊ k k i p s", "m ʊ k k i p"]),
        (ENGLISH, ["m i m"]),
        (ENGLISH, ["", "ə"]),
        (MANDARIN, ["m a m a"]),
    ],
)
def test_the_sum_and_the_likeliest_are_those_of_every_rival_in_turn(phone_set, ways, frames):
    ways = [tuple(way.split()) for way in ways]
    rivals = {phones: own for phones, own in one_by_one(phone_set, ways[0]) if phones not in ways}
    torch.manual_seed(frames)
    for said in ways:
        logits = 2 * torch.randn(frames, len(phone_set.phones) + 1)
        for frame in range(frames if said else 0):
            logits[frame, phone_set.columns[said[frame * len(said) // frames]]] += 6
        logp = logits.log_softmax(1).numpy()
        scores = torch.from_numpy(likelihoods(logp, list(rivals.values())))
        [(total, best)] = weigh_rivals(phone_set, logp, [(range(frames), ways[0], ways)])
        assert total == pytest.approx(float(scores.logsumexp(0)), abs=1e-3)
        assert float(scores[list(rivals).index(best)]) == pytest.approx(float(scores.max()), abs=1e-3)
