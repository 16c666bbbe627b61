"""A report's list of clips, as an address, a keyboard and a phone use it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from audible_runs import audible, wav
from browsing import PHONE, PLAYING, overflowing, play_on, shown, text, unfold
from hand_readings import reading_of
from judged_runs import PAUSE, london, result

from evalkit.listeners.panels import PANELS
from evalkit.records import Verdict, WordVerdict
from evalkit.reporting.html import sample_html
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for
from evalkit.workflows.report import write_report

WRONG = [f"london-{number:03}" for number in (5, 8, 21, 24)]
LONG_CASE = "a-rather-long-name-for-one-case"
ODD_ID = "a&b=c #1?+%20"
BELOW_THE_BAR = """() => document.activeElement.closest("#list")
  && document.activeElement.getBoundingClientRect().top
    - document.querySelector(".controls").getBoundingClientRect().bottom"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    word = WordVerdict("London" * 9, 0.9, 4.2, 4.5, tuple("lʌndən"), tuple("wʌndən"), failed=True)
    long = result(30, "degraded", case=LONG_CASE, words=(word,), named_words=(word.word,), flaws=(PAUSE,))
    broken = replace(london()[5], sample=result(31, sample={"id": ODD_ID}).sample)
    broken = replace(broken, judgement=replace(broken.judgement, verdict=Verdict.BROKEN))
    folder = tmp_path_factory.mktemp("list") / "run"
    return audible(folder, [*london(), long, broken], lambda number: wav(number, 12 if number == 30 else 1))


@pytest.fixture(scope="module")
def file(run):
    return write_report(run)


def view(page):
    return [page.input_value(f"[name={name}]") for name in ("search", "show", "sort")], shown(page)


def test_back_and_reload_keep_the_menus_and_the_list_together(visit, file):
    page = visit(file)
    views = [view(page)]
    page.select_option("[name=show]", "wrong")
    views.append(view(page))
    page.select_option("[name=sort]", "seconds")
    page.locator("[name=search]").press_sequentially("long")
    last = (["long", "wrong", "seconds"], ["london-005", "london-021"])
    assert view(page) == last and views[1][1] == WRONG
    page.goto("about:blank")
    page.go_back()
    assert view(page) == last
    page.click("text=Review blind")
    page.click("text=Back to the report")
    page.reload()
    assert view(page) == last == view(visit(file, "#" + page.url.partition("#")[2]))
    for steps, expected in ((-4, views[1]), (-1, views[0])):
        page.evaluate("n => new Promise(done => { onhashchange = done; history.go(n) })", steps)
        assert view(page) == expected


def test_an_opened_clip_has_an_address_to_share(visit, file):
    page = visit(file)
    page.click("#more")
    for name in ("london-029", ODD_ID):
        card = page.locator(".clip", has=page.get_by_text(name, exact=True))
        card.evaluate("card => card.open = false")
        card.locator(".id").click()
        other = visit(file, "#" + page.url.partition("#")[2])
        focused = other.locator(".clip[open]:has(summary:focus)")
        assert focused.locator(".id").text_content() == name
        bar, top = other.locator(".controls").bounding_box(), focused.bounding_box()["y"]
        assert bar["y"] + bar["height"] - 1 <= top < 600
    other = visit(file, "#clips?clip=gone&show=error&sort=constructor")
    assert text(other, "[name=count]") == "gone is not on this page. 0 of 32 shown"
    assert view(other) == (["", "error", "rank"], [])


def test_a_finding_links_to_its_clip_and_a_search_finds_what_rows_show(visit, file):
    page = visit(file)
    page.click("#words a[data-clip]")
    page.wait_for_selector(f".clip[open]:has-text('{LONG_CASE}') summary:focus")
    for words, found in (
        ("wrong", WRONG),
        ("false alarm", ["london-004"]),
        ("False alarms", ["london-004"]),
        ("pause", [f"{LONG_CASE}-030"]),
    ):
        page.fill("[name=search]", words)
        assert shown(page) == found


