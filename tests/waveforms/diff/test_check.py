import numpy as np
import pytest
import soundfile
from spliced_waveforms import CLIPS, RATE, loud_place, slipped, speech

from evalkit import diff
from evalkit.audio.wav import wav_bytes
from evalkit.errors import InputError
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.waveforms.diff import check
from evalkit.workers import TASK_S

A = speech().astype(np.float32)
AT = loud_place(A)


def run_of(path, *clips):
    """A clip is a seed, its samples or None for an error, and then its seams."""
    run = RunFolder.create(path, RunMeta())
    for order, (seed, samples, *seams) in enumerate(clips):
        known = {"case": "door", "seed": seed, "order": order}
        if samples is None:
            run.add_sample(Sample(f"n{order}", None, None, error="HTTP 500", **known), None)
        else:
            chunks = tuple(map(int, np.diff([0, *seams, len(samples)])))
            run.add_sample(
                Sample(f"n{order}", "", None, chunk_samples=chunks, **known), wav_bytes(samples, RATE)
            )
    return run


def test_slips_are_matched_to_the_seams_of_either_side(tmp_path):
    later = loud_place(A, AT + RATE // 2)
    b = slipped(slipped(A, later, -555), AT, 555, "repeat")
    whole = run_of(tmp_path / "whole", (1, A))
    streamed = run_of(tmp_path / "streamed", (1, b, 7125, AT + 555, later + 555))
    found = diff(whole.path, streamed.path).pairs[0].diff
    assert [(s.at_s, s.samples, s.seam, s.seam_of) for s in found.slips] == [
        (AT / RATE, 555, 2, "b"),
        (later / RATE, -555, 3, "b"),
    ]
    assert "shifted at 2 seams" in found.summary
    backwards = diff(streamed.path / "audio/n0.wav", whole.path / "audio/n0.wav")
    assert [(s.samples, s.seam, s.seam_of) for s in backwards.slips] == [(-555, 2, "a"), (555, 3, "a")]
    elsewhere = run_of(tmp_path / "elsewhere", (1, b, 7125))
    assert [slip.seam for slip in diff(whole, elsewhere).pairs[0].diff.slips] == [None, None]


@pytest.mark.process
def test_worker_processes_give_the_same_pairs_in_the_same_order(tmp_path, monkeypatch):
    count, long = 2 + int(3 * TASK_S * RATE / len(A)), np.tile(A, 2)
    b = [(seed, slipped(A, AT, 100 + seed, "repeat")) for seed in range(2, count)]
    runs = (
        run_of(tmp_path / "a", *((seed, A) for seed in range(count)), (count, long)).path,
        run_of(tmp_path / "b", (1, None), *b, (count, long)).path,
    )
    alone = diff(*runs).to_dict()
    monkeypatch.setattr(check, "_workers_for", lambda pairs: 2)
    monkeypatch.setattr(check, "LONGEST_SHARED_S", 1.5 * len(A) / RATE)
    shared = diff(*runs)
    assert shared.to_dict() == alone
    assert [pair.diff.slips[0].samples for pair in shared.pairs[2:-1]] == [100 + seed for seed, _ in b]


def test_runs_are_paired_by_case_and_seed_and_no_sample_is_dropped(tmp_path):
    other = speech(CLIPS[1:])
    a = run_of(tmp_path / "a", (1, A), (2, other), (3, A), (4, A), (6, A))
    b = run_of(tmp_path / "b", (2, other), (1, A), (3, None), (5, A), (6, A))
    (b.path / "audio/n4.wav").unlink()
    found = diff(a.path, b.path)
    assert [(pair.seed, pair.a, pair.b, pair.passed) for pair in found.pairs] == [
        (1, "n0", "n1", True),
        (2, "n1", "n0", True),
        (3, "n2", "n2", False),
        (4, "n3", None, False),
        (6, "n4", "n4", False),
        (5, None, "n3", False),
    ]
    assert found.summary.endswith("2 of 6 pairs (4 not compared, 2 identical).")
    assert "HTTP 500" in repr(found)
    assert not found.passed
    assert diff(a.path, a.path, identical=True).passed


def test_what_cannot_be_compared_is_refused(tmp_path):
    a, b = run_of(tmp_path / "a", (1, A)), run_of(tmp_path / "b", (2, A))
    for sides, words in [
        ((a.path, b.path), "same `seed`"),
        ((a.path, (A, RATE)), "two run folders, or two clips"),
        ((tmp_path, tmp_path), "not a run folder"),
        ((tmp_path / "absent.wav", (A, RATE)), "Cannot read"),
        ((b"", b""), "Cannot decode"),
        ((A, A), "needs its rate"),
        (((RATE, A), (RATE, A)), r"\(samples, rate\)"),
        (((np.zeros((99, 99)), RATE), (A, RATE)), "not one clip"),
        (((None, RATE), (A, RATE)), "not audio"),
    ]:
        with pytest.raises(InputError, match=words):
            diff(*sides)


def test_files_keep_every_bit(tmp_path):
    fine = A.astype(np.float64) + 1e-12
    soundfile.write(tmp_path / "fine.wav", fine, RATE, "DOUBLE")
    assert diff(tmp_path / "fine.wav", fine, rate=RATE).identical
    assert diff((tmp_path / "fine.wav").read_bytes(), A, rate=RATE).kind == "close"


def test_the_plot_shows_both_waveforms_and_the_lag():
    top, middle, lag = diff(A, slipped(A, AT, 555), rate=RATE).plot().axes
    assert (top.get_ylabel(), middle.get_ylabel()) == ("A", "B")
    values, edges, _ = lag.patches[0].get_data()
    assert list(values) == [0, 555]
    assert edges[1] == pytest.approx(AT / RATE, abs=0.02)
    assert diff(A, A[:0], rate=RATE).plot()._repr_png_().startswith(b"\x89PNG")
