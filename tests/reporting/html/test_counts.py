"""From a report's conclusion to its clips: what is in view, and where each count leads."""

import re
from dataclasses import replace

import pytest
from audible_runs import audible
from browsing import PHONE, clips_behind, follow, in_view, overflowing, shown, text
from judged_runs import PAUSE, checked, london, result, results

from evalkit.options import Gating
from evalkit.records import ListenerCall, WordVerdict
from evalkit.reporting.json_text import to_data
from evalkit.stats.retakes import count_retakes, group_takes
from evalkit.stats.words.benchmark import score_benchmark
from evalkit.workflows.compare import compare_sides
from evalkit.workflows.compare_columns import compare_on
from evalkit.workflows.report import write_comparison_page, write_report
from evalkit.workflows.summary import summarise
from evalkit.workflows.sweep import rank_settings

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


def follow_counts(page, within="main"):
    """Check that each link that gives a count shows that many clips, and return the clips of each."""
    found = {}
    for link in page.locator(f"{within} a[data-show]:visible").all():
        label = link.inner_text().strip()
        if count := re.match(r"(?:[a-z_]+ )?(\d+)\b(?! word)", label):
            follow(link)
            if page.is_visible("#more"):
                page.click("#more")
            else:
                assert in_view(page.locator("#list .clip:visible summary").first)
            assert len(shown(page)) == int(count[1]), (label, link.get_attribute("href"))
            found[link.evaluate("link => link.closest('section').id"), label] = shown(page)
    return found


def unlinked_numbers(page, selector):
    """List the whole numbers above zero that are in no link."""
    texts = page.locator(selector).evaluate_all(
        """all => all.map(one => { const copy = one.cloneNode(true);
          copy.querySelectorAll("a").forEach(link => link.replaceWith(" ")); return copy.textContent })"""
    )
    return re.findall(r"(?<![\w./-])(?<!0 of )(?<!HTTP )[1-9]\d*(?![\w%]|\.\d)", " ".join(texts))


def test_every_count_leads_to_that_many_clips(visit, file):
    page = visit(file)
    panels = {"rate-chart", "cases", "slices", "turns", "by-language", "words", "listeners", "phonemes"}
    panels |= {"rates", "flaws", "language", "other-findings"}
    assert {panel for panel, _ in follow_counts(page)} >= {"", *panels}
    assert (
        unlinked_numbers(page, "h1, #listeners .table td, #flaws .table:first-of-type td, #language .fact")
        == []
    )


def test_the_conclusion_and_a_listeners_misses_lead_to_their_own_clips(visit, file):
    page = visit(file)
    garbled, heard, caught, good, *others = follow_counts(page, "h1").values()
    assert set(garbled) - set(caught) == {"paris-031", "trip-turn2-035", "trip-turn2-037"}
    assert set(caught) < set(heard) and good == ["london-004"]
    assert others == [["paris-032"], ["paris-032"], ["paris-033"]]
    follow(page.locator("#listeners .table tr:has(td:text-is('ci')) td:last-child a").first)
    assert shown(page) == ["paris-031"]


def test_the_counts_of_a_gate_a_warning_and_an_incomplete_run_are_links(visit, tmp_path):
    abstains = (ListenerCall("phonemes", "", None, "no <b>dictionary"),)
    clips = [*results("wwdcee"), *checked("vvo", "x"), result(0, case="y", calls=abstains, reread=True)]
    run = audible(tmp_path / "run", clips)
    again = replace(run.results[3], sample=replace(run.results[3].sample, id="again"))
    run = replace(run, results=(*run.results, again), panel=replace(run.panel, calibrated=False))
    page = visit(write_report(run, summary=summarise(run, Gating(max_garbled=0.1))))
    found = follow_counts(page)
    assert found["", "3/10"] == found["", "3 of 8 clips"] and found["", "1 sample"] == ["again"]
    assert found["", "2 of 11 planned samples"] == ["london-004", "london-005"]
    assert found["listeners", "1 clip"] == found["rates", "1 sample"] == ["y-000"]
    assert unlinked_numbers(page, "h1, .answer .fact, #flaws p, #flaws .table:first-of-type td") == []


def test_a_dead_case_leads_to_its_clips(visit, tmp_path):
    page = visit(write_report(audible(tmp_path / "run", [*results("wc", "a"), *results("ddddd", "a (b")])))
    follow(page.locator(".fact.bad a"))
    assert shown(page) == [f"a (b-{number:03}" for number in range(5)]


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sides")
    return {
        name: audible(folder / str(number), [*london(), *results(letters, "paris")])
        for number, (name, letters) in enumerate({"old": "c" * 12, "<x-in>'new": "w" * 11 + "e"}.items())
    }


