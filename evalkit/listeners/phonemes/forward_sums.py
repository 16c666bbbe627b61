"""CTC's forward algorithm, for many spellings at once, each over its own frames of one clip.

A label is a set of output columns, any of which will do. Column 0 is the blank.
The sums need no logarithms, since float64 can hold any probability above `LOWEST_LOGP`.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

Label = frozenset[int]
Spelling = tuple[Label, ...]
Task = tuple[range, Spelling]
"""Some frames, which may run backwards, and what they should spell."""

ANYTHING: Spelling = (frozenset(),)
"""The spelling of a word whose sounds are unknown. It takes whatever its neighbours do not."""
ANYTHING_NATS = 1.0
LOWEST_LOGP = -200.0
LEAST_CHANCE = 1e-30

_BLANK: Label = frozenset([0])
_START: Label = frozenset([-1])
"""This label stands before each spelling. It has no probability, so no path crosses from one to the next."""


def likelihoods(logp: np.ndarray, spellings: Sequence[Spelling]) -> np.ndarray:
    """Return the log-likelihood of each spelling over all of these frames."""
    return likelihoods_in(logp, [range(len(logp))], [spellings])[0]


def likelihoods_in(
    logp: np.ndarray, windows: Sequence[range], spellings: Sequence[Sequence[Spelling]]
) -> list[np.ndarray]:
    """Return the same for each window of frames, with its own spellings. One call is quicker than many."""
    tasks = [(window, one) for window, own in zip(windows, spellings, strict=True) for one in own]
    if not tasks:
        return [np.empty(0)] * len(windows)
    sweep = _Sweep(logp, tasks)
    *_, states = sweep.steps()
    totals = clipped_log(states[sweep.stops - 2] + states[sweep.stops - 1])
    return [totals[start:stop] for start, stop in pairwise(accumulate(map(len, spellings), initial=0))]


def prefix_probabilities(logp: np.ndarray, tasks: Sequence[Task]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return for each task the probability that each number of its frames spells each number of its labels.

    The first array is for paths that end in a blank, and the second for those that end in the label.
    """
    sweep = _Sweep(logp, tasks)
    history = np.array([states.copy() for states in sweep.steps()])
    parts = (
        history[: len(frames) + 1, start:stop]
        for (frames, _), start, stop in zip(tasks, sweep.starts, sweep.stops, strict=True)
    )
    return [(part[:, 1::2], part[:, ::2]) for part in parts]


def clipped_log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.minimum(np.maximum(probabilities, np.exp(LOWEST_LOGP)), 1.0))


def merge_labels(logp: np.ndarray, labels: Sequence[Label]) -> tuple[np.ndarray, np.ndarray]:
    """Return probabilities with a column for the blank and each distinct label, and each label's column."""
    columns = {label: column for column, label in enumerate(dict.fromkeys((_BLANK, *labels)))}
    weights = np.array([label_weights(label, logp.shape[1]) for label in columns])
    probabilities = np.maximum(np.exp(logp, dtype=np.float64) @ weights.T, LEAST_CHANCE)
    return probabilities, np.fromiter(map(columns.get, labels), int, len(labels))


@lru_cache(maxsize=10_000)
def label_weights(label: Label, width: int) -> np.ndarray:
    """Return how much each of a model's columns counts towards a label."""
    if label == ANYTHING[0]:
        return np.array([0.99] + [np.exp(-ANYTHING_NATS)] * (width - 1))
    return np.array([column in label for column in range(width)], dtype=float)


class _Sweep:
    """The states of all tasks in one row: each label, and after it a blank.

    The tasks with the most frames come first, so that those still running are always a start of the row.
    """

    def __init__(self, logp: np.ndarray, tasks: Sequence[Task]) -> None:
        order = sorted(range(len(tasks)), key=lambda index: -len(tasks[index][0]))
        windows, spellings = zip(*(tasks[index] for index in order), strict=True)
        probabilities, labels = merge_labels(logp, [one for own in spellings for one in (_START, *own)])
        probabilities[:, labels[0]] = 0.0
        sizes = np.array([2 * len(spelling) + 2 for spelling in spellings])
        stops, places = sizes.cumsum(), np.argsort(order)
        self.starts, self.stops = (stops - sizes)[places], stops[places]
        """Where the states of each task lie, in the order in which the tasks were given."""
        self._running = dict(zip(map(len, windows), stops.tolist(), strict=True))
        self._probabilities, width = probabilities.ravel(), probabilities.shape[1]
        self._cells = np.array([window.start * width for window in windows]).repeat(sizes)
        self._cells[::2] += labels
        self._strides = np.array([window.step * width for window in windows]).repeat(sizes)
        self._may_skip_blank = np.zeros(stops[-1])
        self._may_skip_blank[2::2] = labels[1:] != labels[:-1]

    def steps(self) -> Iterator[np.ndarray]:
        """Yield the row at the start and after each frame. It is one array, which is changed in place."""
        row = np.zeros(len(self._cells) + 2)
        states = row[2:]
        states[self.starts + 1] = 1.0
        yield states
        done = 0
        for frames, size in reversed(self._running.items()):
            own, one_back, two_back = states[:size], row[1 : size + 1], row[:size]
            cells, strides, may_skip = self._cells[:size], self._strides[:size], self._may_skip_blank[:size]
            for _ in range(done, frames):
                np.multiply(own + one_back + two_back * may_skip, self._probabilities[cells], out=own)
                cells += strides
                yield states
            done = frames
