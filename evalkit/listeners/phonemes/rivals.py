"""How likely every word is that lies one phone away from a given one.

A word has hundreds of these rivals, and each is a start of it, one phone, and an end of it. So CTC's sums
for all the starts and all the ends are made once, and each rival only joins two of them.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from evalkit.listeners.phonemes.ctc import LEAST_CHANCE, LOWEST_LOGP, Spelling, likelihoods
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones

ADDED, CHANGED = 0, 1
"""Also how many of the word's own phones the new one replaces."""


def weigh_rivals(
    phone_set: PhoneSet, logp: Tensor, phones: Phones, ways: Sequence[Phones]
) -> tuple[float, Phones]:
    """Return the log-likelihood of all rivals of a pronunciation together, and the likeliest rival.

    A rival changes, adds or drops one phone. Those that good speech makes are left out, and so are the word's
    other pronunciations, which are in `ways`.
    """
    spelling = phone_set.accepted_columns(phones)

    def edited(place: int, phone: int, kind: int) -> Phones:
        return (*phones[:place], phone_set.phones[phone], *phones[place + kind :])

    accepts = np.array(
        [[column in label for column in range(logp.shape[1])] for label in spelling], dtype=bool
    )
    accepts = accepts.reshape(len(spelling), logp.shape[1])
    around = np.pad(accepts[:, 1:], ((1, 1), (0, 0)))
    faulty = ~np.stack([around[:-1] | around[1:], around[1:]], axis=-1)
    faulty[-1, :, CHANGED] = False
    for way in ways:
        place = next((at for at, phone in enumerate(phones) if way[at : at + 1] != (phone,)), len(phones))
        for kind in (ADDED, CHANGED) if place < len(way) else ():
            if edited(place, phone := phone_set.columns[way[place]] - 1, kind) == way:
                faulty[place, phone, kind] = False
    shorter = {
        way: (*spelling[:at], *spelling[at + 1 :])
        for at in range(len(phones))
        if not phone_set.may_drop(phones, at) and (way := (*phones[:at], *phones[at + 1 :])) not in ways
    }
    scores = _with_a_new_phone(logp, spelling, accepts)[faulty]
    losses = likelihoods(logp, list(shorter.values())).numpy() if shorter else np.empty(0)
    every = np.concatenate([scores, losses])
    best = int(every.argmax())
    rival = edited(*np.argwhere(faulty)[best]) if best < len(scores) else list(shorter)[best - len(scores)]
    return float(np.logaddexp.reduce(every)), rival


def _with_a_new_phone(logp: Tensor, spelling: Spelling, accepts: np.ndarray) -> np.ndarray:
    """Return the log-likelihood of each rival with an added or changed phone, by place, phone and kind.

    The sums need no logarithms, since float64 can hold any probability above `LOWEST_LOGP`.
    """
    probabilities = np.exp(logp.numpy().astype(np.float64))
    labels, probabilities = (
        np.maximum(values, LEAST_CHANCE) for values in (probabilities @ accepts.T, probabilities)
    )
    after_blank, after_label = _prefix_probabilities(probabilities[:, 0], labels, spelling)
    before_blank, before_label = (
        values[::-1, ::-1]
        for values in _prefix_probabilities(probabilities[::-1, 0], labels[::-1, ::-1], spelling[::-1])
    )
    # Only a blank can part a phone from a label that is just that phone.
    differs = ~np.pad(accepts & (accepts.sum(1, keepdims=True) == 1), ((1, 1), (0, 0)))[:, 1:]
    entering = after_blank[..., None] + after_label[..., None] * differs[:-1]
    leaving = before_blank[..., None] + before_label[..., None] * differs[1:]
    inside = np.zeros_like(entering)
    for frame, row in enumerate(probabilities[:, 1:]):
        inside[frame + 1] = (inside[frame] + entering[frame]) * row
    totals = np.zeros((*inside.shape[1:], 2))
    totals[:, :, ADDED] = (inside * leaving).sum(0)
    totals[:-1, :, CHANGED] = (inside[:, :-1] * leaving[:, 1:]).sum(0)
    return np.log(totals.clip(np.exp(LOWEST_LOGP), 1.0))


def _prefix_probabilities(
    blanks: np.ndarray, labels: np.ndarray, spelling: Spelling
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability that each number of frames spells each number of labels.

    The first array is for paths that end in a blank, and the second for those that end in the label.
    """
    in_blank, in_label = np.zeros((2, len(blanks) + 1, len(spelling) + 1))
    in_blank[0, 0] = 1.0
    differs = np.array([label != spelling[at - 1] for at, label in enumerate(spelling)])
    for frame, (blank, row) in enumerate(zip(blanks, labels, strict=True)):
        paused, sounding = in_blank[frame], in_label[frame]
        in_blank[frame + 1] = (paused + sounding) * blank
        in_label[frame + 1, 1:] = (sounding[1:] + paused[:-1] + sounding[:-1] * differs) * row
    return in_blank, in_label
