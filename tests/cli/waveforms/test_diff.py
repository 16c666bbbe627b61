import json

import numpy as np
import pytest
from spliced_waveforms import RATE, loud_place, noisy, slipped, speech

from evalkit.audio.wav import wav_bytes
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta

A = speech()
AT = loud_place(A)


@pytest.fixture
def evalkit(tmp_path, command):
    """Compare a.wav with these samples. Gives the exit status and the output."""

    def run(b, options="", rate=RATE, sides="a.wav b.wav"):
        (tmp_path / "a.wav").write_bytes(wav_bytes(A, RATE))
        (tmp_path / "b.wav").write_bytes(wav_bytes(b, rate))
        return command("diff", *sides.split(), *options.split())[:2]

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_has_the_promised_keys_on_a_failure_too(evalkit, tmp_path):
    status, out = evalkit(slipped(A, AT, -555), "--json --html diff.html")
    found = strict(out)
    assert (status, found["length_delta"], found["identical"], found["passed"]) == (1, -555, False, False)
    assert min(found["relative_l2"], found["max_abs_error"], 1 - found["cosine"]) > 0.1
    assert [(slip["at_s"], slip["samples"]) for slip in found["slips"]] == [(AT / RATE, -555)]
    assert "same content" in (tmp_path / "diff.html").read_text()


@pytest.mark.parametrize(
    ("b", "options", "status", "words"),
    [
        (A, "--identical", 0, "identical"),
        (noisy(A), "", 0, "PASSED"),
        (noisy(A), "--identical", 1, "not identical"),
        (noisy(A), "--max-relative-l2 0.001", 1, "limit 0.001"),
        (noisy(A), "--min-cosine 1", 1, "at least 1"),
        (slipped(A, AT, 555), "", 1, "+555 samples (+23.12 ms)"),
        (slipped(A, AT, 555), "--max-slips 1 --max-length-delta 555", 0, "aligned"),
        (A, "--min-cosine nan", 2, ""),
    ],
)
def test_exit_status(evalkit, b, options, status, words):
    ended, out = evalkit(b, options)
    assert ended == status
    assert words in out


@pytest.mark.parametrize(("b", "rate"), [(A, 16_000), (A * np.nan, RATE), (A * 0, RATE), (A[:0], RATE)])
def test_odd_audio_fails_with_strict_json(evalkit, b, rate):
    status, out = evalkit(b, "--json", rate)
    assert (status, strict(out)["kind"], strict(out)["cosine"]) == (1, "incomparable", None)


def test_two_runs(evalkit, tmp_path):
    for name, samples in (("x", A), ("y", A[:-9])):
        run = RunFolder.create(tmp_path / name, RunMeta())
        run.add_sample(Sample("door", "", None), wav_bytes(samples, RATE))
    status, out = evalkit(A, "--json", sides="x y")
    assert (status, strict(out)["pairs"][0]["diff"]["tail_surplus"]) == (1, -9)
    assert "9 samples fewer at B's tail" in evalkit(A, sides="x y")[1]
    assert evalkit(A, sides="x x")[0] == 0
    assert evalkit(A, sides="x absent")[0] == 2
