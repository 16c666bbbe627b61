"""No waveform check passes without evidence, and its status, its JSON and what it prints agree."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from defective_sandboxes import rendition
from spliced_waveforms import RATE, speech

import evalkit
from evalkit.cli.result import print_result
from evalkit.gates import conclude
from evalkit.store.run_folder import RunFolder

ASK = {"suite": "london", "repeats": 3, "seed": 1, "progress": False}
PASSED, FAILED, UNDECIDED = 0, 1, 3


def good(text, seed):
    return rendition(text, seed)


def other_speech(text, seed):
    return speech(["table", "ship"]), RATE


def unseeded(text, seed):
    unseeded.calls += 1
    return rendition(text, unseeded.calls)


unseeded.calls = 0


def noise(text, seed):
    return np.random.default_rng(seed).normal(0, 0.1, RATE), RATE


def click(text, seed):
    return np.random.default_rng(seed).normal(0, 0.1, RATE // 20), RATE


def hum(text, seed):
    return 0.3 * np.sin(np.arange(RATE) * (0.05 + seed % 97 / 1000)), RATE


def not_a_number(text, seed):
    return np.full(RATE, np.nan), RATE


def silence(text, seed):
    return np.zeros(RATE), RATE


def dither(text, seed):
    return np.random.default_rng(seed).integers(-1, 2, RATE).astype(np.int16), RATE


def offset(text, seed):
    return np.full(RATE, 0.1), RATE


def nothing(text, seed):
    return None


SILENT = [silence, dither, offset, nothing]
SPEECHLESS = [noise, click, hum, not_a_number, *SILENT]


def named(talker):
    return f"python:{__file__}:{talker.__name__}"


def stored(name, talker=good, repeats=3, kept=None):
    """Collect a run, and keep only its first samples, as if it had been killed."""
    evalkit.collect("london", talker, repeats=repeats, seed=1, out=name, progress=False)
    if kept is not None:
        keep_first(name, kept)
    return name


def keep_first(run, count):
    samples = Path(run, "samples.jsonl")
    samples.write_text("".join(samples.read_text().splitlines(keepends=True)[:count]))


def clips_of(name):
    run = RunFolder.open(Path(name))
    return [run.audio_path(sample) for sample in run.samples()]


def status_of(found):
    status = conclude(found.gates).exit_status
    assert bool(found) is found.passed is found.to_dict()["passed"] is (status == PASSED)
    return status


@pytest.fixture(autouse=True)
def ends(command):
    """Run a command once, print its result as text and as JSON, and return the status on which all agree."""

    def print_both(result, context, **form):
        print_result(result, context, **form)
        print("\f")
        print_result(result, context, **form | {"as_json": True})

    def run(*line):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("evalkit.cli.result.print_result", print_both)
            status, both, _ = command(*line)
        out, as_json = both.split("\f")
        labels = {row[:9].strip() for row in out.splitlines()}
        assert ("FAILED" in labels, "UNDECIDED" in labels) == (status == FAILED, status == UNDECIDED)
        assert "Fault" not in labels or status == FAILED
        document = json.loads(as_json)
        (gate,) = document["gates"]
        assert status == {"passed": PASSED, "failed": FAILED, "undecided": UNDECIDED}[gate["status"]]
        assert document["passed"] is (status == PASSED)
        return status

    return run


@pytest.mark.parametrize(
    ("kept_a", "kept_b", "status"),
    [(20, 20, PASSED), (20, 19, PASSED), (20, 18, UNDECIDED), (1, 20, UNDECIDED), (1, 1, UNDECIDED)],
)
def test_diff_and_parity_hold_runs_to_their_plans(ends, kept_a, kept_b, status):
    a, b = stored("a", repeats=20, kept=kept_a), stored("b", repeats=20, kept=kept_b)
    assert ends("diff", a, b) == ends("parity", a, b) == ends("parity", a, b, "--require") == status
    assert status_of(evalkit.diff(a, b)) == status
    assert ends("diff", a, b, "--max-errors", 0.95) == PASSED


def test_a_run_with_no_sample_is_undecided(ends, command):
    a, b = stored("a"), stored("b", kept=0)
    assert ends("diff", a, b) == ends("diff", b, b) == UNDECIDED
    assert command("parity", a, b)[0] == command("determinism", b, a)[0] == UNDECIDED


def test_a_sample_that_a_finished_run_lacks_fails_a_diff(ends):
    assert ends("diff", stored("a", repeats=21), stored("b", repeats=20)) == FAILED


def test_a_difference_stands_in_runs_that_are_incomplete(ends):
    assert ends("diff", stored("a", kept=1), stored("b", other_speech, kept=1)) == FAILED


@pytest.mark.parametrize("talker", SILENT)
def test_a_diff_of_silent_runs_is_undecided_and_of_one_silent_side_fails(ends, talker):
    assert ends("diff", stored("a", talker), stored("b", talker)) == UNDECIDED
    assert ends("diff", stored("good"), "b") == ends("diff", "b", "good") == FAILED


@pytest.mark.parametrize(
    ("talker", "status"),
    [(silence, UNDECIDED), (dither, UNDECIDED), (offset, UNDECIDED), (noise, PASSED), (hum, PASSED)],
)
def test_a_diff_of_equal_clips_needs_sound_but_not_speech(ends, talker, status):
    soundfile.write("clip.wav", *talker("", 1))
    assert ends("diff", "clip.wav", "clip.wav") == status
    assert status_of(evalkit.diff(talker("", 1), talker("", 1))) == status


def test_sound_that_only_a_full_waveform_holds_is_not_silence():
    high = 0.3 * np.sin(2 * np.pi * 11_000 * np.arange(RATE) / RATE)
    for clip in (high, np.stack([speech(), -speech()], axis=1), np.stack([0 * high, high], axis=1)):
        assert evalkit.diff(clip, clip, rate=RATE)


def test_a_diff_that_failed_is_false():
    assert status_of(evalkit.diff(good("", 1), other_speech("", 1))) == FAILED
    assert not any(evalkit.diff(stored("a"), stored("b", other_speech)).pairs)


@pytest.mark.parametrize("talker", SPEECHLESS)
def test_parity_fails_a_side_that_is_no_speech(talker):
    for sides in ((good, talker), (talker, good), (talker, talker), (talker,)):
        found = evalkit.parity(*sides, **ASK)
        assert (status_of(found), found.outcome) == (FAILED, "fault")


def test_parity_names_the_side_that_is_noise(ends, command):
    line = ("parity", "london", "--repeats=2", "--endpoint", named(good), "--endpoint", named(noise))
    assert ends(*line) == FAILED
    out = command(*line)[1]
    assert ("B has no speech" in out, "A has no speech" in out) == (True, False)


def test_clipped_speech_is_still_compared():
    def loud(text, seed):
        return np.clip(20 * good(text, seed)[0], -1, 1), RATE

    assert evalkit.parity(loud, loud, **ASK)


def test_other_speech_on_one_side_is_undecided_unless_a_conclusion_is_required(ends):
    a, b = stored("a"), stored("b", other_speech)
    assert (ends("parity", a, b), ends("parity", a, b, "--require")) == (UNDECIDED, FAILED)
    assert status_of(evalkit.parity(a, b, require=True)) == FAILED


def fails_once(text, seed):
    if not Path("failed").exists():
        Path("failed").touch()
        raise RuntimeError("engine died")
    return good(text, seed)


def test_the_first_side_is_no_gate_and_no_pass(command):
    side = ("parity", "london", "--repeats=3", "--side=a", "--require", "--endpoint")
    assert command(*side, named(good), "--out=whole")[0] == 0
    assert command(*side, named(fails_once), "--out=short")[0] == UNDECIDED
    assert not evalkit.parity(good, side="a", out="python", **ASK)
    assert evalkit.parity(good, side="b", out="python", **ASK)


def test_audio_from_an_earlier_call_never_stands_for_the_talker(command):
    for name, more in (("parity", []), ("determinism", ["--processes=0"])):
        line = (name, "london", "--repeats=2", "--endpoint", named(good), "--out", name, *more)
        assert (command(*line)[0], command(*line)[0]) == (PASSED, 2)


@pytest.mark.parametrize(
    ("talker", "status", "required"),
    [(good, PASSED, PASSED), (other_speech, PASSED, FAILED), (unseeded, FAILED, FAILED)],
)
def test_determinism_is_a_gate(ends, talker, status, required):
    """A talker that ignores its seed repeats itself, which is all that is asked without --require."""
    line = ("determinism", "london", "--seed=1", "--processes=0", "--endpoint", named(talker))
    assert (ends(*line), ends(*line, "--require")) == (status, required)


def test_runs_that_repeat_no_request_leave_determinism_open(ends):
    a, b = stored("a"), stored("b")
    assert (ends("determinism", a, b), ends("determinism", a, b, "--require")) == (UNDECIDED, FAILED)
    assert ends("determinism", stored("one", other_speech)) == UNDECIDED


@pytest.mark.parametrize("talker", SPEECHLESS)
def test_a_talker_without_speech_fails_determinism_and_replay(ends, talker):
    assert ends("determinism", "london", "--processes=0", "--endpoint", named(talker)) == FAILED
    run = stored("run", talker)
    assert ends("determinism", run, "--replay=london-001", "--endpoint", named(talker)) == FAILED


def test_a_function_of_a_fixed_input_needs_sound_but_not_speech():
    for talker, status in ((noise, PASSED), (silence, FAILED), (not_a_number, FAILED)):
        found = evalkit.determinism(lambda talker=talker: talker("", 1), processes=0, progress=False)
        assert status_of(found) == status


@pytest.mark.parametrize(("kept", "status"), [(6, PASSED), (4, UNDECIDED)])
def test_a_probe_that_was_killed_among_its_repeats_is_undecided(ends, kept, status):
    (run,) = evalkit.determinism(good, processes=0, **ASK).runs
    keep_first(run, kept)
    assert ends("determinism", run) == status


def test_determinism_compares_the_files_and_not_their_recorded_hashes(ends):
    (run,) = evalkit.determinism(good, processes=0, **ASK).runs
    clips = clips_of(run)
    soundfile.write(clips[-1], *other_speech("", 1))
    assert ends("determinism", run) == FAILED
    clips[-1].unlink()
    assert ends("determinism", run) == UNDECIDED


def test_a_replay_passes_only_if_it_matches(ends):
    line = ("determinism", stored("run"), "--replay=london-002", "--endpoint")
    assert (ends(*line, named(good)), ends(*line, named(other_speech))) == (PASSED, FAILED)


def test_a_replay_that_lost_an_earlier_request_cannot_be_checked():
    def shifted(text, seed):
        return fails_once(text, seed + 1)

    assert status_of(evalkit.replay(stored("run"), "london-002", shifted, progress=False)) == UNDECIDED


@pytest.mark.parametrize("page", [".", "page.xlsx", "a/run.json"])
@pytest.mark.parametrize("name", ["diff", "parity"])
def test_a_page_that_cannot_be_written_is_refused_before_anything_is_compared(command, name, page):
    assert command(name, stored("a"), stored("b"), "--html", page)[:2] == (2, "")
