from collections import Counter

import pytest
from build_jobs import job
from scripted_talker import good

from evalkit.errors import EndpointError, InputError
from evalkit.gates import Status
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.builds.build_list import Build
from evalkit.workflows.builds.until_no_worse import compare_builds
from evalkit.workflows.planned import check_collected


def asked(path):
    return [(sample.id, sample.seed) for sample in RunFolder.open(path).samples()]


@pytest.mark.parametrize(
    ("rate_b", "status"), [(0.1, Status.PASSED), (0.0, Status.PASSED), (0.8, Status.FAILED)]
)
def test_it_stops_early_on_pairs_with_shared_seeds(talkers, tmp_path, rate_b, status):
    result = compare_builds(job(talkers.builds(0.1, rate_b), tmp_path), 0.2)
    assert (result.gate.status, bool(result)) == (status, status is Status.PASSED)
    assert result.requests == talkers.calls.total() < result.budget / 5
    assert asked(tmp_path / "v0") == asked(tmp_path / "v1")
    assert result.comparison.pairs[0].paired == result.requests / 2


@pytest.mark.parametrize("budget", [2, 11])
def test_a_spent_budget_is_undecided_and_a_larger_one_goes_on(talkers, tmp_path, budget):
    builds = talkers.builds(0, 0)
    short = compare_builds(job(builds, tmp_path, budget=budget), 0.2)
    assert short.gate.status is Status.UNDECIDED
    assert talkers.calls.total() <= budget < 2 * short.gate.samples_needed
    enough = compare_builds(job(builds, tmp_path, budget=2 * short.gate.samples_needed), 0.2)
    assert enough.passed and enough.requests == talkers.calls.total()


def test_an_interrupted_comparison_resumes_with_its_own_seed(talkers, tmp_path):
    builds, talkers.interrupt_at = talkers.builds(0.1, 0.1), 14
    with pytest.raises(KeyboardInterrupt):
        compare_builds(job(builds, tmp_path / "cut", collecting={"seed": None}), 0.2)
    talkers.interrupt_at = None
    resumed = compare_builds(job(builds, tmp_path / "cut", collecting={"seed": None}), 0.2)
    assert talkers.calls.total() == resumed.requests
    assert check_collected(RunFolder.open(tmp_path / "cut/v1"), 0).complete
    whole = compare_builds(job(builds, tmp_path / "whole", collecting={"seed": resumed.seed}), 0.2)
    assert (whole.gate, asked(tmp_path / "whole/v1")) == (resumed.gate, asked(tmp_path / "cut/v1"))


@pytest.mark.parametrize("change", [{"suite": "one-word"}, {"collecting": {"seed": 2}}])
def test_a_finished_folder_does_not_answer_for_other_settings(talkers, tmp_path, change):
    builds = talkers.builds(0, 0)
    assert compare_builds(job(builds, tmp_path), 0.3)
    with pytest.raises(InputError):
        compare_builds(job(builds, tmp_path, **change), 0.3)


def test_old_audio_does_not_pass_todays_build(talkers, tmp_path, monkeypatch):
    builds = talkers.builds(0, 0)
    assert compare_builds(job(builds, tmp_path), 0.3)
    monkeypatch.setattr("evalkit.workflows.collect.collected_run.FRESH_HOURS", -1)
    assert compare_builds(job(builds, tmp_path), 0.3).gate.status is Status.UNDECIDED


def test_cases_are_asked_equally_often_in_an_order_that_the_seed_decides(talkers, tmp_path):
    suite = tmp_path / "suite.yaml"
    suite.write_text("cases:\n" + "".join(f"  - {{id: c{n}, read: London}}\n" for n in range(7)))
    orders = []
    for seed in (1, 2):
        compare_builds(job(talkers.builds(0, 0), tmp_path / str(seed), suite, collecting={"seed": seed}), 0.2)
        orders.append([sample.case for sample in RunFolder.open(tmp_path / f"{seed}/v0").samples()])
    counts = Counter(orders[0])
    assert len(counts) == 7 and max(counts.values()) - min(counts.values()) <= 1
    assert orders[0] != orders[1]


def test_a_conversation_is_asked_whole_and_counts_once(talkers, tmp_path, scripted):
    suite = tmp_path / "suite.yaml"
    suite.write_text("cases:\n  - {id: chat, turns: [One, Two, Three]}\n")
    builds = [Build(name, f"{scripted.url}?build={name}") for name in "ab"]
    result = compare_builds(job(builds, tmp_path / "out", suite, budget=20), 0.5)
    assert len(scripted.bodies) == result.requests == 18
    assert result.gate.status is Status.UNDECIDED  # Nine pairs of single requests would have passed.


@pytest.mark.parametrize("errors", [0.4, 1])
def test_a_build_with_many_errors_does_not_pass(talkers, tmp_path, errors):
    result = compare_builds(job([talkers.build("a"), talkers.build("b", errors=errors)], tmp_path), 0.2)
    assert result.gate.status is Status.UNDECIDED and result.requests < result.budget / 2


def test_a_build_that_ignores_seeds_or_never_speaks_does_not_pass(talkers, tmp_path):
    frozen = [talkers.build("a"), Build("b", lambda text, seed: good(text, 0))]
    for name, builds in {"frozen": frozen, "mute": talkers.builds(1, 1)}.items():
        assert compare_builds(job(builds, tmp_path / name), 0.3).gate.status is Status.UNDECIDED


def test_a_build_that_clearly_says_something_else_fails(talkers, tmp_path):
    def other_answer(text, seed):
        audio, rate = good(text, seed)
        return {"audio": audio, "sampling_rate": rate, "text": "Paris"}

    result = compare_builds(job([talkers.build("a"), Build("b", other_answer)], tmp_path), 0.2)
    assert [gate.status for gate in result.gates] == [Status.PASSED, Status.FAILED]


def test_a_dead_endpoint_is_found_before_anything_is_sent(talkers, tmp_path, scripted, dead_url):
    with pytest.raises(EndpointError):
        compare_builds(job([Build("a", scripted.url), Build("b", dead_url)], tmp_path), 0.2)
    assert scripted.bodies == []


@pytest.mark.parametrize(
    ("sides", "limit", "budget"), [(3, 0.1, None), (2, 5, None), (2, 0, None), (2, 0.1, 1)]
)
def test_bad_arguments_leave_no_folder(talkers, tmp_path, sides, limit, budget):
    with pytest.raises(InputError):
        compare_builds(job(talkers.builds(*[0] * sides), tmp_path / "out", budget=budget), limit)
    assert not (tmp_path / "out").exists()