def test_a_reason_names_the_changes_that_are_boxed_under_it(visit, tmp_path):
    """The likeliest rival lacks a sound that the heard phones show as changed, or as expected."""
    clips = []
    for number, phones in enumerate(("l ɔ n d ə n", "m æ n t u n", "l ʌ n d ə n")):
        reading = reading_of("London", "Lawndon", phones)
        (word,) = reading.phonemes.words
        word = replace(word, scores=replace(word.scores, margin=-30.0, rival=tuple("lndən")))
        reading = replace(reading, phonemes=replace(reading.phonemes, words=(word,)))
        sample = result(number).sample
        judgement = decide(sample, None, reading, calibration_for(PANELS["small"]))
        clips.append(replace(result(number), judgement=judgement))
    page, reasons = unfold(visit(write_report(audible(tmp_path / "run", clips)))), []
    for clip in clips:
        card = page.locator(".clip", has_text=clip.sample.id)
        reasons.append(card.locator(".reason").inner_text())
        boxed = [tuple(mark.split()) for mark in card.locator(".phones mark").all_inner_texts()]
        named = re.findall(r"(\S+) became ([^\s,]+)", reasons[-1])
        assert named == [pair for pair in boxed if pair in named] and len(named) == min(len(boxed), 3)
        assert "dropped" not in reasons[-1]
        assert "".join(clip_evidence(clip, tmp_path).items).count("^") == len(boxed)
    assert "ʌ became ɔ" in reasons[0] and "ʌ became æ" in reasons[1] and "ʌ is unclear" in reasons[2]


def test_a_row_button_names_its_clip_and_its_state(visit, file):
    page = visit(file, "#clips?clip=london-029")
    page.locator(".clip:has(:focus) audio").evaluate("one => one.loop = true")
    page.get_by_role("button", name="Play london-029").click()
    page.get_by_role("button", name="Pause london-029").click()
    page.get_by_role("button", name="Play london-029").wait_for()
    assert page.evaluate(PLAYING) == 0


def test_a_command_takes_the_focus_and_is_copied_in_a_report_and_a_notebook(visit, file, run, tmp_path):
    (cell := tmp_path / "cell.html").write_text(
        "<meta charset=utf-8>" + "".join(sample_html(run.results[n], Path(run.path)) for n in (5, 30)),
        "utf-8",
    )
    for path in (file, cell):
        page = visit(path, permissions=["clipboard-read", "clipboard-write"], viewport=PHONE)
        unfold(page)
        code = page.locator(".replay code").first
        page.locator(".replay button").first.focus()
        page.keyboard.press("Enter")
        assert page.evaluate("navigator.clipboard.readText()") == code.text_content()
        page.keyboard.press("Shift+Tab")
        assert code.evaluate("code => code === document.activeElement")
        play_on(page.locator(".evidence audio").nth(0))
        play_on(page.locator(".evidence audio").nth(1))
        assert page.evaluate(PLAYING) == 1
        assert overflowing(page) == []


def test_the_focus_never_hides_under_the_filter_bar(visit, file):
    page = visit(file, "#clips?show=garbled", viewport={"width": 800, "height": 400})
    unfold(page).locator(".clip:not([hidden]) summary").last.focus()
    gaps = []
    while (gap := page.evaluate(BELOW_THE_BAR)) is not None:
        gaps.append(gap)
        page.keyboard.press("Shift+Tab")
    assert len(gaps) > 20 and min(gaps) >= 0


@pytest.mark.parametrize("width", [360, 800])
def test_no_menu_cuts_its_text(visit, file, width):
    page = visit(file, viewport={"width": width, "height": 700})
    spare = page.locator("select:visible").evaluate_all(
        """all => all.map((menu) => {
          const copy = menu.parentElement.appendChild(menu.cloneNode(true));
          copy.style.cssText = "position: absolute; width: max-content";
          return menu.offsetWidth - copy.offsetWidth;
        })"""
    )
    assert len(spare) == 3 and min(spare) >= 0


def test_a_long_clip_a_long_word_and_every_verdict_fit_a_phone(visit, file):
    assert overflowing(visit(file, viewport=PHONE)) == []
