"""The pages of a comparison, a diff and a trend, in Chromium, at a narrow width."""

import re

import numpy as np
import pytest
from audible_runs import SPEECH, audible, wav
from browsing import PHONE, PLAYING, clips_behind, in_view, overflowing, play_on, text
from build_jobs import Talkers, job
from heard_runs import script_judge
from judged_runs import london, result, results, run_of
from nights import Nights, clips

from evalkit.api.compare import ShownColumn
from evalkit.api.results import Report
from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.waveforms.diff.check import diff
from evalkit.waveforms.diff.page import write_diff_page
from evalkit.workflows.builds.bisection_report import write_bisection_page
from evalkit.workflows.builds.first_bad import bisect
from evalkit.workflows.compare import compare_sides
from evalkit.workflows.compare_columns import compare_on
from evalkit.workflows.report import write_comparison_page

MARKUP = "</script><x-in>"
SEAM = SPEECH.rate // 3
SLIPPED = np.concatenate([SPEECH.samples[:SEAM], SPEECH.samples[SEAM - 555 :]])


@pytest.fixture
def read(visit):
    def open_page(file):
        page = visit(file, viewport=PHONE)
        conclusion = page.locator(".masthead + .answer > h1:first-child")
        assert in_view(conclusion) and conclusion.inner_text().endswith(".")
        assert overflowing(page) == []
        assert page.locator("x-in").count() == 0
        return page, " ".join(page.locator("main").inner_text().split())

    return open_page


def test_a_comparison(read, tmp_path):
    before = run_of(results("c" * 20, "same"), results("c" * 20, MARKUP))
    after = run_of(results("c" * 20, "same"), results("w" * 16 + "cccc", MARKUP))
    _, told = read(write_comparison_page(compare_sides({"old": before, MARKUP: after}), tmp_path / "a.html"))
    assert f"{MARKUP} fails more often than old." in told
    assert "16/40 40.0%" in told and "Overall +40.0" in told
    assert f"{MARKUP} differs +80.0" in told and "same differs" not in told
    counts = compare_sides({"a": (9, 30), "b": (6, 30), "c": (0, 30)})
    assert read(write_comparison_page(counts, tmp_path / "b.html"))[0].locator(".gaps").count() == 3


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1100, "height": 700}])
def test_the_scale_stays_in_sight_of_every_case_and_each_figure_has_a_column(visit, tmp_path, viewport):
    sides = {
        side: run_of(*(results(letters, f"case-{n}") for n in range(50)))
        for side, letters in (("old", "cccc"), ("new", "wccc"))
    }
    page = visit(write_comparison_page(compare_sides(sides), tmp_path / "a.html"), viewport=viewport)
    page.click(".answer summary")
    scale, row = page.locator(".cases .scale"), page.locator(".cases .row").nth(30)
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    assert scale.bounding_box()["y"] == 0
    assert scale.locator(".figure").all_inner_texts() == ["points", "95% interval", "failures", "p"]
    assert row.locator(".figure").all_inner_texts()[::2] == ["+25.0", "0/4 → 1/4"]
    for heading, figure in ((".figure", ".figure"), (".ticks", ".track")):
        above, below = (
            [one.bounding_box()["x"] for one in part.all()]
            for part in (scale.locator(heading), row.locator(figure))
        )
        assert above == below
    assert overflowing(page) == []


def test_a_comparison_plays_a_beside_b_for_the_pairs_that_differ(read, tmp_path):
    runs = {
        name: audible(tmp_path / folder, results(letters))
        for name, folder, letters in (("old", "a", "ccwwce"), (MARKUP, "b", "cwwcww"))
    }
    page, _ = read(write_comparison_page(compare_sides(runs, by="length"), tmp_path / "a.html", runs))
    pairs = page.locator(".pair").all()
    outcomes = [pair.locator(".verdict").all_inner_texts() for pair in pairs]
    assert outcomes == [["correct", "wrong"], ["correct", "wrong"], ["wrong", "correct"]]
    assert page.locator("#slices td").all_inner_texts()[1:3] == ["2/5", "4/6"]
    for player in pairs[0].locator("audio").all():
        play_on(player)
        assert page.evaluate(PLAYING) == 1
        assert player.evaluate("one => one.duration") == pytest.approx(SPEECH.duration_s, abs=0.01)
    page.set_viewport_size({"width": 1100, "height": 700})
    assert page.locator(".pair").first.bounding_box()["y"] < 700
    page.click("a[href$='-better']")
    assert in_view(pairs[-1].locator(".verdict").first)
    a, b = (side.bounding_box() for side in pairs[0].locator(".side").all())
    assert a["y"] == b["y"] and a["x"] < b["x"]


def test_a_bisection_draws_each_builds_probability(read, tmp_path, monkeypatch):
    script_judge(monkeypatch, lambda sample: None)
    talkers = Talkers()
    builds = [talkers.build(name, rate) for name, rate in (("a", 0), ("b", 0), (MARKUP, 0.8), ("d", 0.8))]
    found = bisect(job(builds, tmp_path / "out"))
    page, told = read(write_bisection_page(found, tmp_path / "a.html"))
    assert found.first_bad == MARKUP and MARKUP in page.locator("h1").inner_text()
    whole = page.locator(".posterior .track").first.bounding_box()["width"]
    drawn = [bar.bounding_box()["width"] / whole for bar in page.locator(".chance").all()]
    assert drawn == pytest.approx([*(row.probability for row in found.builds), found.no_rise], abs=0.01)
    assert all(f"{row.failures}/{row.trials}" in told for row in found.builds if row.trials)
    pairs = page.locator(".pair").all()
    assert pairs and all(pair.locator(".side > p").all_inner_texts() == ["b", MARKUP] for pair in pairs)
    assert all(pair.locator(".verdict").all_inner_texts() == ["correct", "broken"] for pair in pairs)
    pairs[0].locator(".play").first.click()
    page.wait_for_function("document.querySelector('.pair audio').played.length")
    counted = [one for one in (found.before, found.after, *found.builds) if one.failures]
    links = page.locator("a[data-show='garbled']")
    assert links.all_inner_texts() == [f"{one.failures}/{one.trials}" for one in counted]
    for link, one in zip(links.all(), counted, strict=True):
        assert len(clips_behind(link)) == one.failures


