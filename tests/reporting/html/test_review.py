"""The blind review, in Chromium, as far as `evalkit calibrate`."""

import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from audible_runs import audible, read_aloud, wav
from browsing import PHONE, PLAYING, overflowing, text
from judged_runs import result, results

from evalkit.store.run_folder import RunFolder
from evalkit.workflows.calibrate.from_labels import calibrate
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.report import write_blind_review, write_report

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


@pytest.fixture(params=[write_report, write_blind_review])
def write(request):
    return request.param


def test_a_doubtful_clip_is_random_once_the_random_order_has_passed_it(visit, run, write, tmp_path):
    page = visit(write(run), "#review")
    drawn, doubtful = queue(page, "random"), queue(page, "doubtful")
    assert sorted(doubtful) == [f"london-00{n}" for n in range(4)]
    page.click("[data-queue=doubtful]")
    for key in "dddd":
        page.keyboard.press(key)
    page.click("[data-queue=random]")
    for place in (place for place, name in enumerate(drawn) if name not in doubtful):
        assert text(page, "#review-place") == f"Clip {place + 1} of 12"
        rows = saved(page, tmp_path / "labels.csv")
        assert {name for name, _, subset in rows if subset == "random"} == set(drawn[:place])
        assert page.locator(".queues output").all_inner_texts() == [f"{place} of 12", "4"]
        page.keyboard.press("c")


def test_a_reload_shows_nothing_of_the_report_at_any_moment(visit, run):
    page = visit(write_report(run), "#review")
    page.add_init_script(
        """window.seen = [];
        const main = document.getElementsByTagName("main");
        const look = () => main.length && seen.push(main[0].checkVisibility());
        new MutationObserver(look).observe(document, { childList: true, subtree: true });"""
    )
    page.reload()
    assert set(page.evaluate("seen")) == {False} and page.is_visible("#review")
    page.click("text=Back to the report")
    page.wait_for_selector("main")
    assert not page.is_visible("#review") and page.evaluate(PLAYING) == 0


def test_a_page_for_a_reviewer_is_the_same_whatever_the_verdicts(visit, run):
    file = write_blind_review(run)
    written = file.read_text()
    flipped = [
        replace(r, judgement=result(0, "degraded", p_garbled=0.7, review=r.judgement.review).judgement)
        for r in run.results
    ]
    assert write_blind_review(replace(run, results=tuple(flipped))).read_text() == written
    page = visit(file, viewport=PHONE)
    page.keyboard.press(" ")
    page.wait_for_function("document.querySelector('#review audio').currentTime > 0")
    assert text(page, "#review-text") == "London" and page.locator("a").count() == 0
    assert overflowing(page) == []


def test_a_page_for_a_reviewer_keeps_to_its_size_and_to_the_random_order(visit, tmp_path):
    run = audible(tmp_path / "run", results("c" * 20), lambda number: wav(number, times=4))
    whole = queue(visit(write_report(run)), "random")
    file = write_blind_review(run, max_mb=0.15)
    page = visit(file)
    held = queue(page, "random")
    assert file.stat().st_size <= 150_000 and 0 < len(held) < 20 and held == whole[: len(held)]
    assert f"{20 - len(held)} clips" in page.locator(".notice:visible").inner_text()


def test_keys_work_after_a_click_and_space_presses_a_focused_button(visit, run, write, tmp_path):
    page = visit(write(run), "#review")
    for spot, key, place in ((20, "c", 2), (200, "w", 3), (20, "ArrowLeft", 2)):
        page.click("#review audio", position={"x": spot, "y": 18})
        page.keyboard.press(key)
        assert text(page, "#review-place") == f"Clip {place} of 12"
    page.click("[data-label=broken]")
    page.keyboard.press(" ")
    assert text(page, "#review-place") == "Clip 3 of 12"
    page.focus("[data-label=degraded]")
    page.keyboard.press(" ")
    page.click("#review audio", position={"x": 20, "y": 18})
    assert [label for _, label, _ in saved(page, tmp_path / "labels.csv")] == [
        "correct",
        "broken",
        "degraded",
    ]


def test_a_double_click_labels_one_clip(visit, run, write, tmp_path):
    page = visit(write(run), "#review")
    page.dblclick("[data-label=wrong]")
    assert text(page, "#review-place") == "Clip 2 of 12"
    page.click("[data-label=wrong]")
    assert [label for _, label, _ in saved(page, tmp_path / "labels.csv")] == ["wrong", "wrong"]


