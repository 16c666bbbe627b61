"""From a report's conclusion to its clips: what is in view, and where each count leads."""

import re
from dataclasses import replace

import pytest
from audible_runs import audible
from browsing import PHONE, follow, in_view, overflowing, shown, text
from judged_runs import PAUSE, london, result, results

from evalkit.records import ListenerCall, WordVerdict
from evalkit.workflows.report import write_report
from evalkit.workflows.summary import summarise

CHANGED = WordVerdict("London", 0.9, 0.2, 0.5, tuple("lʌndən"), tuple("wʌndən"), failed=True)
GUESSED = WordVerdict("Niamh", 0.1, 0.2, 0.5, tuple("niv"), tuple("niv"), guessed=True)
LONG_REASON = 'London was heard as "Monday morning in the old town" at 0.2 s: l became m, and n was dropped'


def turn(number, verdict, place):
    sample = {"conversation": "trip", "turn": place, "repeat": number // 2, "language": "de"}
    return result(number, verdict, case=f"trip-turn{place}", sample=sample)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    passes = (ListenerCall("ci", "London", True, "repaired"),)
    clips = [
        *london(),
        result(30, "broken", case="paris", sample={"audio": None}),
        result(31, "wrong", case="paris", words=(CHANGED,), calls=passes, reason=LONG_REASON),
        result(32, case="paris", words=(GUESSED,), flaws=(PAUSE,), thinker_fault="not Paris"),
        result(33, "error", case="paris"),
        *(turn(34 + n, verdict, 1 + n % 2) for n, verdict in enumerate(["correct", "wrong"] * 2)),
    ]
    clips = [replace(r, sample=replace(r.sample, extra={"desk": "ab"[r.sample.order % 2]})) for r in clips]
    run = audible(tmp_path_factory.mktemp("counts") / "run", clips)
    duplicate = replace(run.results[5], sample=replace(run.results[5].sample, id="again"))
    run = replace(run, results=(*run.results, duplicate))
    return write_report(run, summary=summarise(run, by="desk"))


def test_the_first_garbled_clip_is_on_the_first_screen_and_the_details_follow_the_list(visit, file):
    page = visit(file, viewport={"width": 1280, "height": 720})
    assert in_view(page.locator("#clip-0 summary"))
    assert page.locator("#findings").bounding_box()["y"] > page.locator("#more").bounding_box()["y"]
    needing_a_look = shown(page)
    assert len(needing_a_look) == 15 and "london-004" in needing_a_look and "london-000" not in needing_a_look
    page.click("#more")
    page.reload()
    assert len(shown(page)) == 39 and page.is_hidden("#more")


def test_every_count_leads_to_that_many_clips(visit, file):
    page, counted = visit(file), set()
    for link in page.locator("a[data-show]:visible").all():
        if count := re.fullmatch(r"(\d+)(/\d+| [a-z ]+)?", link.inner_text().strip()):
            follow(link)
            assert len(shown(page)) == int(count[1]), link.get_attribute("href")
            assert in_view(page.locator(".clip:visible summary").first)
            counted.add(link.evaluate("link => link.closest('section').id"))
    panels = {"rate-chart", "cases", "slices", "turns", "by-language", "words", "listeners", "phonemes"}
    assert counted >= {"", *panels}


def test_one_term_names_a_kind_in_its_count_its_filter_its_row_and_a_search(visit, file):
    page = visit(file)
    for kind, count in (("wrong", 7), ("false alarm", 1), ("miss", 1), ("guessed", 1), ("duplicate", 1)):
        tile = page.locator(".kinds li", has=page.locator(f"[data-show='{kind}']"))
        assert tile.locator("a").inner_text() == f"{count} {kind}" and tile.locator("small").inner_text()
        page.select_option("[name=show]", label=f"{kind} ({count})")
        filtered = shown(page)
        assert all(kind in row for row in page.locator(".clip:visible summary").all_inner_texts())
        page.select_option("[name=show]", "")
        page.fill("[name=search]", kind)
        assert set(filtered) <= set(shown(page)) <= {*filtered, "again"}
        page.fill("[name=search]", "")
    assert not re.search("judge error|CI alarm|its own error", page.text_content("body"))
    assert "Longan" in text(page, ".clip:has-text('london-004') .reason")


def test_a_turn_links_to_its_conversation_in_order_and_a_menu_offers_the_groups(visit, file):
    page = visit(file, "#clips?clip=trip-turn2-037")
    page.wait_for_selector(".origin a[href*=conversation]")
    follow(page.locator(".origin a"))
    assert shown(page) == ["trip-turn1-036", "trip-turn2-037"]
    assert page.locator(".clip:visible .text:lang(de)").count() == 2
    for group, count in (("language: de", 4), ("turn: 2", 2), ("case: paris", 4), ("desk: a", 19)):
        page.select_option("[name=among]", group)
        assert len(shown(page)) == count


def test_on_a_phone_a_closed_row_has_its_whole_reason_and_a_large_button(visit, file):
    page = visit(file, "#clips?show=miss", viewport=PHONE)
    row = page.locator(".clip:visible:not([open]) summary")
    outer, reason, button = (
        part.bounding_box() for part in (row, row.locator(".reason"), row.locator(".play"))
    )
    assert row.locator(".reason").inner_text() == LONG_REASON
    assert reason["x"] + reason["width"] <= PHONE["width"]
    assert reason["y"] + reason["height"] <= outer["y"] + outer["height"]
    assert min(button["width"], button["height"]) >= 44
    assert overflowing(visit(file, viewport=PHONE)) == []


def test_a_long_list_comes_a_hundred_rows_at_a_time(visit, tmp_path):
    page = visit(write_report(audible(tmp_path / "run", results("w" * 130, audio=None))))
    counts = [len(shown(page))]
    while page.is_visible("#more"):
        page.click("#more")
        counts.append(len(shown(page)))
    assert counts == [20, 120, 130]