def test_a_bisections_counts_of_the_ci_judge_and_of_settings_lead_to_their_clips(read, tmp_path, monkeypatch):
    script_judge(monkeypatch, lambda sample: ["London", "Lunden"] if sample.seed % 4 == 0 else None)
    builds = Talkers().builds(0, 0, 0.8, 0.8)
    found = bisect(job(builds, tmp_path / "out", collecting={"repeats": 8}), vary={"concurrency": [2]})
    page, _ = read(write_bisection_page(found, tmp_path / "a.html"))
    ci_links = page.locator(".fact:has(b:text-is('CI judge')) a").all()
    alarms = [
        (one.failures, one.failures - one.judge_errors, one.judge_errors)
        for one in (found.ci_before, found.ci_after)
    ]
    assert found.ci_before.judge_errors and found.ci_after.failures > found.ci_after.judge_errors
    assert [len(clips_behind(link)) for link in ci_links] == [n for counts in alarms for n in counts if n]
    assert [len(clips_behind(link)) for link in page.locator(".answer table a").all()] == [
        arm.failures for arm in found.sweep.arms
    ]


def test_a_comparison_of_a_column_and_a_notebook_cell_of_text(read, visit, tmp_path):
    runs = [run_of([result(n, sample={"total_s": s + n / 7000}) for n in range(20)]) for s in range(3)]
    found = compare_on(runs, [f"talker_temperature={n}" for n in range(3)], "total_s")
    assert "mean 95% interval median samples" in read(write_comparison_page(found, tmp_path / "a.html"))[1]
    (tmp_path / "cell.html").write_text(ShownColumn(**vars(found))._repr_html_())
    assert overflowing(visit(tmp_path / "cell.html", viewport=PHONE)) == []


def test_a_notebook_cell_opens_with_the_conclusion_of_the_page(visit, tmp_path):
    report = Report(audible(tmp_path / "run", london()))
    conclusion = text(visit(report.write_html()), "h1")
    assert "8 of 30" in conclusion
    for number, printed in enumerate([report, report.details()]):
        cell = tmp_path / f"cell-{number}.html"
        cell.write_text(f"<meta charset=utf-8>{printed._repr_html_()}", "utf-8")
        assert text(visit(cell), "body").startswith(conclusion)


def test_a_diff_of_two_files(read, tmp_path):
    (tmp_path / "<x-in>.wav").write_bytes(wav(0))
    (tmp_path / "b.wav").write_bytes(wav_bytes(to_pcm16(SLIPPED), SPEECH.rate))
    found = diff(tmp_path / "<x-in>.wav", tmp_path / "b.wav")
    page, told = read(write_diff_page(found, tmp_path / "diff.html"))
    assert found.summary in told and "FAILED" in told and "aligned" in told
    assert re.search(rf"\+555 samples \S+ ms\) at {found.slips[0].at_s:.3f} s", told)
    assert page.locator("polyline").count() == 3
    page.wait_for_function("[...document.querySelectorAll('audio')].every(audio => audio.duration)")
    a, b = page.evaluate("[...document.querySelectorAll('audio')].map(audio => audio.duration)")
    assert (b - a) * SPEECH.rate == pytest.approx(555, abs=1)
    for name in "AB":
        play_on(page.get_by_label(name, exact=True))
    assert page.evaluate(PLAYING) == 1


def test_a_diff_with_an_empty_side(read, tmp_path):
    found = diff(np.zeros(0), np.full(2400, 0.1), rate=24_000)
    assert "No player" in read(write_diff_page(found, tmp_path / "diff.html"))[1]


def test_a_diff_of_two_runs(read, tmp_path):
    a = audible(tmp_path / "a", results("ccc"), lambda _: wav(0))
    b = audible(
        tmp_path / "b", results("cce"), [wav(0), wav_bytes(to_pcm16(SLIPPED), SPEECH.rate)].__getitem__
    )
    page, told = read(write_diff_page(diff(a.path, b.path), tmp_path / "diff.html"))
    assert "1 of 3 pairs" in told and "london-002" in told
    assert text(page, "section:has(.wave) h2").startswith("london-001")


def test_the_nightly_job_writes_its_report_and_trend(read, tmp_path):
    nights = Nights(tmp_path, tags={"gpu": MARKUP})
    nights.pin(clips(26))
    nights.finish(clips(errors=200))
    nights.finish(clips(24))
    folder = nights.finish(clips(90), meta={"server_version": "2"}).folder
    assert "garbled 90 of 200 clips" in read(folder / "report.html")[1]
    page, told = read(folder / "trend.html")
    assert "rose from 12.5% to 45.0%" in told and "server version: unset → 2" in told and MARKUP in told
    marks = [page.locator(f".area .{kind}").count() for kind in ("point", "pinned", "red", "absent", "shift")]
    assert marks == [3, 1, 1, 1, 1]
    first, second, third = (point.bounding_box()["y"] for point in page.locator(".area .point").all())
    assert third < first < second
