"""Where each word lies in a CTC model's output, and how likely its spellings are there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from evalkit.listeners.phonemes.forward_sums import Spelling, likelihoods_in, merge_labels

REACH_FRAMES = 20
"""A word is scored on the frames up to its neighbours, or this far into a pause."""
UNHEARD_LOGP = -15.0
STRAY_NATS = 3.0
"""The penalty per frame of a sound between two words. It keeps added speech from displacing the words."""
PAUSE_NATS = 0.5
"""The penalty per frame of a blank inside a word. It keeps a word from reaching out to added speech."""
PENALISED_PAUSE_FRAMES = 16
"""A longer pause costs no more, since a unit such as a telephone number may have one."""
MAX_ALIGNMENTS = 3
MAX_CUT_LABELS = 30


@dataclass(frozen=True)
class Placement:
    choice: int
    """Which of the word's spellings fits best."""
    frames: range
    window: range
    logps: tuple[float, ...]
    """Of each spelling, over the window."""


def place_words(logp: np.ndarray, words: Sequence[Sequence[Spelling]]) -> list[Placement]:
    """Align the words with their first spellings, choose the best spelling in each place, and align again."""
    known: dict[tuple[int, range], np.ndarray] = {}

    def score(windows: Sequence[range]) -> list[np.ndarray]:
        """Score each word's spellings in its window. Most windows stay the same from one call to the next."""
        new = [key for key in enumerate(windows) if key not in known]
        scores = likelihoods_in(logp, [window for _, window in new], [words[index] for index, _ in new])
        known.update(zip(new, scores, strict=True))
        return [known[key] for key in enumerate(windows)]

    choices = [0] * len(words)
    for _ in range(MAX_ALIGNMENTS):
        aligned = choices
        spans = _align(logp, [spellings[choice] for spellings, choice in zip(words, aligned, strict=True)])
        available = _available_frames(spans, len(logp))
        choices = [int(scores.argmax()) for scores in score(available)]
        if choices == aligned:
            break
    windows = [
        range(max(span.start - REACH_FRAMES, limits.start), min(span.stop + REACH_FRAMES, limits.stop))
        for span, limits in zip(spans, available, strict=True)
    ]
    return [
        Placement(int(scores.argmax()), span, window, tuple(scores.tolist()))
        for scores, span, window in zip(score(windows), spans, windows, strict=True)
    ]


def gains_without(logp: np.ndarray, words: Sequence[Spelling], places: Sequence[Placement]) -> list[float]:
    """Return how much likelier the audio is without each word, in nats.

    A lost word gets aligned to its neighbours' sounds, so it is scored together with them.
    """
    windows, spellings = [], []
    for index in range(len(words)):
        first, last = max(index - 1, 0), min(index + 1, len(words) - 1)
        before, after = words[first] * (first < index), words[last] * (last > index)
        windows.append(range(places[first].window.start, places[last].window.stop))
        spellings.append([before + words[index] + after, before + after])
    scores = likelihoods_in(logp, windows, spellings)
    return [round(float(without - with_it), 2) for with_it, without in scores]


def gains_of_starts(logp: np.ndarray, words: Sequence[Spelling], places: Sequence[Placement]) -> list[float]:
    """Return how much likelier each word's window is with only a start of the word, in nats."""
    spellings = [[word[:size] for size in range(len(word) + 1)[-MAX_CUT_LABELS - 1 :]] for word in words]
    scores = map(np.ndarray.tolist, likelihoods_in(logp, [place.window for place in places], spellings))
    return [round(max(starts, default=whole) - whole, 2) for *starts, whole in scores]


def misfits(logp: np.ndarray, words: Sequence[Spelling], places: Sequence[Placement]) -> list[float]:
    """Return how much likelier each word's own frames are as whatever was heard in them, in nats."""
    likeliest, spans = logp.max(1), [place.frames for place in places]
    return [
        round(max(float(likeliest[span.start : span.stop].sum() - score), 0.0), 2)
        for span, (score,) in zip(spans, likelihoods_in(logp, spans, [[word] for word in words]), strict=True)
    ]


def gaps_between(placements: Sequence[Placement], frames: int) -> list[range]:
    """Return the frames before each word, and those after the last."""
    edges = [0, *(edge for place in placements for edge in (place.frames.start, place.frames.stop)), frames]
    return list(map(range, edges[::2], edges[1::2]))


def _available_frames(spans: Sequence[range], frames: int) -> list[range]:
    """Extend each word's frames up to its neighbours' on both sides."""
    stops = [frames]
    for span in reversed(spans[1:]):
        stops.append(span.start if span else stops[-1])
    return list(map(range, [0, *(span.stop for span in spans)], reversed(stops)))


def _align(logp: np.ndarray, words: Sequence[Spelling]) -> list[range]:
    """Find each word's frames. Words for which a clip is too short get an empty range at its end.

    torchaudio's forced alignment allows only blanks between words, so a word said twice is spread over both.
    """
    merged, labels = merge_labels(logp, list(chain(*words)))
    if not len(labels):
        return [range(0)] * len(words)
    lacking = len(labels) + int((labels[1:] == labels[:-1]).sum()) - len(logp)
    scores = np.full((len(logp) + max(lacking, 0), merged.shape[1] + 1), UNHEARD_LOGP, dtype=np.float32)
    heard = scores[: len(logp)]
    heard[:, :-1], heard[:, -1] = np.log(merged), np.maximum(logp[:, 0], logp[:, 1:].max(1) - STRAY_NATS)
    heard[:, 0] -= PAUSE_NATS * (_frames_since_a_sound(logp) <= PENALISED_PAUSE_FRAMES)
    edges = 2 * np.array(list(accumulate(map(len, words), initial=0)))
    states = np.zeros(2 * len(labels) + 1, dtype=int)
    states[1::2], states[edges] = labels, merged.shape[1]
    path = _best_path(scores, states)
    starts, stops = np.minimum(np.searchsorted(path, [edges[:-1] + 1, edges[1:]]), len(logp)).tolist()
    return [range(min(start, stop), stop) for start, stop in zip(starts, stops, strict=True)]


def _frames_since_a_sound(logp: np.ndarray) -> np.ndarray:
    frames = np.arange(len(logp))
    return frames - np.maximum.accumulate(frames * (logp.argmax(1) > 0))


def _best_path(scores: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the best path's state by frame. `states` has their columns, with blanks between labels."""
    jump = np.full(len(states), -np.inf)
    jump[3::2] = np.where(states[3::2] == states[1:-2:2], -np.inf, 0.0)
    row = np.full(len(states) + 2, -np.inf)
    total, one_back, two_back = row[2:], row[1:-1], row[:-2]
    total[0] = 0.0
    moved, jumped = np.empty((2, len(scores), len(states)), dtype=bool)
    for frame_scores, has_moved, has_jumped in zip(scores.astype(np.float64), moved, jumped, strict=True):
        near, far = np.maximum(total, one_back), two_back + jump
        np.greater(one_back, total, has_moved)
        np.greater(far, near, has_jumped)
        np.add(np.maximum(near, far), frame_scores[states], total)
    path = [len(states) - 2 + int(total[-2:].argmax())]
    for frame in range(len(scores) - 1, 0, -1):
        state = path[-1]
        path.append(state - (2 if jumped.item(frame, state) else moved.item(frame, state)))
    return np.array(path[::-1])
