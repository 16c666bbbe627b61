import asyncio
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from judged_runs import heard, london, results, run_of
from scripted_server import RATE, tone

import evalkit
from evalkit import InputError, Report
from evalkit.api import runs as api
from evalkit.records import Result
from evalkit.store.run_folder import RunFolder

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "run"


@pytest.fixture
def stored(tmp_path):
    return evalkit.load(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.fixture
def small(small_judge, monkeypatch):
    """The options that make the interface reuse the session's panel."""
    monkeypatch.setattr(api, "_last_session", small_judge)
    return {"panel": "small", "progress": False}


def test_every_public_name_resolves():
    assert [getattr(evalkit, name).__name__ for name in evalkit.__all__] == evalkit.__all__


def test_collecting_works_inside_a_running_event_loop(scripted, tmp_path):
    async def cell():
        return evalkit.collect(
            "london", scripted.url, repeats=3, concurrency=2, out=tmp_path, tags={"a": "b"}
        )

    folder = RunFolder.open(asyncio.run(cell()))
    assert ([sample.text for sample in folder.samples()], folder.meta.tags) == (["London"] * 3, {"a": "b"})
    with pytest.raises(InputError, match="has not been judged"):
        evalkit.load(tmp_path)


def test_a_function_is_a_talker(tmp_path):
    asked = []

    def talker(text, seed):
        asked.append(seed)
        return tone(0.2), RATE

    folder = evalkit.collect("london", talker, repeats=2, seed=1, out=tmp_path)
    assert [(s.seed, s.error) for s in RunFolder.open(folder).samples()] == [(seed, None) for seed in asked]
    assert len(set(asked)) == 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"repeat": 3}, TypeError, "no option 'repeat'"),
        ({"panel": "tiny"}, InputError, "`panel` must be one of"),
        ({"protocol": "morse"}, InputError, "morse"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_sent(scripted, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        evalkit.run("london", scripted.url, out=tmp_path, **options)
    assert not scripted.bodies


def test_a_model_that_fails_says_where_the_audio_is(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(api, "_last_session", None)
    options = {"forced_model": str(tmp_path), "exact": True}
    with pytest.raises(evalkit.ModelError, match="The audio is kept"):
        evalkit.run("london", scripted.url, repeats=1, out=tmp_path / "run", **options)
    assert api._last_session.options.exact


def test_columns_can_be_named_and_a_report_judged_again(small, voice, tmp_path):
    audio = voice.speak("London.", 0)
    (tmp_path / "clips").mkdir()
    soundfile.write(tmp_path / "clips" / "a.wav", audio.samples, audio.rate)
    (tmp_path / "m.csv").write_text("k,where,what\n007,a.wav,London\n")
    columns = {"id_column": "k", "audio_column": "where", "text_column": "what"}
    report = evalkit.judge(
        tmp_path / "m.csv", out=tmp_path / "run", audio_dir=str(tmp_path / "clips"), **columns, **small
    )
    assert report.result("007").judgement.verdict == "correct"
    assert evalkit.judge(report, **small).results == report.results


@pytest.mark.model
def test_the_sandbox_serves_until_it_is_closed(tmp_path):
    with evalkit.serve(garble_rate=1, faults=["no-audio"]) as sandbox:
        (sample,) = RunFolder.open(evalkit.collect("london", sandbox.url, repeats=1, out=tmp_path)).samples()
        port = int(sandbox.url.rpartition(":")[2])
        with pytest.raises(InputError, match="Cannot listen"):
            evalkit.serve(port=port)
    assert (sample.text, sample.audio) == ("London", None)
    evalkit.serve(port=port).close()


def test_a_report_shows_its_summary_with_outside_text_escaped():
    report = Report(run_of(london(), [heard(0, "wrong", "<img src=x>", "b", "c", "d", case="<b>")]))
    assert "9 of 31" in report.conclusion
    for shown in (report, report.details()):
        page = shown._repr_html_()
        assert " ".join(repr(shown).split()).startswith(report.conclusion)
        assert "9 of 31" in page and "&lt;b&gt;" in page
        assert "<img" not in page and "<b>" not in page
    assert "WER" in repr(report.details()) and "WER" not in repr(report)


def test_a_result_shows_its_player_and_is_still_a_plain_record(stored):
    first = stored.results[0]
    assert stored.result(first.sample.id) is first
    assert "<audio" in first._repr_html_()
    assert asdict(first) == asdict(Result(first.sample, first.judgement))
    assert replace(first, sample=first.sample) == first
    with pytest.raises(InputError, match=f"nearest ids are '{first.sample.id}'"):
        stored.result(first.sample.id + "x")


def test_a_report_writes_its_page(stored, tmp_path):
    assert stored.write_html() == stored.path / "report.html"
    assert stored.results[0].sample.id in stored.write_html(str(tmp_path / "page.html")).read_text()


def test_counts_compare_in_every_form():
    for sides in (("9/30", "6/30"), ((9, 30), (np.int64(6), 30)), ({"a": (9, 30)}, "6/30")):
        assert evalkit.compare(*sides).p_value == pytest.approx(0.552, abs=1e-3)


def test_reports_and_folders_compare(stored, tmp_path):
    before, after = (Report(run_of(results(letters * 20))) for letters in ("c", "w"))
    found = evalkit.compare({"before": before, "after": after})
    assert all("after fails more often than before" in text for text in (repr(found), found._repr_html_()))
    assert [label.get_text() for label in found.plot().axes[0].get_yticklabels()] == [
        "before  0/20",
        "after  20/20",
    ]
    same = evalkit.compare(stored, stored.path)
    assert [arm.name for arm in same.arms] == [str(stored.path), f"{stored.path} (2)"]
    assert "<html" in same.write_html(tmp_path / "both.html").read_text()


@pytest.mark.parametrize(
    ("sides", "options", "message"),
    [
        (["9/30"], {}, "at least two"),
        ([["9/30", "6/30"]], {}, "Cannot compare a list"),
        ([(0.3, 30), "6/30"], {}, "Cannot compare a tuple"),
        (["9/30", "6/30"], {"on": "bad"}, "The rates are wrong, garbled and flawed"),
        ([Report(run_of(london())), Report(run_of(london(), key="other"))], {}, "judged differently"),
    ],
)
def test_what_cannot_be_compared(sides, options, message):
    with pytest.raises(InputError, match=message):
        evalkit.compare(*sides, **options)
