"""No front end passes a run with losses beyond the allowance, and each fails an empty reply.

Each front end gives an exit status, which must equal the one worked out here from the run's letters alone.
"""

import json
import tempfile
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from scripted_judges import ScriptedJudges
from scripted_talker import GOOD, SCRIPTED, play

import evalkit
from evalkit.workflows.collect import CollectOptions, collect

pytestmark = pytest.mark.usefixtures("only_our_plugin")

PASSED, FAILED, INCOMPLETE = 0, 1, 3
SUITE = "suite.json"


@dataclass(frozen=True)
class Run:
    cases: tuple[str, ...]
    """A letter for each repeat of each case, as `scripted_talker` reads them."""
    percent: int = 5
    """The allowance."""
    lost: int = 0
    """How many samples a kill cuts from the end, where the front end reads a stored run."""

    @property
    def allowance(self):
        return self.percent / 100

    @property
    def stored(self):
        """Cases take turns, so the last to be sent are the last repeats."""
        sent = [pair for turn in zip(*self.cases, strict=True) for pair in enumerate(turn)]
        return sent[: len(sent) - self.lost]

    @property
    def is_complete(self):
        usable = [case for case, letter in self.stored if letter != "e"]
        planned = sum(map(len, self.cases))
        return 100 * (planned - len(usable)) <= self.percent * planned and len({*usable}) == len(self.cases)

    @property
    def empty_replies(self):
        return sum(letter == "n" for _, letter in self.stored)

    @property
    def status(self):
        """Return the status under a gate that allows no failure."""
        return FAILED if self.empty_replies else PASSED if self.is_complete else INCOMPLETE

    @property
    def flawed_status(self):
        """Return the status under a gate that allows no flaw. It loses empty and unmeasured replies."""
        if any(letter == "p" for _, letter in self.stored):
            return FAILED
        lost = tuple(letters.replace("n", "e").replace("u", "e") for letters in self.cases)
        return PASSED if replace(self, cases=lost).is_complete else INCOMPLETE

    @property
    def uncut(self):
        return replace(self, lost=0)

    def start(self):
        cases = [{"id": f"case{n}", "read": f"London {n}"} for n in range(len(self.cases))]
        Path(SUITE).write_text(json.dumps({"repeats": len(self.cases[0]), "cases": cases}))
        play({case["read"]: letters for case, letters in zip(cases, self.cases, strict=True)})

    def store(self, name="run", talker=SCRIPTED):
        collect(SUITE, CollectOptions(talker, seed=1, progress=False), Path(name))
        samples = Path(name, "samples.jsonl")
        samples.write_text("".join(samples.read_text().splitlines(keepends=True)[: len(self.stored)]))
        return name


@st.composite
def runs(draw, alphabets):
    repeats = draw(st.integers(2, 10))
    letters = st.sampled_from(draw(st.sampled_from(alphabets)))
    one_case = st.lists(letters, min_size=repeats, max_size=repeats).map("".join)
    cases = draw(st.lists(one_case, min_size=1, max_size=3))
    lost = draw(st.integers(0, 1) | st.integers(0, repeats * len(cases) - 1))
    return Run(tuple(cases), draw(st.sampled_from([0, 5, 20, 50])), lost)


def for_random_runs(examples, alphabets=("c", "cccccccce", "cce", "cccccccen"), more=()):
    """Run a test on random runs, and on those at each side of the rule's edges, which chance might miss."""
    edges = [
        Run(("c" * 19 + "e",)),
        Run(("c" * 18 + "ee",)),
        Run(("c" * 20,), lost=1),
        Run(("e" + "c" * 19,), lost=1),
        Run(("cc", "cc", "ee"), percent=50),
        Run(("cnc",), percent=50),
    ]

    def decorate(test):
        for run in (*edges, *more):
            test = example(run=run)(test)
        unchecked = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
        return settings(max_examples=examples, deadline=None, suppress_health_check=unchecked)(
            given(run=runs(alphabets))(test)
        )

    return decorate


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    """Gives a new working folder, since hypothesis shares fixtures between its examples."""
    ScriptedJudges(monkeypatch)
    return lambda: chdir(tempfile.mkdtemp(dir=tmp_path))


