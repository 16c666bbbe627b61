"""Fit the verdict model, and print its errors on the clips that each of its networks was not fitted on.

    python tools/verdict/fit_verdict.py WORK

WORK holds the `verdict` part, as benchmarks/labelled_runs.py judges it with `small` and with `turbo`. One
model is fitted to the readings of both, so that it holds for a larger Whisper. It is also fitted to copies of
the readings that lack a listener, as in a language with no pronunciations.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

import numpy as np
import torch
from labelled_evidence import Example, examples_in
from labelled_runs import REAL_TTS, runs_in
from safetensors.torch import save_file
from speech_parts import FORMS, VERDICT
from torch import Tensor

from evalkit.verdicts.features import (
    COLUMNS,
    PHONE_COLUMNS,
    WHISPER_COLUMNS,
    WIDTH,
    WORDS,
    model_input,
    without,
)
from evalkit.verdicts.network import (
    FEWEST_WORDS_FOR_LANGUAGE,
    KINDS,
    LANGUAGE_COLUMN,
    LAYERS,
    WEIGHTS_FILE,
    forward,
    prior_log_odds,
)

NETWORKS = 5
"""Each leaves out another fifth of the recordings."""
WIDTHS = (WIDTH, 64, 32, len(KINDS))
EPOCHS, BATCH_CLIPS = 20, 128
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.15
SHARES = {
    "real talkers": (0.9, 0.2),
    "synthetic sentences": (0.8, 0.27),
    "read sentences": (0.4, 0.2),
    "learners": (0.02, 0.4),
    "recorded words": (0.32, 0.18),
    "synthetic words": (0.25, 0.1),
    "spoken forms": (0.25, 0.1),
}
"""What the good clips of each group count for, and what its garbled ones count for."""
BORDERLINE_WEIGHTS = {
    **{"near word": 0.3, "lost-short": 0.3},
    **{"filler": 0.5, "underruns": 0.3, "echo": 0.3, "second-reply": 0.1},
}
"""These faults are near to what good speech does, and these good clips are near to faults."""
CLIPPED_WORD_WEIGHT = 0.09
"""Many of the good one-word recordings are a little clipped themselves."""
OTHER_WORD_WEIGHT = 2.2
"""A recording of another word would otherwise be outweighed by the splices that are made from each."""
UNCLEAR_WORD_WEIGHT = 3.0
"""A badly articulated long word, said alone, is the fault that evalkit is used for most."""
GOOD_WEIGHT_OUTSIDE_ENGLISH = 1.8
"""Few real talkers speak the other languages here, so new ones will bring variants that the fit never saw."""
ELSEWHERE_SHARE = 0.3
"""So much of the weight of good speech comes from the rest of the clips that have a fault."""
WRONG_LABELS = {"read sentences": 0.04, "learners": 0.05, "recorded words": 0.02, "spoken forms": 0.02}
WRONG_LABELS_ELSEWHERE = 0.01
"""The share of labels that is taken to be wrong: a reader slips, or a splice misses its word."""
KIND_WEIGHT = 0.25
ONE_LISTENER_SHARE = 0.12
IMPOSSIBLE = -40.0


def group_of(example: Example) -> str:
    source, is_word = example.sample.extra["set"], len(example.table) <= 5
    if source in ("kokoro", "piper"):
        return "synthetic words" if is_word else "synthetic sentences"
    if source == FORMS:
        return "spoken forms"
    if source in ("rhymes", "commands"):
        return "recorded words"
    return "real talkers" if source in REAL_TTS else "learners" if source == "learners" else "read sentences"


def weight_in_group(example: Example) -> float:
    if example.fault == "clipped" and group_of(example).endswith("words"):
        return CLIPPED_WORD_WEIGHT
    if example.fault == "wrong":
        return OTHER_WORD_WEIGHT
    if example.fault == "unclear" and group_of(example).endswith("words") and len(example.sample.text) > 5:
        return UNCLEAR_WORD_WEIGHT
    is_good_elsewhere = not example.is_garbled and example.sample.language != "en"
    return BORDERLINE_WEIGHTS.get(example.fault, 1.0) * (
        GOOD_WEIGHT_OUTSIDE_ENGLISH if is_good_elsewhere else 1.0
    )


class Batch:
    """The places of several clips in one table, with each place's clip."""

    def __init__(self, examples: Sequence[Example], weights: dict[tuple[str, bool], float]) -> None:
        def stacked(arrays: list[np.ndarray]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays))

        self.inputs = stacked([model_input(one.table) for one in examples]).half()
        self.prior = stacked([prior_log_odds(one.table) for one in examples]).float()
        self.clip = stacked([np.full(len(one.table), index) for index, one in enumerate(examples)])
        self.target = stacked([one.target for one in examples])
        self.near = stacked([one.near for one in examples])[:, None]
        self.is_foreign = torch.tensor([one.fault == "other language" for one in examples])
        self.is_garbled = torch.tensor([one.is_garbled for one in examples])
        self.noise = torch.tensor(
            [WRONG_LABELS.get(group_of(one), WRONG_LABELS_ELSEWHERE) for one in examples]
        )
        self.weight = torch.tensor(
            [weights[group_of(one), one.is_garbled] * weight_in_group(one) for one in examples]
        )
        self.is_left_out = (
            torch.tensor([one.fold(NETWORKS) for one in examples]) == torch.arange(NETWORKS)[:, None]
        )

    def log_odds(self, network: dict[str, Tensor]) -> Tensor:
        return forward(network, self.inputs.float()) + self.prior

    def total(self, log_odds: Tensor, mask: Tensor | bool = True) -> Tensor:
        """Return each network's log-odds for each clip, summed over the places and kinds in the mask."""
        odds = (log_odds.clamp(IMPOSSIBLE, -IMPOSSIBLE).exp() * mask).sum(2)
        return (odds.new_zeros(NETWORKS, len(self.weight)).index_add(1, self.clip, odds) + 1e-15).log()

    def loss(self, network: dict[str, Tensor]) -> Tensor:
        def surprise(log_odds: Tensor) -> Tensor:
            return -(self.noise + (1 - 2 * self.noise) * log_odds.sigmoid()).log()

        log_odds = self.log_odds(network)
        near, elsewhere, target = (
            self.total(log_odds, mask) for mask in (self.near, ~self.near, self.target)
        )
        wrong_kind = -(self.noise + (target - near).exp()).log()
        of_garbled = surprise(near) + KIND_WEIGHT * wrong_kind + ELSEWHERE_SHARE * surprise(-elsewhere)
        of_good = (1 - ELSEWHERE_SHARE) * surprise(-elsewhere)
        language = self.total(log_odds, torch.arange(len(KINDS)) == LANGUAGE_COLUMN)
        of_garbled = torch.where(self.is_foreign, surprise(language), of_garbled + surprise(-language))
        return (torch.where(self.is_garbled, of_garbled, of_good) * self.weight * ~self.is_left_out).mean()


