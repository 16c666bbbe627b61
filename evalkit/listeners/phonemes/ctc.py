"""Where each word lies in a CTC model's output, and how likely its spellings are there.

A label is a set of output columns, any of which will do. Column 0 is the blank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import ctc_loss

Spelling = tuple[frozenset[int], ...]

ANYTHING: Spelling = (frozenset(),)
"""The spelling of a word whose sounds are unknown. It takes whatever its neighbours do not."""
REACH_FRAMES = 20
"""A word is scored on the frames up to its neighbours, or this far into a pause."""
LOWEST_LOGP = -200.0
LEAST_CHANCE = 1e-30
UNHEARD_LOGP = -15.0
STRAY_NATS = 3.0
"""The penalty per frame of a sound between two words. It keeps added speech from displacing the words."""
PAUSE_NATS = 0.5
"""The penalty per frame of a blank inside a word. It keeps a word from reaching out to added speech."""
PENALISED_PAUSE_FRAMES = 16
"""A longer pause costs no more, since a unit such as a telephone number may have one."""
ANYTHING_NATS = 1.0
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


def likelihoods(logp: Tensor, spellings: Sequence[Spelling]) -> Tensor:
    """Return the log-likelihood of each spelling over all of these frames."""
    if not len(logp):
        return torch.tensor([LOWEST_LOGP if spelling else 0.0 for spelling in spellings])
    merged, targets = _merge_labels(logp, spellings)
    losses = ctc_loss(
        merged[:, None].expand(-1, len(targets), -1),
        torch.tensor([label for target in targets for label in target], dtype=torch.long),
        torch.full((len(targets),), len(logp)),
        torch.tensor([len(target) for target in targets]),
        reduction="none",
    )
    return (-losses).clamp(LOWEST_LOGP, 0.0)


def place_words(logp: Tensor, words: Sequence[Sequence[Spelling]]) -> list[Placement]:
    """Align the words with their first spellings, choose the best spelling in each place, and align again."""
    choices = [0] * len(words)
    for _ in range(MAX_ALIGNMENTS):
        aligned = choices
        spans = _align(logp, [spellings[choice] for spellings, choice in zip(words, aligned, strict=True)])
        available = _available_frames(spans, len(logp))
        choices = [
            _best(logp[limits.start : limits.stop], options)
            for options, limits in zip(words, available, strict=True)
        ]
        if choices == aligned:
            break
    placements = []
    for spellings, span, limits in zip(words, spans, available, strict=True):
        window = range(
            max(span.start - REACH_FRAMES, limits.start), min(span.stop + REACH_FRAMES, limits.stop)
        )
        scores = likelihoods(logp[window.start : window.stop], spellings)
        placements.append(Placement(int(scores.argmax()), span, window, tuple(scores.tolist())))
    return placements


def gains_without(logp: Tensor, words: Sequence[Spelling], placements: Sequence[Placement]) -> list[float]:
    """Return how much likelier the audio is without each word, in nats.

    A lost word gets aligned to its neighbours' sounds, so it is scored together with them.
    """
    gains = []
    for index in range(len(words)):
        first, last = max(index - 1, 0), min(index + 1, len(words) - 1)
        before, after = words[first] * (first < index), words[last] * (last > index)
        frames = logp[placements[first].window.start : placements[last].window.stop]
        with_it, without = likelihoods(frames, [before + words[index] + after, before + after]).tolist()
        gains.append(round(without - with_it, 2))
    return gains


def gain_of_a_start(logp: Tensor, spelling: Spelling) -> float:
    """Return how much likelier these frames are with only the start of a word, in nats."""
    sizes = range(max(len(spelling) - MAX_CUT_LABELS, 0), len(spelling) + 1)
    *starts, whole = likelihoods(logp, [spelling[:size] for size in sizes]).tolist()
    return round(max(starts, default=whole) - whole, 2)


def gaps_between(placements: Sequence[Placement], frames: int) -> list[range]:
    """Return the frames before each word, and those after the last."""
    edges = [0, *(edge for place in placements for edge in (place.frames.start, place.frames.stop)), frames]
    return list(map(range, edges[::2], edges[1::2]))


def _best(logp: Tensor, spellings: Sequence[Spelling]) -> int:
    return int(likelihoods(logp, spellings).argmax()) if len(spellings) > 1 else 0


def _available_frames(spans: Sequence[range], frames: int) -> list[range]:
    """Extend each word's frames up to its neighbours' on both sides."""
    stops = [frames]
    for span in reversed(spans[1:]):
        stops.append(span.start if span else stops[-1])
    return list(map(range, [0, *(span.stop for span in spans)], reversed(stops)))


def _align(logp: Tensor, words: Sequence[Spelling]) -> list[range]:
    """Find each word's frames. Words for which a clip is too short get an empty range at its end.

    torchaudio's forced alignment allows only blanks between words, so a word said twice is spread over both.
    """
    merged, targets = _merge_labels(logp, words)
    labels = [label for target in targets for label in target]
    if not labels:
        return [range(0)] * len(words)
    between = torch.maximum(logp[:, 0], logp[:, 1:].amax(1) - STRAY_NATS)
    scores = torch.column_stack([merged, between]).numpy()
    scores[:, 0] -= PAUSE_NATS * (_frames_since_a_sound(logp) <= PENALISED_PAUSE_FRAMES)
    lacking = len(labels) + sum(a == b for a, b in pairwise(labels)) - len(logp)
    scores = np.pad(scores, ((0, max(lacking, 0)), (0, 0)), constant_values=UNHEARD_LOGP)
    edges = list(accumulate(map(len, words), initial=0))
    states = np.zeros(2 * len(labels) + 1, dtype=int)
    states[1::2], states[2 * np.array(edges)] = labels, merged.shape[1]
    path = _best_path(scores, states)
    spans = []
    for first, after in pairwise(edges):
        start, stop = np.searchsorted(path, [2 * first + 1, 2 * after]).clip(max=len(logp)).tolist()
        spans.append(range(min(start, stop), stop))
    return spans


def _frames_since_a_sound(logp: Tensor) -> np.ndarray:
    frames = np.arange(len(logp))
    return frames - np.maximum.accumulate(frames * (logp.argmax(1) > 0).numpy())


def _best_path(scores: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the best path's state by frame. `states` has their columns, with blanks between labels."""
    jump = np.full(len(states), -np.inf)
    jump[3::2] = np.where(states[3::2] == states[1:-2:2], -np.inf, 0.0)
    arrivals = np.full((3, len(states)), -np.inf)
    total = np.full(len(states), -np.inf)
    total[0] = 0.0
    steps = np.empty((len(scores), len(states)), dtype=np.int8)
    for frame, row in enumerate(scores):
        arrivals[0], arrivals[1, 1:], arrivals[2, 2:] = total, total[:-1], total[:-2] + jump[2:]
        steps[frame] = arrivals.argmax(0)
        total = arrivals.max(0) + row[states]
    state = len(states) - 2 + int(total[-2:].argmax())
    path = np.empty(len(scores), dtype=int)
    for frame in reversed(range(len(scores))):
        path[frame] = state
        state -= int(steps[frame, state])
    return path


def _merge_labels(logp: Tensor, spellings: Sequence[Spelling]) -> tuple[Tensor, list[list[int]]]:
    """Return log-probabilities with a column for each distinct label, and the spellings in those columns."""
    columns = {frozenset([0]): 0}
    targets = [[columns.setdefault(label, len(columns)) for label in spelling] for spelling in spellings]
    members = np.zeros((logp.shape[1], len(columns)))
    for label, column in columns.items():
        members[list(label), column] = 1.0
    if (column := columns.get(ANYTHING[0], 0)) > 0:
        members[0, column], members[1:, column] = 0.99, np.exp(-ANYTHING_NATS)
    return (logp.double().exp() @ torch.from_numpy(members)).clamp_min(LEAST_CHANCE).log().float(), targets
