"""How likely every word is that lies one phone away from a given one.

A word has hundreds of these rivals, and each is a start of it, one phone or none, and an end of it. So CTC's
sums for all the starts and all the ends are made once, and each rival only joins two of them.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from evalkit.listeners.phonemes.forward_sums import (
    LEAST_CHANCE,
    clipped_log,
    label_weights,
    prefix_probabilities,
)
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones

ADDED, CHANGED = 0, 1
"""Also how many of the word's own phones the new one replaces."""

_Sums = tuple[np.ndarray, np.ndarray]
"""Probabilities by frame and place, of the paths that reach a place in a blank and in a label."""


def weigh_rivals(
    phone_set: PhoneSet, logp: np.ndarray, words: Sequence[tuple[range, Phones, Sequence[Phones]]]
) -> Iterator[tuple[float, Phones]]:
    """Yield for each word the log-likelihood of all its rivals together, and the likeliest rival.

    A word is given as its frames, its pronunciation, and all the ways to say it. A rival changes, adds or
    drops one phone. Those that good speech makes are left out, and so are the ways to say the word.
    """
    tasks = [(frames, phone_set.accepted_columns(phones)) for frames, phones, _ in words]
    sums = prefix_probabilities(logp, tasks + [(frames[::-1], spelling[::-1]) for frames, spelling in tasks])
    probabilities = np.maximum(np.exp(logp[:, 1:], dtype=np.float64), LEAST_CHANCE)
    for (frames, phones, ways), starts, (in_blank, in_label) in zip(
        words, sums[: len(words)], sums[len(words) :], strict=True
    ):
        ends = in_blank[::-1, ::-1], in_label[::-1, ::-1]
        rivals = _rivals_of(phone_set, phones, tuple(ways))
        yield rivals.weigh(probabilities[frames.start : frames.stop], starts, ends)


class _Rivals:
    """The rivals of one pronunciation, whatever the audio."""

    def __init__(self, phone_set: PhoneSet, phones: Phones, ways: Sequence[Phones]) -> None:
        self._phone_set, self._phones = phone_set, phones
        spelling, width = phone_set.accepted_columns(phones), len(phone_set.phones) + 1
        accepts = np.zeros((len(phones) + 2, width - 1), dtype=bool)  # It has an empty row at each end.
        for row, label in enumerate(spelling, start=1):
            accepts[row] = label_weights(label, width)[1:]
        # Only a blank can part a phone from a label that is just that phone.
        self._differs = ~(accepts & (accepts.sum(1, keepdims=True) == 1))
        self._faulty = ~np.stack([accepts[:-1] | accepts[1:], accepts[1:]], axis=-1)
        self._faulty[-1, :, CHANGED] = False
        for way in ways:
            place = next((at for at, one in enumerate(phones) if way[at : at + 1] != (one,)), len(phones))
            for kind in (ADDED, CHANGED) if place < len(way) else ():
                if self._edited(place, phone := phone_set.columns[way[place]] - 1, kind) == way:
                    self._faulty[place, phone, kind] = False
        self._shorter = {
            way: at
            for at in range(len(phones))
            if not phone_set.may_drop(phones, at) and (way := (*phones[:at], *phones[at + 1 :])) not in ways
        }
        self._neighbours_differ = np.array(
            [spelling[at - 1 : at] != spelling[at + 1 : at + 2] for at in range(len(phones))]
        )

    def weigh(self, probabilities: np.ndarray, starts: _Sums, ends: _Sums) -> tuple[float, Phones]:
        new = self._with_a_new_phone(probabilities, starts, ends)[self._faulty]
        lost = self._with_a_lost_phone(starts, ends)[list(self._shorter.values())]
        every = clipped_log(np.concatenate([new, lost]))
        total, best = float(np.log(np.exp(every).sum())), int(every.argmax())
        if best < len(new):
            return total, self._edited(*(indices[best] for indices in self._faulty.nonzero()))
        return total, list(self._shorter)[best - len(new)]

    def _edited(self, place: int, phone: int, kind: int) -> Phones:
        return (*self._phones[:place], self._phone_set.phones[phone], *self._phones[place + kind :])

    def _with_a_new_phone(self, probabilities: np.ndarray, starts: _Sums, ends: _Sums) -> np.ndarray:
        """Return the probability of each rival with an added or changed phone, by place, phone and kind."""
        entering = starts[0][:-1, :, None] + starts[1][:-1, :, None] * self._differs[:-1]
        leaving = ends[0][1:, :, None] + ends[1][1:, :, None] * self._differs[1:]
        inside = entering * probabilities[:, None]
        for before, now, row in zip(inside, inside[1:], probabilities[1:], strict=False):
            now += before * row
        totals = np.zeros(self._faulty.shape)
        totals[:, :, ADDED] = np.einsum("fap,fap->ap", inside, leaving)
        totals[:-1, :, CHANGED] = np.einsum("fap,fap->ap", inside[:, :-1], leaving[:, 1:])
        return totals

    def _with_a_lost_phone(self, starts: _Sums, ends: _Sums) -> np.ndarray:
        """Return the probability of the word without each of its phones."""
        in_blank, in_label = (sums[:, :-1] for sums in starts)
        totals = ((in_blank + in_label * self._neighbours_differ) * ends[1][:, 1:]).sum(0)
        totals[-1:] = in_blank[-1, -1:] + in_label[-1, -1:]  # No label follows the last.
        return totals


_rivals_of = lru_cache(maxsize=2_000)(_Rivals)