def batches_of(examples: Sequence[Example]) -> list[Batch]:
    counts = Counter((group_of(one), one.is_garbled) for one in examples)
    weights = {key: SHARES[key[0]][key[1]] * len(examples) / count for key, count in counts.items()}
    return [
        Batch(examples[start : start + BATCH_CLIPS], weights)
        for start in range(0, len(examples), BATCH_CLIPS)
    ]


def translated(examples: Sequence[Example], chance: Random) -> Iterator[Example]:
    """Imitate a Whisper that translates foreign speech into a text that has no pronunciations."""
    columns = [COLUMNS.index(name) for name in ("forced_foreign", "ci_foreign")]
    good = [
        one for one in examples if not one.is_garbled and len(one.table) // 2 >= FEWEST_WORDS_FOR_LANGUAGE
    ]
    for foreign in examples:
        if foreign.fault == "other language":
            table = without(chance.choice(good).table, PHONE_COLUMNS)
            table[WORDS, columns] = foreign.table[1, columns]
            anywhere = np.ones((len(table), len(KINDS)), dtype=bool)
            yield replace(foreign, table=table, target=anywhere, near=anywhere[:, 0])


def fit(examples: Sequence[Example]) -> dict[str, Tensor]:
    torch.manual_seed(0)
    chance = Random(0)
    with_one_listener = [
        replace(one, table=without(one.table, columns))
        for columns in (PHONE_COLUMNS, WHISPER_COLUMNS)
        for one in chance.sample(examples, round(ONE_LISTENER_SHARE * len(examples)))
    ]
    every = [*examples, *with_one_listener, *translated(examples, chance)]
    batches, network = batches_of(chance.sample(every, len(every))), {}
    for layer, inputs, outputs in zip(LAYERS, WIDTHS, WIDTHS[1:], strict=False):
        network[layer] = (torch.randn(NETWORKS, inputs, outputs) * 0.5 / inputs**0.5).requires_grad_()
        network[f"{layer}_bias"] = torch.full(
            (NETWORKS, 1, outputs), -2.0 * (layer == "output"), requires_grad=True
        )
    matrices, biases = ([network[name + end] for name in LAYERS] for end in ("", "_bias"))
    optimiser = torch.optim.AdamW(
        [{"params": matrices}, {"params": biases, "weight_decay": 0}], weight_decay=WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, EPOCHS * len(batches), pct_start=0.1
    )
    for _ in range(EPOCHS):
        for batch in chance.sample(batches, len(batches)):
            optimiser.zero_grad()
            batch.loss(network).backward()
            optimiser.step()
            schedule.step()
    return {name: values.detach() for name, values in network.items()}


def left_out_log_odds(examples: Sequence[Example], network: dict[str, Tensor]) -> list[float]:
    """Return each clip's log-odds from the network that was not fitted on it."""
    totals = (
        (batch.total(batch.log_odds(network)) * batch.is_left_out).sum(0) for batch in batches_of(examples)
    )
    return torch.cat(list(totals)).tolist()


def print_errors(examples: Sequence[Example], log_odds: Sequence[float]) -> None:
    failed: dict[tuple[str, ...], dict[bool, list[bool]]] = defaultdict(lambda: {False: [], True: []})
    for example, value in zip(examples, log_odds, strict=True):
        language = example.sample.language if example.sample.language in ("en", "zh") else "others"
        failed[example.panel, group_of(example), language][example.is_garbled].append(value > 0)
    for key, outcomes in sorted(failed.items()):
        good, garbled = (f"{sum(outcomes[side])} of {len(outcomes[side])}" for side in (False, True))
        print(f"{', '.join(key)}: {good} good clips failed, {garbled} garbled ones caught")


def main(work: Path) -> None:
    examples = examples_in(runs_in(work, VERDICT))
    network = fit(examples)
    save_file({name: values.half() for name, values in network.items()}, WEIGHTS_FILE)
    print_errors(examples, left_out_log_odds(examples, network))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
