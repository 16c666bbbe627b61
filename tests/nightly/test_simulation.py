"""The simulation behind the manual's figures: it decides as the job does, and the promises hold."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from nights import Nights, clips

from evalkit.gates import Status, conclude
from evalkit.nightly.past import pin_baseline

simulation = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/nightly_simulation.py"))
equal, unequal = simulation.equal, simulation.unequal


@pytest.mark.parametrize(
    ("rates", "repeats", "years"),
    [(equal(1, 0.27), 2, 4), (equal(1, 0.4), 24, 4), (unequal(40, 0.13), 5, 2), (unequal(100, 0.13), 2, 1)],
)
def test_a_steady_talker_has_under_one_red_night_a_year(rates, repeats, years):
    rng = np.random.default_rng(0)
    found = [simulation.steady_year(rates, repeats, pinned, rng) for pinned in simulation.BASELINES * years]
    assert sum(year[Status.FAILED] for year in found) < len(found)


@pytest.mark.parametrize(("pinned", "quiet"), [(0, 0), (1, 0), (7, 0), (1, 60)])
@pytest.mark.parametrize(
    ("rates", "repeats"), [(equal(1, 0.13), 2), (unequal(40, 0.13), 5), (equal(100, 0.02), 2)]
)
def test_a_dead_case_is_found_within_four_nights(rates, repeats, pinned, quiet):
    rng = np.random.default_rng(0)
    assert max(simulation.death_found(rates, repeats, pinned, quiet, rng) for _ in range(10)) <= 4


@pytest.mark.parametrize("pinned", [0, 2])
@pytest.mark.parametrize(("before", "after"), [([0.4], [1]), ([0.05, 0.1, 0.5], [1, 0.1, 0.5])])
def test_the_whole_job_gives_the_simulations_statuses(tmp_path, before, after, pinned):
    nights = Nights(tmp_path, samples=3 * len(before))
    job = simulation.Job(np.array(before), 3, pinned, np.random.default_rng(1))

    def judged(night):
        report = nights.add(*(clips(wrong, trials=3, case=case) for case, (wrong, _) in night.counts.items()))
        return conclude(report.gates).status

    for night in job.earlier:
        judged(night)
    if pinned:
        pin_baseline(nights.history, {}, [], pinned)
    simulated = [job.night(np.array(rates)) for rates in [before] * 7 + [after] * 5]
    assert [judged(night) for night in job.earlier[pinned:]] == simulated
    assert {Status.PASSED, Status.FAILED} <= set(simulated)
