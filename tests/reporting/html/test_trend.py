"""From a red night to its clips and back, in Chromium."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from audible_runs import read_aloud
from browsing import PHONE, in_view, overflowing, text
from nights import Nights, clips, judge_of

from evalkit.nightly.job import NightlyJob
from evalkit.nightly.past import pin_baseline
from evalkit.nightly.record import collected_night
from evalkit.store.run_folder import RunFolder

MARKUP = "</script><x-in>"
OLD = {"endpoint": "http://old:8091", "model": "a", "server_version": "1", "settings": {"voice": "ethan"}}
NEW = {"endpoint": "http://new:8091", "model": MARKUP, "server_version": "2", "settings": {"voice": "x" * 90}}


def linked_files(page):
    links = page.locator("a:not([href^='#'])").evaluate_all("all => all.map(one => one.href)")
    return {Path(unquote(urlsplit(link).path)) for link in links}


def test_the_pages_of_an_artifact_link_each_other_wherever_it_is_unpacked(visit, tmp_path):
    nights = Nights(tmp_path / "history")
    first = nights.pin(clips(26))
    red = NightlyJob(nights.config, tmp_path / "artifact").judge(nights.folder(), judge_of(clips(90))).report
    folder = (tmp_path / "artifact").rename(tmp_path / "my downloads #1")
    shutil.rmtree(tmp_path / "history")
    page = visit(folder / "trend.html")
    assert text(page, "h1").startswith("Talker regression: 90/200")
    assert linked_files(page) == {folder / "report.html"}
    assert text(page, f"#night-{first.night} code") == f"evalkit report {tmp_path}/history/runs/0"
    page.click("text=Listen to its clips")
    assert f"Night {red.night}, run 1." in text(page, ".night") and "garbled 90 of 200" in text(page, "h1")
    page.click(".controls a")
    assert page.url.endswith("/trend.html") and in_view(page.locator("#as-of"))
    assert text(page, "#as-of code").startswith(f"evalkit history CONFIG --history {tmp_path}/history")


def test_a_history_links_every_night_and_no_page_links_pruned_audio(visit, tmp_path):
    nights = Nights(tmp_path / "history", keep_audio_nights=2)
    pruned, gone, _ = (nights.finish(clips(26)).report.night for _ in range(3))
    shutil.rmtree(tmp_path / "history/runs/1")
    last = nights.finish(clips(26)).report.night
    reports = (tmp_path / "history").rename(tmp_path / "moved") / "reports"
    for file in reports.glob("*/trend.html"):
        page = visit(file)
        assert "audio pruned" in text(page, f"#night-{pruned}")
        assert all(file.is_file() for file in linked_files(page))
    page = visit(reports / last / "trend.html")
    assert "run folder gone" in text(page, f"#night-{gone}") and len(linked_files(page)) == 4
    page.click(f"#night-{gone} td:last-child a")
    assert f"Night {gone}" in text(page, ".night")


def test_the_command_for_a_night_writes_a_report_that_names_it(visit, command, tmp_path):
    history = Nights(tmp_path / "it's here").history
    run = RunFolder(Path(read_aloud(history.path / "runs" / "tonight", 2, 1).path))
    night = replace(collected_night(run, {}, history), judged_by="small", outcome="over_limit")
    history.record(night)
    for file in run.path.rglob("*.wav"):
        file.unlink()
    (tmp_path / "nightly.yaml").write_text("suite: london")
    status, out, _ = command("history", "nightly.yaml", "--history", history.path, "--html", "trend.html")
    line = text(visit(tmp_path / "trend.html"), ".command code")
    assert status == 0 and line in out and "audio pruned" in out
    assert command(*shlex.split(line)[1:])[0] == 0
    told = text(visit(run.path / "report.html"), ".answer")
    assert (
        f"Night {night.id}, run tonight" in told and "over the limit" in told and "audio was pruned" in told
    )


def test_the_latest_night_leads_and_every_change_has_its_values(visit, command, tmp_path):
    nights = Nights(tmp_path / "history")
    for wrong in (80, 76):
        nights.finish(clips(wrong), meta=OLD)
    lost = nights.finish(clips(errors=200), meta=NEW).report
    fell = nights.finish(clips(20), meta=NEW).report
    pin_baseline(nights.history, fell.tags, [fell.night], None)
    assert [(c.previous, c.tonight) for c in fell.differences if c.setting == "model"] == [("a", MARKUP)]
    for wrong in (22, 18, 20):
        nights.finish(clips(wrong), meta=NEW)
    (tmp_path / "nightly.yaml").write_text("suite: london\nhistory: history")
    red = nights.finish(clips(45), meta=NEW).report
    out = command("history", "nightly.yaml", "--html", "pages/trend.html")[1]
    page = visit(tmp_path / "pages/trend.html", viewport=PHONE)
    headline = f"Talker regression on the latest night, {red.night}: 45/200 (22.5%) garbled."
    assert text(page, "h1") == headline == out.splitlines()[0]
    assert "endpoint from http://old:8091 to http://new:8091" in out and " more" not in out
    changes = [
        f"model: a → {MARKUP}",
        "server version: 1 → 2",
        "endpoint: http://old:8091 → http://new:8091",
        f"voice: ethan → {'x' * 90}",
    ]
    for place in (".notice:has-text('fell')", f"#night-{fell.night}", f"#night-{lost.night}"):
        assert page.locator(f"{place} li").all_inner_texts() == changes
    assert page.locator(f"#night-{red.night} li").count() == 0 == page.locator("x-in").count()
    line, name = (page.locator(part).first for part in (".area .shift", ".shift-name"))
    assert name.get_attribute("title") == fell.night and name.bounding_box()["x"] == line.bounding_box()["x"]
    assert len(linked_files(page)) == 8 and all(file.is_file() for file in linked_files(page))
    assert overflowing(page) == []


@pytest.fixture(scope="module")
def risen(tmp_path_factory):
    """Four good nights on one build, and two red ones on the next. Return the history and each night."""
    nights = Nights(tmp_path_factory.mktemp("risen") / "history", max_garbled=0.3, build="old")
    first = nights.finish(clips(26)).report
    pin_baseline(nights.history, first.tags, [first.night], None)
    reports = [nights.finish(clips(wrong)).report for wrong in (22, 24, 28)]
    nights.config = replace(nights.config, build="new")
    reports += [nights.finish(clips(wrong)).report for wrong in (80, 90)]
    return nights.config.history, [report.night for report in reports]


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1100, "height": 700}])
def test_from_the_trend_to_an_earlier_night_and_on_to_the_latest_trend(visit, risen, viewport):
    history, (*_, good, _, last) = risen
    page = visit(history / "reports" / last / "trend.html", viewport=viewport)
    page.click(f"#night-{good} a:has-text('28/200')")
    page.wait_for_selector("[name=count]:has-text('28 of 200')")
    heading = page.locator(".controls h2")
    assert good in heading.inner_text() and in_view(heading)
    heading.locator("a").click()
    page.wait_for_selector("#as-of")
    assert in_view(page.locator("#as-of")) and page.locator(f"#night-{last}").count() == 0
    page.click("#as-of a")
    page.wait_for_selector(f"#night-{last}")
    assert page.locator("#as-of").count() == 0 and all(file.is_file() for file in linked_files(page))


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1100, "height": 700}])
def test_a_late_shift_is_labelled_over_its_own_nights_with_its_build_and_counts(visit, risen, viewport):
    history, (*_, first_red, last) = risen
    page = visit(history / "reports" / "trend.html", viewport=viewport)
    last_good = page.locator(".area .point:not(.red)").last.bounding_box()
    assert page.locator(".shift-name").bounding_box()["x"] > last_good["x"] + last_good["width"]
    for place in (".notice", f"#night-{first_red}"):
        assert page.locator(f"{place} li").all_inner_texts() == ["build: old → new"]
    assert page.locator(f"#night-{last} li").count() == 0
    assert all(fact in text(page, ".notice") for fact in ("pooled", "100 of 800", "170 of 400"))
    assert overflowing(page) == []


def test_the_limit_is_drawn_by_the_job_and_by_the_command(visit, risen, command, tmp_path):
    history, _ = risen
    (tmp_path / "nightly.yaml").write_text("suite: london\nmax_garbled: 0.3")
    assert command("history", "nightly.yaml", "--history", history, "--html", "trend.html")[0] == 0
    for file in (history / "reports" / "trend.html", tmp_path / "trend.html"):
        page = visit(file)
        area, limit = (page.locator(part).bounding_box() for part in (".area", ".area .limit"))
        top = float(page.locator(".level").last.inner_text().rstrip("%"))
        assert top * (1 - (limit["y"] - area["y"]) / area["height"]) == pytest.approx(30, abs=0.5)


def test_judging_an_older_night_again_leaves_the_latest_trend_alone(tmp_path):
    nights = Nights(tmp_path, tags={"gpu": "a"})
    older = nights.folder()
    nights.add(clips(26), run=older)
    last = nights.add(clips(24)).night
    nights.add(clips(26), run=older)
    (latest,) = (tmp_path / "reports").glob("*.html")
    assert last in latest.read_text()


def clips_behind_count(page, link):
    """Follow a count to its clips, through any list of its nights. Return how many each night shows."""
    link.click()
    page.wait_for_selector(".pooled:target, #clips")
    if not page.locator(".pooled").count():
        return [int(page.locator("[name=count]").inner_text().split()[0])]
    assert in_view(page.locator(".pooled:visible h2")) and overflowing(page) == []
    counts = []
    for address in page.locator(".pooled:visible td:nth-child(2) a").evaluate_all(
        "all => all.map(a => a.href)"
    ):
        page.goto(address)
        counts.append(int(page.locator("[name=count]").inner_text().split()[0]))
    return counts


@pytest.mark.parametrize(
    ("file", "place", "expected"),
    [
        ("{last}/trend.html", "h1", {"90/200": [90], "26/200": [26]}),
        ("{last}/report.html", ".night", {"90/200": [90], "26/200": [26]}),
        ("trend.html", "h1", {"90/200": [90]}),
        ("trend.html", ".notice", {"100 of 800": [28, 24, 22, 26], "170 of 400": [90, 80]}),
    ],
)
def test_each_count_leads_to_its_nights_and_their_clips(visit, risen, file, place, expected):
    history, (*_, last) = risen
    file = history / "reports" / file.format(last=last)
    labels = visit(file).locator(f"{place} a:not(:text('That night'))").all_inner_texts()
    assert set(labels) == set(expected)
    for label, counts in expected.items():
        page = visit(file, viewport=PHONE)
        assert clips_behind_count(page, page.locator(f"{place} a:text-is('{label}')").last) == counts


def test_a_dead_cases_counts_lead_to_that_case_on_each_night(visit, tmp_path):
    nights = Nights(tmp_path / "history", keep_audio_nights=4, samples=60)
    usual = [clips(3, trials=20, case=case) for case in "abcdefgh"]
    nights.finish(*usual)
    for wrong in (2, 3):
        pin = nights.finish(*usual, clips(wrong, trials=5, case=MARKUP)).report
    pin_baseline(nights.history, pin.tags, [], 1)
    for _ in range(2):
        night = nights.finish(*usual, clips(5, trials=5, case=MARKUP))
    links = {part.text: part.link for part in night.report.headline_parts if part.link}
    assert night.report.outcome == "talker_regression" and list(links) == ["10/10", "3/5", MARKUP]
    nights.finish(*usual)  # This prunes a night, and so writes the trend's pages again.
    for label, counts in (("10/10", [5, 5]), ("3/5", [3])):
        page = visit(night.folder / "trend.html", viewport=PHONE)
        assert page.locator("x-in").count() == 0
        assert clips_behind_count(page, page.locator(f"h1 a:text-is('{label}')").first) == counts


def test_a_count_of_the_shared_cases_never_leads_to_the_clips_of_others(visit, tmp_path):
    nights = Nights(tmp_path / "history")
    first = nights.finish(clips(10), clips(7, case="dropped")).report
    pin_baseline(nights.history, first.tags, [first.night], None)
    file = nights.finish(clips(60), clips(9, case="new")).folder / "trend.html"
    for label in ("60/200", "10/200"):
        page = visit(file)
        assert clips_behind_count(page, page.locator(f"h1 a:text-is('{label}')")) == []
        assert label in text(page, ".pooled:visible table")