def status_of(check):
    """Turn a Python result into an exit status: a pass is a true value, and an error carries its status."""
    try:
        passed, completeness = check()
    except evalkit.EvalkitError as error:
        return error.exit_status
    return PASSED if passed else FAILED if completeness.complete else INCOMPLETE


def agrees(status, run):
    """Python has one falsy value for a failure and for an incomplete run."""
    return status == (INCOMPLETE if not run.is_complete else run.status)


@for_random_runs(15)
def test_run_judge_and_compare(command, fresh, run):
    allowance = f"--max-errors={run.allowance}"
    with fresh():
        run.start()
        assert (
            command("run", SUITE, "--endpoint", SCRIPTED, "--max-wrong=0", allowance)[0] == run.uncut.status
        )
        run.start()
        status, out, _ = command("judge", run.store(), "--max-wrong=0", allowance, "--json")
        summary = json.loads(out)
        assert (status, summary["wrong"]["failures"]) == (run.status, run.empty_replies)
        assert summary["gates"][0]["passed"] is (status == PASSED)
        assert ("is incomplete" in command("judge", "run", allowance)[1]) is not run.is_complete
        assert ("is incomplete" in command("compare", "run", "1/9", allowance)[1]) is not run.is_complete


@for_random_runs(15)
def test_parity_and_determinism(command, fresh, run):
    gate = ("--require", f"--max-errors={run.allowance}")
    with fresh():
        run.start()
        live = command("parity", SUITE, "--endpoint", GOOD, "--endpoint", SCRIPTED, *gate)
        assert live[0] == run.uncut.status
        run.start()
        assert command("parity", run.store("a", GOOD), run.store("b"), *gate)[0] == run.status
        run.start()
        probe = (
            "determinism",
            SUITE,
            "--endpoint",
            SCRIPTED,
            f"--repeats={len(run.cases[0])}",
            "--processes=0",
        )
        assert command(*probe, *gate)[0] == run.uncut.status
        # Two runs in which no request came twice leave the cause open, so the best of these is a 1.
        assert command("determinism", "a", "b", *gate)[0] == (run.status or FAILED)


@for_random_runs(15)
def test_python(fresh, run):
    allowance = {"max_errors": run.allowance}

    def gated(report):
        return report.summary.gates_passed, report.summary.completeness

    def parity():
        found = evalkit.parity("a", "b", **allowance)
        return found.passed, found.completeness

    def determinism():
        found = evalkit.determinism("a", "b", **allowance)
        return found.repeatable, found.completeness

    with fresh():
        run.start()
        live = evalkit.run(SUITE, SCRIPTED, max_wrong=0, progress=False, **allowance)
        assert agrees(status_of(lambda: gated(live)), run.uncut)
        run.start()
        run.store("a", GOOD)
        assert agrees(status_of(lambda: gated(evalkit.judge(run.store("b"), max_wrong=0, **allowance))), run)
        assert agrees(status_of(lambda: gated(evalkit.load("b", max_garbled=0, **allowance))), run)
        assert evalkit.compare("b", "1/9", **allowance).arms[0].completeness.complete is run.is_complete
        assert agrees(status_of(parity), run)
        assert agrees(status_of(determinism), run)


@for_random_runs(6)
def test_nightly(command, fresh, run):
    config = {"suite": SUITE, "endpoint": SCRIPTED, "samples": sum(map(len, run.cases)), "min_samples": 1}
    with fresh():
        Path("n.yaml").write_text(json.dumps(config | {"max_wrong": 0, "max_errors": run.allowance}))
        run.start()
        assert command("nightly", "n.yaml", "--history=live")[0] == run.uncut.status
        run.start()
        assert command("nightly", "n.yaml", run.store(), "--history=stored")[0] == run.status


