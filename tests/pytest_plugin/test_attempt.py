"""The JUnit properties of a gate on words, which tests/released cannot reach without a model."""

from judged_runs import results, run_of

from evalkit.pytest_plugin.attempt import Attempt


def test_a_gate_has_the_junit_properties_that_the_manual_shows():
    run, attempt = run_of(results("ccdw")), Attempt("test_one_word", 1, None)
    for name in ("first", "second"):
        attempt.note(name, "passed", run.results, run.panel, (), on="wrong", endpoint="URL", seed="1")
    properties = dict(attempt.take()[1])
    rates = {rate + end for rate in ("wrong", "garbled", "flawed") for end in ("", "_rate", "_low", "_high")}
    assert {"outcome", "trials", "errors", "panel", "attempt", "on", "endpoint", "seed", *rates} <= set(
        properties
    )
    assert (properties["wrong"], properties["garbled_rate"], properties["2_trials"]) == (1, 0.5, 4)
