from judged_runs import results, run_of

from evalkit.stats.best_setting import best_setting
from evalkit.workflows.compare import compare_sides


def best(**sides):
    return best_setting(compare_sides(sides))


def test_the_lowest_rate_leads_and_its_rivals_are_named():
    found = best(hot=(40, 100), cool=(5, 100), mild=(9, 100))
    assert (found.name, found.better_than, found.not_told_from) == ("cool", ("hot",), ("mild",))
    assert not found.told_apart and found.samples_needed > 100
    assert best(hot=(40, 100), cool=(5, 100), warm=(25, 100)).told_apart


def test_no_number_of_samples_separates_equal_rates():
    assert best(a=(5, 100), b=(5, 100), c=(8, 100)).samples_needed is None


def test_a_setting_cannot_win_by_errors_or_by_repeating_one_clip():
    unfit = {"greedy": run_of(results("c" * 30, audio_sha256="same")), "dying": run_of(results("ce" * 15))}
    found = best(**unfit, cool=run_of(results("w" + "c" * 29)), hot=run_of(results("w" * 20 + "c" * 10)))
    assert (found.name, found.better_than, found.unranked) == ("cool", ("hot",), ("greedy", "dying"))
    assert not found.told_apart
    assert best(**unfit, cool=run_of(results("c" * 30))) is None