@pytest.mark.parametrize("key", ["Enter", " "])
def test_space_replays_after_a_set_is_chosen_by_keyboard(visit, run, key):
    page = visit(write_report(run), "#review")
    page.locator("[data-queue=doubtful]").press(key)
    for pressed in ("c", "ArrowLeft"):
        page.keyboard.press(pressed)
    page.wait_for_function("document.querySelector('#review audio').ended")
    page.keyboard.press(" ")
    page.wait_for_function("!document.querySelector('#review audio').ended")
    assert text(page, "#review-place") == "Clip 1 of 4"


def test_nothing_in_the_random_set_shows_which_clips_are_doubtful(visit, run, write):
    page, seen = visit(write(run), "#review"), set()
    for _ in queue(page, "random"):
        page.keyboard.press("c")
        seen.add(text(page, "[data-queue=doubtful]"))
    assert len(seen) == 1
    page.click("[data-queue=doubtful]")
    assert text(page, "#review-doubtful") == "4 of 4"


def test_of_two_tabs_only_the_one_in_use_plays(visit, run):
    first = visit(write_report(run), "#review")
    second = first.context.new_page()
    second.goto(first.url)
    for page in (first, second):
        page.evaluate("document.querySelector('#review audio').loop = true")
    for place, (used, other) in enumerate([(first, second), (second, first)], start=2):
        used.click("[data-label=correct]")
        other.wait_for_selector(f"text=Clip {place} of 12")
        used.wait_for_function("document.querySelector('#review audio').currentTime > 0")
        assert (used.evaluate(PLAYING), other.evaluate(PLAYING)) == (1, 0)
    first.click("#review-again")
    second.wait_for_function(f"{PLAYING} === 0")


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


@pytest.mark.parametrize("flags", [[], ["--blind"]])
def test_from_labels_to_a_calibrated_report_by_the_commands_of_the_pages(visit, command, tmp_path, flags):
    """Three copies and a broken signal are labelled too, and count for nothing."""
    folder = RunFolder(Path(read_aloud(tmp_path / "my run", 16, 16).path))
    samples, readings = folder.samples(), list(folder.iter_readings(only=["clip-0", "clip-16"]))
    for number, like in enumerate((0, 1, 16, 17), start=32):
        silent = (
            {"forced": None, "ci": None, "phonemes": None, "signal_fault": "silence"} if like == 17 else {}
        )
        extra = replace(samples[like], id=f"extra-{number}", order=number, seed=number)
        folder.add_sample(extra, wav(number if silent else like))
        folder.add_reading(readings[like >= 16] | {"sample": extra.id} | silent)
    run = load_results(folder.path)
    assert run.panel.name == "small" and run.results[-1].judgement.verdict == "broken"
    keys = {r.sample.id: r.judgement.verdict[0] for r in run.results}

    def follow(page, place):
        return [command(*shlex.split(line)[1:]) for line in page.locator(f"{place} code").all_text_contents()]

    assert command("report", "my run", *flags)[0] == 0
    page = visit(folder.path / ("review.html" if flags else "report.html"), "#review")
    for name in queue(page, "random"):
        before = text(page, "#review-counts")
        if page.is_hidden("#review-calibrate") and "14 g" in before:
            saved(page, tmp_path / "labels.csv")
            status, _, refusal = follow(page, "#review-calibrate")[0]
            assert status == 2 and before.partition(".")[0] in " ".join(refusal.split())
        page.keyboard.press(keys[name])
        if page.is_visible("#review-calibrate"):
            break
    assert "14 g" in before and "Enough to calibrate. Not counted" in text(page, "#review-counts")
    fitted = f"fitted on {len(saved(page, tmp_path / 'labels.csv'))} labelled clips of my run"
    (status, out, _), (_, told, _) = follow(page, "#review-calibrate")
    assert status == 0 and page.locator("#review-calibrate code").last.inner_text() in out and fitted in told

    _, told, _ = command("report", "my run")
    page = visit(folder.path / "report.html")
    newer = f"A newer calibration, {fitted}, is not in use."
    assert newer in " ".join(told.split())
    assert newer in text(page, "#unused") and run.panel.calibration in text(page, "#origin")
    assert follow(page, "#unused")[0][0] == 0
    page.reload()
    assert "calibration my run (" in text(page, ".answer") and fitted in text(page, "#origin")
    assert fitted in text(page, ".answer") and page.locator("#unused").count() == 0
