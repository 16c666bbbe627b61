"""The commands that write pages, and those that read a review's labels. No model is loaded."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from audible_runs import STORED, read_aloud
from nights import Nights, clips

from evalkit.nightly.job import NightlyJob


@pytest.fixture
def evalkit(command):
    shutil.copytree(STORED.path, "run")
    return command


@pytest.mark.process
def test_a_run_of_the_first_format_is_reported_without_torch(tmp_path):
    shutil.copytree(STORED.path, tmp_path / "run")
    command = [sys.executable, "-X", "importtime", "-m", "evalkit", "report", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported and not {"torch", "transformers", "phonemizer"} & imported
    assert "run/report.html" in done.stdout.splitlines()[-1]
    assert ">1 of 2 clips</a>" in (tmp_path / "run" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "not a run folder"),
        (["run", "--out", "run"], "is a folder"),
        (["run", "--out", "run/run.json/page.html"], "Cannot write"),
        (["run", "--max-mb", "nan"], "above 0"),
        (["run", "--max-mb", "0.001"], "Raise --max-mb"),
        (["run", "--review-clips", "-1"], "0 clips or more"),
    ],
)
def test_bad_usage_is_explained(evalkit, arguments, message):
    status, _, err = evalkit("report", *arguments)
    assert (status, message in err, Path("run/report.html").exists()) == (2, True, False)


def test_compare_and_history_write_a_page_beside_their_json(evalkit, tmp_path):
    status, out, _ = evalkit("compare", "9/30", "6/30", "--json", "--html", "pages/compare.html")
    assert status == 0 and json.loads(out)["p_value"] > 0.05
    assert "cannot be told apart" in Path("pages/compare.html").read_text("utf-8")
    Nights(tmp_path / "h").add(clips(26))
    Path("n.yaml").write_text("suite: london\nhistory: h\n")
    status, out, _ = evalkit("history", "n.yaml", "--json", "--html", "trend.html")
    assert status == 0 and json.loads(out)["nights"][0]["id"] in Path("trend.html").read_text("utf-8")
    assert evalkit("history", "n.yaml", "--html", ".")[:2] == (2, "")


def test_a_nights_page_is_pruned_with_its_audio_and_never_outlives_its_night(tmp_path):
    nights = Nights(tmp_path, keep_audio_nights=1)
    old, new = (nights.finish(clips(26)).folder for _ in range(2))
    assert [(folder / "report.html").exists() for folder in (old, new)] == [False, True]
    NightlyJob(nights.config, new).open([tmp_path / "missing"])
    assert not (new / "report.html").exists()


def test_a_page_that_cannot_be_written_does_not_change_the_night(tmp_path):
    nights = Nights(tmp_path)
    run = nights.folder()
    page = nights.finish(clips(0), run=run).folder / "report.html"
    page.unlink()
    page.mkdir()
    report = nights.add(clips(0), run=run)
    assert report.exit_status == 0 and "pages were not all written" in report.notes[-1]


def test_only_the_random_subset_corrects_the_rate(evalkit, tmp_path):
    read_aloud(tmp_path / "many", 40, 20)
    agreeing = [f"clip-{n},{'correct' if n < 40 else 'wrong'},random" for n in range(20, 56)]
    overruling = [f"clip-{n},degraded,doubtful" for n in range(9)]

    def calibrated(header, rows, *flags):
        Path("labels.csv").write_text("\n".join([header, *rows]))
        return evalkit("calibrate", "many", "--labels", "labels.csv", *flags)

    def corrected(header, rows):
        found = json.loads(calibrated(header, rows, "--json")[1])["before"]
        assert found["good"] + found["garbled"] == 45
        return found["corrected_rate"] and found["corrected_rate"]["value"]

    rows = agreeing + overruling
    assert corrected("id,label,subset", rows) == pytest.approx(20 / 60)
    assert corrected("id,label,note", rows) == pytest.approx(20 / 60 + 9 / 45)
    assert corrected("id,label,subset", [row.replace("random", "doubtful") for row in rows]) is None
    assert "36 of the 45 labels are of the random subset" in calibrated("id,label,subset", rows)[1]
    found = json.loads(calibrated("id,label,subset", rows, "--json")[1])
    before, after = (
        sum(rates[kind]["failures"] for kind in ("false_alarms", "misses"))
        for rates in (found["before"]["judges"]["panel"], found["after"])
    )
    assert re.findall(r"\d+", found["conclusion"]) == [str(after), "45", str(before)]
    assert ("not help" in found["conclusion"]) == (after >= before)
    for header, row, message in [
        ("id,label,subset", "clip-10,correct,randm", "'randm' is not a subset"),
        ("id,label,subset,audio_sha256", "clip-10,correct,random,0abc", "other audio"),
    ]:
        status, _, err = calibrated(header, [*rows, row])
        assert (status, "line 47" in err, message in err) == (2, True, True)
