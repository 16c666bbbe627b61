"""The blind review, in Chromium, as far as `evalkit calibrate`."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from audible_runs import audible, read_aloud
from judged_runs import result, results

from evalkit.workflows.calibrate.job import calibrate
from evalkit.workflows.report import write_report

ODD_NAMES = ["=1+1", 'a,"b"', "'quoted", " spaced ", "</script>"]


def queue(page, name):
    return [clip["id"] for clip in json.loads(page.locator("#review-data").text_content())[name]]


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["id"], row["label"], row["subset"]) for row in csv.DictReader(file)]


@pytest.fixture
def run(tmp_path):
    return audible(
        tmp_path / "run", [result(n, "wrong" if n % 2 else "correct", review=n < 4) for n in range(12)]
    )


def test_it_is_blind_takes_a_key_a_label_and_survives_a_reload(visit, run, tmp_path):
    page = visit(write_report(run, review_clips=5))
    page.click("text=Review blind")
    page.wait_for_function("document.querySelector('#review audio').currentTime > 0")
    seen = page.locator("body").inner_text()
    assert "London" in seen and "london-0" not in seen and "judged" not in seen
    first = page.locator("#review audio").get_attribute("src")
    for key in ("c", "D", "ArrowLeft", "w", "u", "ArrowRight", "Control+b"):
        page.keyboard.press(key)
    page.reload()
    assert page.locator("#review-place").inner_text() == "Clip 4 of 5"
    assert page.locator("#review audio").get_attribute("src") != first
    for key in "bcc":
        page.keyboard.press(key)
    assert "This set is done" in page.locator("#review-place").inner_text()
    labels = ["correct", "wrong", "", "broken", "correct"]
    assert saved(page, tmp_path / "labels.csv") == [
        (name, label, "random") for name, label in zip(queue(page, "random"), labels, strict=True)
    ]

    page.goto(write_report(audible(tmp_path / "other", results("ccc"))).as_uri() + "#review")
    assert page.locator("#review-place").inner_text() == "Clip 1 of 3"


def test_a_doubtful_clip_is_random_only_once_the_random_order_has_passed_it(visit, run, tmp_path):
    page = visit(write_report(run), "#review")
    drawn, doubtful = queue(page, "random"), queue(page, "doubtful")
    assert sorted(doubtful) == [f"london-00{n}" for n in range(4)]
    page.click("[data-queue=doubtful]")
    for key in "dddd":
        page.keyboard.press(key)
    page.click("[data-queue=random]")
    assert {subset for _, _, subset in saved(page, tmp_path / "a.csv")} == {"doubtful"}
    for key in "cccc":
        page.keyboard.press(key)
    last = drawn.index([name for name in drawn if name not in doubtful][3])
    rows = saved(page, tmp_path / "b.csv")
    assert {name for name, _, subset in rows if subset == "random"} == set(drawn[: last + 1])
    assert 0 < len(set(doubtful) - set(drawn[: last + 1])) < 4


def test_the_random_subset_does_not_depend_on_verdicts(visit, run):
    flipped = replace(run, results=tuple(replace(r, judgement=result(0).judgement) for r in run.results))
    drawn = [queue(visit(write_report(judged, review_clips=6)), "random") for judged in (run, flipped)]
    assert drawn[0] == drawn[1] != sorted(drawn[0])


def test_calibrate_reads_the_saved_file(visit, tmp_path):
    run = read_aloud(tmp_path / "run", 20, 20, ODD_NAMES)
    truth = {r.sample.id: r.judgement.verdict for r in run.results}
    page = visit(write_report(run), "#review")
    for name in queue(page, "random"):
        page.keyboard.press("c" if truth[name] == "correct" else "w")
    assert "'=1+1" in [name for name, _, _ in saved(page, tmp_path / "labels.csv")]
    done = calibrate(Path(run.path), tmp_path / "labels.csv", tmp_path / "ours.json")
    assert (done.before.good, done.before.garbled, done.random_labels) == (20, 20, 40)
    assert done.before.judges["panel"].false_alarms.failures == 0
