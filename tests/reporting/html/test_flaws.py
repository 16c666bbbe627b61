"""Flaws and reference clips on a run's page."""

from dataclasses import replace

import pytest
from audible_runs import SPEECH, audible, wav
from judged_runs import PAUSE, checked

from evalkit.store.run_folder import RunFolder
from evalkit.workflows.report import write_report


def with_references(path, letters, count, times=2):
    run = audible(path, checked(letters))
    names = [RunFolder(path).add_reference(wav(500 + n, times)) for n in range(count)]
    results = [
        replace(r, sample=replace(r.sample, ref_audio=names[n % count])) for n, r in enumerate(run.results)
    ]
    return replace(run, results=tuple(results))


def test_flaws_are_marked_and_filtered_beside_one_copy_of_the_reference(visit, tmp_path):
    file = write_report(with_references(tmp_path / "run", "ccpcvp", 1))
    assert file.read_text().count("data:audio/") == 6 + 1
    page = visit(file)
    assert page.inner_text(".kinds [data-show=flawed]") == "2 flawed"
    page.select_option("[name=show]", "flawed")
    assert page.locator(".clip:visible .id").all_inner_texts() == ["london-002", "london-005"]

    card = page.locator("#clip-0")
    picture, mark = (card.locator(part).bounding_box() for part in (".picture", ".picture .mark"))
    assert (mark["x"] - picture["x"]) / picture["width"] == pytest.approx(
        PAUSE.start_s / SPEECH.duration_s, abs=0.02
    )
    assert PAUSE.reason in card.locator(".readings").inner_text()
    played = "async (audio) => { await audio.play(); return audio.duration }"
    card.locator(".picture").click()
    assert card.locator(".reference audio").evaluate(played) == pytest.approx(2 * SPEECH.duration_s, abs=0.01)

    page.click("text=Review blind")
    page.wait_for_selector("#review:visible")
    seen = page.inner_text("body").replace(str(tmp_path), "").lower()
    assert not any(word in seen for word in ("flaw", "pause", "reference"))
    assert page.locator("#review audio").evaluate(played) == pytest.approx(SPEECH.duration_s, abs=0.01)


def test_references_stay_within_the_size_of_the_page(tmp_path):
    text = write_report(with_references(tmp_path / "run", "p" * 8, 8, times=20), max_mb=0.4).read_text()
    assert len(text.encode()) <= 400_000
    assert 0 < text.count('<audio id="reference-') < 8
    assert "not on this page" in text
