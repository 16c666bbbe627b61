"""Parity against the real sandbox server, and against functions for what the sandbox does not do."""

# ruff: noqa: F811

import asyncio
import itertools
import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from defective_sandboxes import MIXED, TEXTS, fresh  # noqa: F401
from old_instructions import write_old_and_new_suite
from scripted_server import DONE, Play, audio_event, failure, london, text_event, wav
from spliced_waveforms import speech

from evalkit import parity
from evalkit.audio.wav import to_pcm16
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder

ASK = {"suite": MIXED, "seed": 1, "progress": False}


def findings(found):
    return {check.name: check.findings for check in found.checks}


@pytest.fixture
def suite_file(tmp_path):
    path = tmp_path / "mixed.yaml"
    path.write_text(json.dumps({"repeats": 1, "cases": [{"id": k, "read": v} for k, v in TEXTS.items()]}))
    return path


def test_the_seams_suite_is_long_and_of_mixed_length():
    lengths = [len(case.expect[0].split()) for case in load_suite("seams").cases]
    assert min(lengths) >= 12
    assert max(lengths) >= 100
    assert all(max(pair) > 1.3 * min(pair) for pair in itertools.pairwise(lengths))


def test_a_healthy_server_is_clean_inside_a_running_event_loop(fresh):
    async def cell():
        return parity(fresh(), **ASK)

    found = asyncio.run(cell())
    assert (found.outcome, found.passed, found.diagnoses) == ("clean", True, ())
    assert findings(found) == {"stream": ("identical",) * 2, "batch": ("identical",) * 2}
    whole, streamed, batched = map(RunFolder.open, found.runs)
    assert [len(run.samples()[0].chunk_samples) for run in (whole, streamed)] == [1, 3]
    assert batched.meta.settings["concurrency"] == 8
    assert repr(found).startswith(found.conclusion) and "4 pairs, all identical" in found.conclusion
    assert found.conclusion in found._repr_html_()


@pytest.mark.parametrize(
    ("defect", "expected"),
    [
        ("seam-surplus", {"stream": ("seam surplus",) * 2, "batch": ("identical",) * 2}),
        ("seam-loss", {"stream": ("seam loss",) * 2, "batch": ("identical",) * 2}),
        ("batch-leak", {"stream": ("identical",) * 2, "batch": ("identical", "batch leak")}),
    ],
)
def test_one_server_is_diagnosed_by_name(fresh, defect, expected):
    found = parity(fresh(defect), **ASK)
    assert findings(found) == expected
    assert (found.outcome, found.passed, found.diagnoses) == ("fault", False, (defect.replace("-", " "),))


def test_a_second_endpoint_is_held_against_the_first_despite_noise(fresh):
    found = parity(fresh(), fresh("seam-surplus", "run-noise"), **ASK)
    long = found.checks[0].diff.pairs[0].diff
    assert found.diagnoses == ("seam surplus",)
    assert (long.length_delta, [(slip.samples, slip.seam) for slip in long.slips]) == (1110, [(555, 1)])


def test_noise_passes_within_the_limits_and_is_named_beyond_them(fresh):
    url = fresh("run-noise")
    within, beyond = parity(url, **ASK), parity(url, max_relative_l2=0.005, **ASK)
    assert (within.outcome, findings(within)["batch"]) == ("clean", ("close",) * 2)
    assert beyond.diagnoses == ("run-to-run noise",)


def test_a_batch_that_changes_only_values_is_a_leak_and_no_noise(voice, tmp_path):
    def talker(text, seed):
        gain = 1.0 if threading.current_thread() is threading.main_thread() else 0.8
        return gain * voice.speak("London", seed).samples, 24_000

    assert parity(talker, out=tmp_path, **ASK).diagnoses == ("batch leak",)
    assert parity(tmp_path / "streamed", tmp_path / "batched").diagnoses == ("distortion",)


