"""Where each word lies in a CTC model's output, and how likely its spellings are there.

A label is a set of output columns, any of which will do. Column 0 is the blank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import ctc_loss, pad
from torchaudio.functional import forced_align, merge_tokens

Spelling = tuple[frozenset[int], ...]

REACH_FRAMES = 20
"""A word is scored on the frames up to its neighbours, or this far into a pause."""
LOWEST_LOGP = -200.0
UNHEARD_LOGP = -15.0


@dataclass(frozen=True)
class Placement:
    choice: int
    """Which of the word's spellings fits best."""
    frames: range
    window: range
    logps: tuple[float, ...]
    """Of each spelling, over the window."""


def likelihoods(logp: Tensor, spellings: Sequence[Spelling]) -> Tensor:
    """log P(spelling) over all of these frames, for each spelling."""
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
    first = _place(logp, words, [0] * len(words))
    choices = [placement.choice for placement in first]
    return _place(logp, words, choices) if any(choices) else first


def _place(logp: Tensor, words: Sequence[Sequence[Spelling]], choices: Sequence[int]) -> list[Placement]:
    spans = _align(logp, [spellings[choice] for spellings, choice in zip(words, choices, strict=True)])
    placements = []
    for index, (spellings, span) in enumerate(zip(words, spans, strict=True)):
        start = max([span.start - REACH_FRAMES, 0, *(other.stop for other in spans[:index][-1:])])
        later = (other.start for other in spans[index + 1 :] if other)
        stop = min(span.stop + REACH_FRAMES, next(later, len(logp)))
        scores = likelihoods(logp[start:stop], spellings)
        placements.append(Placement(int(scores.argmax()), span, range(start, stop), tuple(scores.tolist())))
    return placements


def _align(logp: Tensor, words: Sequence[Spelling]) -> list[range]:
    """Each word's frames. Words for which a clip is too short get an empty range at its end."""
    merged, targets = _merge_labels(logp, words)
    labels = [label for target in targets for label in target]
    if not labels:
        return [range(0)] * len(words)
    lacking = len(labels) + sum(a == b for a, b in pairwise(labels)) - len(logp)
    merged = pad(merged, (0, 0, 0, max(lacking, 0)), value=UNHEARD_LOGP)
    path, scores = forced_align(merged[None].contiguous(), torch.tensor([labels]))
    tokens = merge_tokens(path[0], scores[0])
    spans = []
    for first, after in pairwise(accumulate(map(len, words), initial=0)):
        stop = tokens[after - 1].end if after else 0
        spans.append(
            range(min(tokens[first].start if after > first else stop, len(logp)), min(stop, len(logp)))
        )
    return spans


def _merge_labels(logp: Tensor, spellings: Sequence[Spelling]) -> tuple[Tensor, list[list[int]]]:
    """A column for each distinct label, and the spellings in those columns."""
    columns = {frozenset([0]): 0}
    targets = [[columns.setdefault(label, len(columns)) for label in spelling] for spelling in spellings]
    members = torch.zeros(logp.shape[1], len(columns), dtype=torch.float64)
    for label, column in columns.items():
        members[list(label), column] = 1.0
    return (logp.double().exp() @ members).clamp_min(1e-30).log().float(), targets
