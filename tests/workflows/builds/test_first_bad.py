import pytest
from build_jobs import job

from evalkit.errors import InputError
from evalkit.gates import conclude
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.builds.build_list import Build, builds_at, list_builds, require_builds
from evalkit.workflows.builds.first_bad import bisect


def status(result):
    return conclude(result.gates).exit_status


@pytest.mark.parametrize("first_bad", [1, 4, 7])
def test_it_names_the_build_at_which_a_noisy_fault_began(talkers, tmp_path, first_bad):
    result = bisect(job(talkers.builds(*[0.1] * first_bad, *[0.8] * (8 - first_bad)), tmp_path))
    assert (result.first_bad, result.likeliest, status(result)) == (f"v{first_bad}", (f"v{first_bad}",), 0)
    assert result.probability >= 0.95 and result.before.rate < 0.3 < result.after.rate
    assert result.samples == talkers.calls.total() == sum(row.trials for row in result.builds) < 150
    seeds = [sample.seed for row in result.builds if row.run for sample in RunFolder.open(row.run).samples()]
    assert len(set(seeds)) == result.samples


@pytest.mark.parametrize("rates", [(0, 0, 0, 0), (0.8, 0.8, 0, 0), (0, 1, 1, 0)])
def test_nothing_is_named_unless_the_newest_build_is_worse_than_the_oldest(talkers, tmp_path, rates):
    result = bisect(job(talkers.builds(*rates), tmp_path, collecting={"concurrency": 16}))
    assert (result.first_bad, status(result)) == (None, 3)
    assert result.no_rise >= 0.95 and result.samples < result.budget / 4


def test_a_spent_budget_gives_a_range_and_a_larger_one_goes_on(talkers, tmp_path):
    builds = talkers.builds(*[0] * 5, *[1] * 11)
    short = bisect(job(builds, tmp_path, budget=35))
    assert (short.first_bad, status(short), short.samples) == (None, 3, 35)
    assert "v5" in short.likeliest and 1 < len(short.likeliest) < 15
    whole = bisect(job(builds, tmp_path))
    assert (whole.first_bad, whole.samples) == ("v5", talkers.calls.total())


def test_an_interrupted_search_ends_as_an_uninterrupted_one(talkers, tmp_path):
    builds, talkers.interrupt_at = talkers.builds(0.1, 0.1, 0.1, 0.8, 0.8, 0.8), 38
    with pytest.raises(KeyboardInterrupt):
        bisect(job(builds, tmp_path / "cut"))
    talkers.interrupt_at = None
    resumed = bisect(job(builds, tmp_path / "cut"))
    assert resumed.samples == talkers.calls.total()
    whole = bisect(job(builds, tmp_path / "whole"))
    assert (resumed.first_bad, resumed.probability) == (whole.first_bad, whole.probability)


@pytest.mark.parametrize(
    ("broken", "first_bad", "likeliest"),
    [(0, "v3", ("v3",)), (5, "v3", ("v3",)), (2, None, ("v2", "v3")), (3, None, ("v3", "v4"))],
)
def test_a_build_that_cannot_be_measured_is_skipped_and_may_still_be_the_first_bad(
    talkers, tmp_path, dead_url, broken, first_bad, likeliest
):
    builds = talkers.builds(0, 0, 0, 1, 1, 1)
    name = builds[broken].name
    builds[broken] = Build(name, dead_url) if broken % 2 else talkers.build(name, errors=1)
    result = bisect(job(builds, tmp_path))
    assert (result.first_bad, result.likeliest) == (first_bad, likeliest)
    assert [row.build for row in result.builds if row.skipped] == [name]
    assert result.samples == talkers.calls.total() < 100


def test_a_repaired_build_is_tried_again_on_resuming(talkers, tmp_path):
    builds = talkers.builds(0, 0, 1)
    assert bisect(job([builds[0], talkers.build("v1", errors=1), builds[2]], tmp_path)).first_bad is None
    assert bisect(job(builds, tmp_path)).first_bad == "v2"


def test_no_build_answers(talkers, tmp_path, dead_url):
    result = bisect(job(builds_at(f"{dead_url}/{{build}}", ["a", "b", "c"]), tmp_path))
    assert (result.first_bad, result.likeliest, result.samples, status(result)) == (None, (), 0, 3)


def test_too_many_errors_keep_a_build_from_being_named(talkers, tmp_path):
    result = bisect(job([talkers.build("a"), talkers.build("b", 0.4, errors=0.3)], tmp_path))
    assert (result.first_bad, result.likeliest, status(result)) == (None, ("b",), 3)


def test_a_name_changes_neither_the_url_nor_where_files_go(talkers, tmp_path, scripted):
    names = ["../up", "a@b#c?d e"]
    builds = builds_at(f"{scripted.url}?build={{build}}", names)
    assert [build.endpoint.partition("=")[2] for build in builds] == ["..%2Fup", "a%40b%23c%3Fd%20e"]
    result = bisect(job(builds, tmp_path / "out", budget=20))
    assert [(row.build, RunFolder.exists(row.run)) for row in result.builds] == [
        (name, True) for name in names
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("endpoint", "names", "start"),
    [
        ("localhost:1/{build}", ["a"], None),
        ("localhost:1/{build}", ["a", "b", "a"], None),
        ("localhost:1/{build}", ["a", ".."], None),
        ("localhost:1/{build}", ["a", "b\nc"], None),
        ("localhost:1", ["a", "b"], None),
        ("localhost:1", ["a", "b"], " "),
        ("python:talkers:{build}", ["a", "b"], "true"),
    ],
)
def test_builds_that_cannot_be_searched_are_refused(endpoint, names, start):
    with pytest.raises(InputError):
        require_builds(list_builds(names, endpoint, start), start)