def test_takes_that_part_late_are_no_fault_but_another_rate_is(voice, tmp_path):
    first, other = (voice.speak(TEXTS["long"], seed).samples for seed in (1, 2))
    parted = np.concatenate([first[: len(first) * 3 // 4], other[len(other) * 3 // 4 :]])

    def against(samples, rate, name):
        return parity(lambda _: (first, 24_000), lambda _: (samples, rate), out=tmp_path / name, **ASK)

    assert against(parted, 24_000, "parted").outcome == "inconclusive"
    assert against(first, 22_050, "rate").diagnoses == ("incomparable",)


def test_an_order_fixed_server_against_itself_is_inconclusive(fresh):
    found = parity(fresh("order-fixed", "seam-loss"), check="stream", **ASK)
    assert (found.outcome, found.passed) == ("inconclusive", False)
    assert findings(found) == {"stream": ("different takes",) * 2}
    assert "--side" in repr(found)


@pytest.mark.parametrize(
    ("check", "defects", "diagnoses"),
    [(None, [], ()), (None, ["seam-surplus"], ("seam surplus",)), ("stream", ["seam-loss"], ("seam loss",))],
)
def test_a_side_at_a_time_on_fresh_order_fixed_servers(fresh, check, defects, diagnoses):
    first = parity(fresh("order-fixed"), side="a", check=check, out="sides", **ASK)
    assert (first.outcome, first.runs) == ("waiting", (Path("sides/a"),))
    found = parity(fresh("order-fixed", *defects), side="b", check=check, out="sides", suite=MIXED)
    assert (found.outcome, found.diagnoses) == ("fault" if defects else "clean", diagnoses)
    if check:
        assert parity("sides/b", "sides/a").diagnoses == diagnoses


def test_a_side_sends_each_request_once_and_a_failed_one_is_no_fault(scripted, tmp_path):
    spoken = Play([text_event("Yellow"), audio_event(wav(to_pcm16(speech(["yellow"])))), DONE])
    scripted.plays = [failure(500, "engine died"), spoken]
    for side in "ab":
        found = parity(scripted.url, side=side, out=tmp_path, **ASK)
    assert len(scripted.bodies) == 4
    assert (found.outcome, findings(found)) == ("inconclusive", {"endpoints": ("not compared", "identical")})
    assert "engine died" in repr(found)


def test_a_side_that_would_not_pair_is_refused_before_any_request(scripted, tmp_path):
    scripted.plays = [london()]
    parity(scripted.url, side="a", out=tmp_path, **ASK)
    for change in ({"seed": 2}, {"repeats": 2}, {"suite": replace(MIXED, cases=MIXED.cases[::-1])}):
        with pytest.raises(InputError, match="Nothing was sent"):
            parity(scripted.url, side="b", out=tmp_path, **ASK | change)
    with pytest.raises(InputError, match="holds a run already"):
        parity(scripted.url, side="a", out=tmp_path, **ASK)
    assert len(scripted.bodies) == 2
    parity(scripted.url, side="a", out=tmp_path / "other", **ASK | {"seed": 2})
    with pytest.raises(InputError, match="At position 0"):
        parity(tmp_path / "a", tmp_path / "other/a")


def test_a_second_side_keeps_the_english_instruction_of_the_first(scripted, tmp_path):
    scripted.plays = [Play([text_event("Hallo"), audio_event(wav(to_pcm16(speech(["yellow"])))), DONE])]
    for side, suite in zip("ab", write_old_and_new_suite(tmp_path), strict=True):
        found = parity(scripted.url, side=side, out=tmp_path / "sides", **ASK | {"suite": suite})
    first, second = scripted.bodies
    assert (found.outcome, first) == ("clean", second)


def test_nothing_is_sent_or_made_unless_both_endpoints_are_up(scripted, dead_url, tmp_path):
    with pytest.raises(EndpointError, match="Cannot reach"):
        parity(scripted.url, dead_url, out=tmp_path / "out", **ASK)
    assert (scripted.bodies, (tmp_path / "out").exists()) == ([], False)


def test_the_command_gates_and_writes_json_and_a_page(fresh, command, suite_file):
    ask = ("parity", suite_file, "--seed", 1, "--endpoint")
    status, out, _ = command(*ask, fresh("seam-loss"), "--json", "--html", "page.html", "--out", "runs")
    document = json.loads(out)
    assert (status, document["outcome"], document["diagnoses"]) == (1, "fault", ["seam loss"])
    assert document["checks"][0]["pairs"][0]["diff"]["slips"][0]["samples"] == -555
    assert "long-000" in Path("page.html").read_text()
    assert "seam loss, in 2 of 2 pairs" in command("parity", "runs/whole", "runs/streamed")[1].splitlines()[0]
    assert (
        command("parity", "runs/whole", "runs/streamed", "--max-slips", 2, "--max-length-delta", 1110)[0] == 0
    )
    status, out, _ = command(*ask, fresh(), "--endpoint", fresh("order-fixed"))
    assert (status, "undecided" in out.splitlines()[0]) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "one or two"),
        (["reports/mistyped", "reports/other"], "not a run folder"),
        (["--endpoint", "URL", "--check", "both"], "stream or batch"),
        (["--endpoint", "URL", "--side", "a"], "needs --out"),
        (["--endpoint", "URL", "--concurrency", "1"], "2 or more"),
        (["--endpoint", "URL", "--check", "stream", "--no-stream"], "both ways"),
        (["--endpoint", "URL", "--endpoint", "URL", "--check", "batch"], "for one endpoint"),
    ],
)
def test_bad_usage(command, dead_url, arguments, message):
    status, _, error = command("parity", *(dead_url if word == "URL" else word for word in arguments))
    assert (status, message in error) == (2, True)
