"""Split a run's rates, or a comparison, by a label of the samples, and correct for the number of slices."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalkit.records import Rate, Result
from evalkit.stats.compare import Comparison, arm_of_trials, compare_arms
from evalkit.stats.difference import ALPHA, holm, total, unpaired
from evalkit.stats.trials import RATES, Tally, by_rate, select_trials, tally

Labels = Mapping[str, str]
"""The slice of each sample, by its id."""


@dataclass(frozen=True)
class Slice:
    """The rates of the samples that share a label. These field names are keys of `--json`.

    Like the test, the intervals are for more samples of these very cases.
    """

    samples: int
    wrong: Tally
    garbled: Tally
    flawed: Tally
    p_value: float | None = None
    """From Fisher's test against all other slices together. None if there is nothing to test."""
    adjusted_p_value: float | None = None
    worse: bool = False
    """Whether it fails more often than the rest, after the correction."""


def slice_rates(results: Sequence[Result], labels: Labels, on: Rate) -> dict[str, Slice]:
    """Give each slice's rates, worst first, and test it against the rest on the rate `on`."""
    slices, counts = {}, {}
    for label, members in _grouped(results, labels).items():
        trials = select_trials(members)
        rows = [arm_of_trials(label, trials, by_rate(rate)).row for rate in RATES]
        wrong, garbled, flawed = (
            Tally(row.failures, row.trials, row.rate, row.low, row.high) for row in rows
        )
        slices[label] = Slice(len(members), wrong, garbled, flawed)
        # Clips that are all the same are one draw, however many there are.
        varied = tuple(one for one in trials.results if one.sample.case not in trials.identical_cases)
        if (count := tally(replace(trials, results=varied), by_rate(on))).trials:
            counts[label] = count.failures, count.trials
    if len(counts) > 1:
        failures, size = total(counts.values())
        gaps = {label: unpaired((failures - own[0], size - own[1]), own) for label, own in counts.items()}
        p_values = [gap.p_value for gap in gaps.values()]
        adjusted = holm(p_values) if len(gaps) > 2 else p_values  # Two slices make only one test.
        for (label, gap), p_value in zip(gaps.items(), adjusted, strict=True):
            is_worse = p_value < ALPHA and gap.difference > 0
            slices[label] = replace(
                slices[label], p_value=gap.p_value, adjusted_p_value=p_value, worse=is_worse
            )
    return dict(
        sorted(slices.items(), key=lambda item: (not item[1].worse, -(getattr(item[1], on).rate or 0)))
    )


def compare_slices(
    runs: Mapping[str, Sequence[Result]], labels: Mapping[str, Labels], on: Rate
) -> dict[str, Comparison]:
    """Compare the runs within each slice, clearest difference first.

    The p-values are corrected over all slices and pairs together.
    """
    grouped = {name: _grouped(results, labels[name]) for name, results in runs.items()}
    comparisons = {}
    for label in dict.fromkeys(label for slices in grouped.values() for label in slices):
        trials = {name: select_trials(slices.get(label, ())) for name, slices in grouped.items()}
        comparisons[label] = compare_arms([arm_of_trials(*side, by_rate(on)) for side in trials.items()], on)
    adjusted = iter(holm([pair.p_value for one in comparisons.values() for pair in one.pairs]))
    for label, comparison in comparisons.items():
        pairs = tuple(replace(pair, adjusted_p_value=next(adjusted), cases=()) for pair in comparison.pairs)
        lowest = min((pair.adjusted_p_value for pair in pairs), default=None)
        comparisons[label] = replace(comparison, pairs=pairs, p_value=lowest)

    def clarity(item: tuple[str, Comparison]) -> float:
        return min((pair.p_value for pair in item[1].pairs), default=2)

    return dict(sorted(comparisons.items(), key=clarity))


def _grouped(results: Sequence[Result], labels: Labels) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[labels[result.sample.id]].append(result)
    return groups
