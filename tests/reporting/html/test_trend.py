"""From a red night to its clips and back, in Chromium."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from audible_runs import read_aloud
from browsing import PHONE, overflowing, text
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
    page.click("text=See it in the trend")
    assert text(page, "tr:target").startswith(red.night)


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
    assert "run folder gone" in text(page, f"#night-{gone}") and len(linked_files(page)) == 3
    page.click(f"#night-{gone} a")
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
    assert f"over the limit. Night {night.id}, run tonight" in told and "audio was pruned" in told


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
    assert "endpoint from http://old:8091 to http://new:8091" in out.splitlines()[1] and " more" not in out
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
    assert name.inner_text() == fell.night[:15] and name.bounding_box()["x"] == line.bounding_box()["x"]
    assert len(linked_files(page)) == 8 and all(file.is_file() for file in linked_files(page))
    assert overflowing(page) == []