@for_random_runs(6)
def test_pytest(pytester, fresh, run):
    letters = run.cases[0]
    with fresh():
        run.start()
        a, b = (str(Path(folder).resolve()) for folder in (run.store("a", GOOD), run.store("b")))
        Path("test_it.py").write_text(
            f"def test_rate(speech): speech.assert_rate('London 0', gate='{len(letters)}/{len(letters)}')\n"
            f"def test_parity(speech): speech.assert_parity({b!r}, endpoint={a!r})\n"
            f"def test_restart(speech): speech.assert_deterministic({a!r}, after={b!r})\n"
        )
        run.start()
        options = (f"--speech-endpoint={SCRIPTED}", f"--speech-max-errors={run.allowance}", "--tb=no")
        ran = pytester.inline_run(Path("test_it.py").resolve(), "-pno:unraisableexception", *options)
    reports = [report for report in ran.getreports("pytest_runtest_logreport") if report.when == "call"]
    rate, parity, restart = (
        INCOMPLETE if r.speech_error else PASSED if r.passed else FAILED for r in reports
    )
    # Two runs in which no request came twice leave the cause open, so the best of these is an error.
    assert (parity, restart) == (run.status, run.status or INCOMPLETE)
    counts = dict(reports[0].user_properties)
    errors, trials = counts["speech_errors"], counts["speech_trials"]
    if rate == PASSED:  # The gate sends another request for each error.
        assert "n" not in letters
        assert trials == len(letters)
        assert 100 * errors <= run.percent * (trials + errors)
    assert rate == PASSED or {*letters} != {"c"}
    assert rate == FAILED or not letters.startswith(("n", "cn"))


@for_random_runs(
    8,
    ("c", "ccccccccu", "ccu", "cccccccenu", "ccccccccup"),
    [Run(("c" * 19 + "u",)), Run(("c" * 18 + "eu",)), Run(("uuu",), percent=50), Run(("puuu",))],
)
def test_the_flawed_gate(command, pytester, monkeypatch, fresh, run):
    ScriptedJudges(monkeypatch, measuring=True)
    # These clips are too short for most checks, which is a reason of its own not to pass.
    for module in ("stats.gates.limits", "workflows.gated"):
        monkeypatch.setattr(f"evalkit.{module}.most_checks_missing", lambda *_, **__: None)
    letters, limits = run.cases[0], {"max_flawed": 0, "max_errors": run.allowance}
    flags = ("--max-flawed=0", f"--max-errors={run.allowance}")
    config = {"suite": SUITE, "endpoint": SCRIPTED, "samples": sum(map(len, run.cases)), "min_samples": 1}
    with fresh():
        run.start()
        assert command("run", SUITE, "--endpoint", SCRIPTED, *flags)[0] == run.uncut.flawed_status
        run.start()
        assert command("judge", run.store(), *flags)[0] == run.flawed_status
        assert evalkit.load("run", **limits).summary.gates_passed is (run.flawed_status == PASSED)
        if not run.empty_replies:  # A night has a limit on those too.
            Path("n.yaml").write_text(json.dumps(config | limits))
            assert command("nightly", "n.yaml", "run")[0] == run.flawed_status
        gate = f"gate='{len(letters)}/{len(letters)}', on='flawed'"
        Path("test_it.py").write_text(f"def test_it(speech): speech.assert_rate('London 0', {gate})")
        run.start()
        options = (f"--speech-endpoint={SCRIPTED}", f"--speech-max-errors={run.allowance}", "--tb=no")
        ran = pytester.inline_run(Path("test_it.py").resolve(), "-pno:unraisableexception", *options)
    (report,) = (report for report in ran.getreports("pytest_runtest_logreport") if report.when == "call")
    counts = dict(report.user_properties)
    if report.passed:
        sent = counts["speech_trials"] + counts["speech_errors"]
        assert "p" not in letters
        assert counts["speech_flawed_trials"] == len(letters)
        assert 100 * (sent - len(letters)) <= run.percent * sent
    assert report.passed or {*letters} != {"c"}
    assert not letters.startswith("p") or (report.failed and not report.speech_error)