@pytest.mark.parametrize("kind", ["comparison", "gate", "sweep"])
def test_each_count_of_a_comparison_leads_to_the_clips_of_its_side(visit, sides, tmp_path, kind):
    if kind == "sweep":
        found = rank_settings(sides, None, 0.5, [], None)
    else:
        found = compare_on(list(sides.values()), list(sides), max_increase=0.05 if kind == "gate" else None)
    page = visit(write_comparison_page(found, tmp_path / "page.html", sides), viewport=PHONE)
    counts = {label: clips for (_, label), clips in follow_counts(page).items()}
    assert set(counts["19/41"]) - set(counts["8/42"]) == set(counts["11/11"])
    assert counts["1"] == ["paris-011"] and counts["1 false alarm"] == ["london-004"]
    assert unlinked_numbers(page, "h1, .rows .figure") == []
    assert page.locator("h1 a").count() == {"comparison": 0, "gate": 2, "sweep": 1}[kind]
    follow(page.locator("a:text-is('19/41')"))
    assert set(page.locator("#list .clip:visible .flags :first-child").all_inner_texts()) == {"<x-in>'new"}
    page.locator("#list .clip:visible .play").first.click()
    page.wait_for_function("[...document.querySelectorAll('#list audio')].some(one => one.played.length)")
    assert overflowing(page) == [] and page.locator("x-in").count() == 0


def test_a_comparison_links_the_counts_of_slices_and_never_a_bare_count(visit, sides, tmp_path):
    file = write_comparison_page(compare_sides(sides, by="case"), tmp_path / "sliced.html", sides)
    assert {label for _, label in follow_counts(visit(file), "#slices")} == {"8/30", "11/11"}
    mixed = compare_sides({"old": sides["old"], "said": (5, 30)})
    page = visit(write_comparison_page(mixed, tmp_path / "mixed.html", {"old": sides["old"]}))
    assert page.locator(".answer a").all_inner_texts() == ["8/42"]


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    """Two runs that share four seeds. Each has other seeds too, and the second has a case of its own."""

    def clips(seeds, case="london"):
        timed = ({"seed": seed, "total_s": 1 + seed / 10 if seed != 3 else None} for seed in seeds)
        return [result(n, "correct" if n else "wrong", case=case, sample=one) for n, one in enumerate(timed)]

    folder = tmp_path_factory.mktemp("overlapping")
    return {
        "old": audible(folder / "old", [*clips([0, 1, 2, 3, 4, 5]), result(6, "error")]),
        "<x-in>'new": audible(folder / "new", [*clips([0, 1, 2, 3, 7, 8, 9]), *clips([0], "<x-in>'s")]),
    }


@pytest.mark.parametrize("on", ["garbled", "total_s"])
def test_a_note_on_the_pairing_leads_to_the_clips_without_a_partner(visit, overlapping, tmp_path, on):
    found = compare_on(list(overlapping.values()), list(overlapping), on)
    page = visit(write_comparison_page(found, tmp_path / "page.html", overlapping), viewport=PHONE)
    counts = {label: set(clips) for (_, label), clips in follow_counts(page).items()}
    assert counts["2 trials"] == {"london-004", "london-005"}
    assert counts["3 trials"] == {"london-004", "london-005", "london-006"}
    assert counts["1 trial"] == {"<x-in>'s-000"} and counts["1 of 7 planned samples"] == {"london-006"}
    if on == "total_s":
        assert counts["2"] == {"london-003", "london-006"} and {"5", "7", "5 samples"} < counts.keys()
    assert overflowing(page) == [] and page.locator("x-in").count() == 0


def test_the_counts_of_retakes_and_of_a_benchmark_lead_to_their_clips(visit, tmp_path):
    def read(number, verdict, case, heard="London"):
        calls = (ListenerCall("forced", heard, True),) if heard else ()
        return result(
            number, verdict, case=case, calls=calls, measures={"speaker_similarity": 0.5} if heard else {}
        )

    clips = [read(0, "correct", "good"), read(1, "degraded", "mended"), read(2, "broken", "dead", None)]
    run = audible(
        tmp_path / "run", [*clips, read(3, "wrong", "waiting", "Monday"), result(4, "error", case="down")]
    )
    retakes = count_retakes(
        group_takes(run.results), group_takes([*results("c", "mended"), *results("w", "dead")])
    )
    benchmark = score_benchmark("seed-tts-eval", run, {}, None, full_window=False)
    summary = replace(summarise(run), retakes=retakes, benchmark=benchmark)
    page = visit(write_report(run, summary=summary), viewport=PHONE)
    assert [clips_behind(link) for link in page.locator("#retakes a").all()] == [
        ["mended-001"],
        ["dead-002"],
        ["waiting-003"],
        ["good-000"],
    ]
    assert {label: set(ids) for (_, label), ids in follow_counts(page, "#benchmark").items()} == {
        "1 missing clip": {"down-004"},
        "1 broken clip": {"dead-002"},
        "1 garbled clip": {"mended-001"},
        "3 of 5 clips": {"good-000", "mended-001", "waiting-003"},
    }
    data = to_data(summary)
    assert "ids" not in data["benchmark"] and "failed_ids" not in data["retakes"]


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
