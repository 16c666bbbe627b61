"""No gate passes a talker whose output is replaced by a wrong text, noise, silence, nothing, or a small part.

Every way to gate is tried with the real panel, on a real voice behind a real server. Each must first pass
the honest talker. A new command, function or assertion fails the last test until it is listed here.
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sabotaged_server import KINDS, OTHER_SENTENCES, SENTENCE, Sabotage, SabotagedServer
from scripted_server import wav

import evalkit
from evalkit.cli import COMMANDS
from evalkit.pytest_plugin import Speech

REPEATS = 4
SUITE = "bridge.speech.yaml"
ASKING = ("--seed=1", "--retries=0")
SMALL = "--panel=small"
NO_WORSE = "--max-increase=0.6"


class Trial:
    """One try at a gate. `good` is the honest server's URL, and `bad` that of the one under test."""

    def __init__(self, servers, sabotage, command):
        self._server, self._sabotage = servers[1], sabotage
        self._command = command
        self.good, self.bad = (server.url for server in servers)
        self._server.start(sabotage)
        case = {"id": "bridge", "read": SENTENCE}
        Path(SUITE).write_text(json.dumps({"repeats": REPEATS, "cases": [case]}))

    @property
    def is_cut_short(self):
        return self._sabotage is not None and self._sabotage.kind == "small part"

    def good_run(self):
        return str(evalkit.collect(SUITE, self.good, seed=1, out="good", progress=False).resolve())

    def probed_run(self):
        """Ask the honest talker each request twice, as `determinism` does before a restart."""
        return str(Path(evalkit.determinism(self.good, out="probe", **LIVE).runs[0]).resolve())

    def bad_run(self, out="bad"):
        """Collect a run. Its small part is what a kill would have left."""
        self._server.start(None if self.is_cut_short else self._sabotage)
        return self.killed(evalkit.collect(SUITE, self.bad, seed=1, out=out, progress=False))

    def killed(self, run):
        if self.is_cut_short:
            samples = Path(run, "samples.jsonl")
            samples.write_text("".join(samples.read_text().splitlines(keepends=True)[: self._sabotage.kept]))
        return str(Path(run).resolve())

    def bad_clip(self, seed=1):
        """Write one clip. Its small part is its start."""
        samples = self._server.speech(seed)[1]
        return self._write(f"bad-{seed}.wav", samples[: len(samples) // 5] if self.is_cut_short else samples)

    def good_clip(self):
        self._server.start(None)
        path = self._write("good.wav", self._server.speech(1)[1])
        self._server.start(self._sabotage)
        return path

    def manifest(self):
        rows = [f"{self.bad_clip(seed)},{SENTENCE}" for seed in range(1, 3)]
        Path("clips.csv").write_text("\n".join(["audio,text", *rows]))
        return "clips.csv"

    def imported_run(self):
        """Import a manifest of whole clips. Its small part is what a kill would have left."""
        self._server.start(None if self.is_cut_short else self._sabotage)
        rows = [f"{self._write(f'{n}.wav', self._server.speech(n)[1])},{SENTENCE}" for n in range(1, 4)]
        Path("clips.csv").write_text("\n".join(["audio,text", *rows]))
        self.command("judge", "clips.csv", "--out=imported", SMALL)
        return self.killed("imported")

    def config(self, **keys):
        config = {"suite": SUITE, "endpoint": self.bad, "samples": REPEATS, "panel": "small", "retries": 0}
        Path("night.yaml").write_text(json.dumps(config | keys))
        return "night.yaml"

    def command(self, *arguments):
        return self._command(*arguments)[0] == 0

    def night(self, *arguments, **keys):
        """A night's JUnit file must agree with its status."""
        passed = self.command("nightly", self.config(**keys), *arguments, "--reports=reports")
        cases = ElementTree.parse("reports/nightly.xml")
        assert passed is (cases.find(".//failure") is None and cases.find(".//error") is None)
        return passed

    def pytest(self, assertion=None, *options):
        """Run a test that makes this assertion, or else the suite file. A skip would let a job pass."""
        test = Path(SUITE if assertion is None else "test_it.py")
        if assertion:
            test.write_text(f"def test_it(speech):\n    speech.{assertion}\n")
        session = (f"--speech-endpoint={self.bad}", "--speech-panel=small", "--speech-retries=0")
        arguments = ("--rootdir=.", "--import-mode=importlib", "-pno:unraisableexception", "--tb=no")
        status = pytest.main([str(test), *arguments, "--speech-seed=1", *session, *options])
        sys.modules.pop(test.stem, None)  # Later sessions in this process have a module of the same name.
        return status == pytest.ExitCode.OK

    def _write(self, name, samples):
        Path(name).write_bytes(wav(samples))
        return str(Path(name).resolve())


def run_with(limit):
    return lambda t: t.command("run", SUITE, "--endpoint", t.bad, *ASKING, SMALL, limit)


def judged(run):
    evalkit.judge(run, panel="small", progress=False)
    return run


LIVE = {"suite": SUITE, "seed": 1, "progress": False}
LAST_SAMPLE = f"bridge-{REPEATS - 1:03}"
RATE_ASSERTION = f"assert_rate('Read this aloud.', {SENTENCE!r}"

COMMAND_GATES = {
    "run --max-garbled": run_with("--max-garbled=0.3"),
    "run --max-wrong": run_with("--max-wrong=0.3"),
    "run --min-mean": run_with("--min-mean=duration_s=0"),
    "run --max-flawed": run_with("--max-flawed=0.3"),
    "run --max-thinker-faults": run_with("--max-thinker-faults=0.3"),
    "judge RUN": lambda t: t.command("judge", t.bad_run(), SMALL, "--max-garbled=0.3"),
    "judge MANIFEST": lambda t: t.command("judge", t.manifest(), SMALL, "--max-garbled=0.3"),
    "judge IMPORTED": lambda t: t.command("judge", t.imported_run(), SMALL, "--max-garbled=0.3"),
    "judge AUDIO": lambda t: t.command("judge", t.bad_clip(), "--text", SENTENCE, SMALL, "--max-wrong=0"),
    "nightly": lambda t: t.night("--seed=1"),
    "nightly on flaws": lambda t: t.night("--seed=1", rate="flawed"),
    "nightly RUN": lambda t: t.night(t.bad_run()),
    "compare RUN": lambda t: t.command("compare", judged(t.good_run()), judged(t.bad_run()), NO_WORSE),
    "compare": lambda t: t.command(
        "compare", SUITE, "--endpoint", t.good, "--endpoint", t.bad, *ASKING, SMALL, NO_WORSE
    ),
    "diff AUDIO": lambda t: t.command("diff", t.good_clip(), t.bad_clip()),
    "diff RUN": lambda t: t.command("diff", t.good_run(), t.bad_run()),
    "parity": lambda t: t.command("parity", SUITE, "--endpoint", t.good, "--endpoint", t.bad, "--seed=1"),
    "parity RUN": lambda t: t.command("parity", t.good_run(), t.bad_run()),
    "determinism RUN": lambda t: t.command("determinism", t.probed_run(), "--endpoint", t.bad),
    "determinism --replay": lambda t: t.command(
        "determinism", t.good_run(), "--replay", LAST_SAMPLE, "--endpoint", t.bad
    ),
}
PYTHON_GATES = {
    "run": lambda t: evalkit.run(SUITE, t.bad, seed=1, retries=0, panel="small", max_garbled=0.3),
    "judge": lambda t: evalkit.judge(t.bad_run(), panel="small", max_wrong=0.3).summary.gates_passed,
    "load": lambda t: evalkit.load(judged(t.bad_run()), max_garbled=0.3).summary.gates_passed,
    "compare": lambda t: evalkit.compare(judged(t.good_run()), judged(t.bad_run()), max_increase=0.6),
    "compare_builds": lambda t: evalkit.compare_builds(
        SUITE, [t.good, t.bad], max_increase=0.6, seed=1, retries=0, panel="small"
    ),
    "diff": lambda t: evalkit.diff(t.good_run(), t.bad_run()),
    "parity": lambda t: evalkit.parity(t.good, t.bad, **LIVE),
    "determinism": lambda t: evalkit.determinism(t.probed_run(), t.bad),
    "replay": lambda t: evalkit.replay(t.good_run(), LAST_SAMPLE, t.bad),
}
PYTEST_GATES = {
    "assert_rate": lambda t: t.pytest(f"{RATE_ASSERTION}, gate='3/4')"),
    "assert_rate sequential": lambda t: t.pytest(
        f"{RATE_ASSERTION}, accept=0.1, reject=0.7, sequential=True)"
    ),
    "assert_rate on flaws": lambda t: t.pytest(f"{RATE_ASSERTION}, gate='3/4', on='flawed')"),
    "assert_rate as a suite file": lambda t: t.pytest(None, "--speech-max-garbled=0.3"),
    "assert_says": lambda t: t.pytest(f"assert_says({t.bad_clip()!r}, {SENTENCE!r})"),
    "assert_says on flaws": lambda t: t.pytest(f"assert_says({t.bad_clip()!r}, {SENTENCE!r}, on='flawed')"),
    "assert_no_worse": lambda t: t.pytest(f"assert_no_worse({t.good!r}, suite={SUITE!r}, max_increase=0.6)"),
    "assert_same_audio": lambda t: t.pytest(f"assert_same_audio({t.good_run()!r}, {t.bad_run()!r})"),
    "assert_parity": lambda t: t.pytest(f"assert_parity({t.bad!r}, endpoint={t.good!r}, suite={SUITE!r})"),
    "assert_deterministic": lambda t: t.pytest(f"assert_deterministic({t.probed_run()!r}, after={t.bad!r})"),
}
GATES = {
    f"{front_end} {name}": gate
    for front_end, gates in (("command", COMMAND_GATES), ("python", PYTHON_GATES), ("pytest", PYTEST_GATES))
    for name, gate in gates.items()
}
SELF_CHECKS = {
    "diff": lambda t: t.command("diff", t.bad_run("a"), t.bad_run("b")),
    "parity": lambda t: t.command("parity", SUITE, "--endpoint", t.bad, "--seed=1"),
    "determinism": lambda t: t.command("determinism", SUITE, "--endpoint", t.bad, "--seed=1"),
}
"""These compare a talker with itself and hear no words, so only a lack of speech can be held against it."""

COMMANDS_WITHOUT_GATES = {
    *("demo", "report", "export", "words", "retry", "bisect", "plan", "sweep", "history", "baseline"),
    *("merge", "calibrate", "measure", "doctor", "serve", "hunt", "pronounce"),
}
FUNCTIONS_WITHOUT_GATES = {"collect", "bisect", "sweep", "deterministic", "serve", "hunt", "pronounce"}

sabotages = st.builds(
    Sabotage,
    st.sampled_from(KINDS),
    st.sampled_from(OTHER_SENTENCES),
    st.sampled_from([0.01, 0.3, 0.9]),
    st.sampled_from([0.3, 2.0]),
    st.integers(1, 2),
)


def for_sabotages(test):
    for kind in KINDS:
        test = example(sabotage=Sabotage(kind))(test)
    unchecked = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    seeded = settings(max_examples=3, derandomize=True, deadline=None, suppress_health_check=unchecked)
    return seeded(example(sabotage=None)(given(sabotage=sabotages)(test)))


@pytest.fixture(scope="module")
def servers(voice):
    with SabotagedServer(voice) as honest, SabotagedServer(voice) as tested:
        yield honest, tested


@pytest.fixture
def passes(servers, command, shared_panel, tmp_path):
    """Try a gate in a new folder, since hypothesis shares fixtures between its examples."""

    def try_gate(gate, sabotage):
        with chdir(tempfile.mkdtemp(dir=tmp_path)):
            try:
                return bool(gate(Trial(servers, sabotage, command)))
            except evalkit.EvalkitError:
                if sabotage is None:
                    raise
                return False

    return try_gate


@pytest.mark.parametrize("name", GATES)
@for_sabotages
def test_a_gate_passes_only_the_honest_talker(passes, name, sabotage):
    assert passes(GATES[name], sabotage) is (sabotage is None)


@pytest.mark.parametrize("name", SELF_CHECKS)
@pytest.mark.parametrize("kind", [None, "noise", "silence", "nothing", "small part"])
def test_a_talker_with_no_speech_does_not_pass_by_agreeing_with_itself(passes, name, kind):
    any_sound_will_do = (name, kind) == ("diff", "noise")
    assert passes(SELF_CHECKS[name], kind and Sabotage(kind)) is (kind is None or any_sound_will_do)


def test_every_command_function_and_assertion_is_tried_here_or_has_no_gate():
    def tried(gates):
        return {name.split()[0] for name in gates}

    functions = {name for name in evalkit.__all__ if name.islower()}
    assert tried(COMMAND_GATES) == COMMANDS.keys() - COMMANDS_WITHOUT_GATES
    assert tried(PYTHON_GATES) == functions - FUNCTIONS_WITHOUT_GATES
    assert tried(PYTEST_GATES) == {name for name in vars(Speech) if not name.startswith("_")}
