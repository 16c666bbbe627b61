"""The report shows or plays what each case gave the model."""

import numpy as np
import pytest
from judged_runs import results, run_of
from media_files import CHAT_SUITE, write_media
from scripted_server import wav

from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.report import write_report

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def judged(tmp_path):
    """A run of this suite, in which the last case fails."""
    own = write_media(tmp_path / "own")

    def judged(text):
        (own / "suite.yaml").write_text(text)
        cases = load_suite(own / "suite.yaml").cases
        RunFolder.create(tmp_path / "run", RunMeta(cases=cases)).media.add_cases(cases)
        groups = [results("w" if case is cases[-1] else "c", case.id) for case in cases]
        return run_of(*groups, path=str(tmp_path / "run"))

    return judged


def section(page):
    return page.read_text().partition('id="inputs"')[2].partition("</section>")[0]


def test_each_medium_is_shown_once_and_plays(judged, visit):
    clone = f"  - {{id: clone, read: Hello, ref_audio: b.flac, ref_text: '{MARKUP}'}}\n"
    inputs = visit(write_report(judged(CHAT_SUITE + clone))).locator("#inputs")
    assert inputs.locator("h3").all_inner_texts() == ["clone", "heard", "seen", "again"]
    assert MARKUP in inputs.inner_text() and "ethan" in inputs.inner_text()
    inputs.page.wait_for_function(
        "[...document.querySelectorAll('#inputs :is(audio, video)')].every(one => one.readyState)"
    )
    seconds = inputs.locator("audio, video").evaluate_all("all => all.map(one => one.duration)")
    assert seconds == pytest.approx([1.5, 1.2, 1], abs=0.1)
    assert inputs.locator("img").evaluate_all("all => all.map(one => one.naturalWidth)") == [40, 20]
    again = inputs.locator("figure > a")
    assert inputs.locator(again.get_attribute("href")).inner_text().strip() == "a.wav"


def test_inputs_keep_to_their_share_of_the_page(judged, tmp_path):
    for number in range(200):
        noise = np.random.default_rng(number).integers(-9000, 9000, 24_000, dtype="<i2")
        (tmp_path / f"own/{number}.wav").write_bytes(wav(noise))
    run = judged("cases:\n" + "".join(f"- {{id: q{n}, audio: {n}.wav}}\n" for n in range(200)))
    page = write_report(run, max_mb=0.6)
    shown = section(page)
    assert page.stat().st_size <= 600_000 and len(shown.encode()) <= 120_000
    assert 'src="data:audio' in shown.partition(">q199<")[2].partition("</table>")[0]
    linked = shown.rpartition('preload="none" src="')[2].partition('"')[0]
    assert (page.parent / linked).is_file() and "There is no room for" in shown


def test_a_changed_file_is_named_and_not_shown(judged, tmp_path):
    run = judged("cases:\n- {prompt: Well, image: c.png}\n")
    next((tmp_path / "run/media").iterdir()).write_bytes((tmp_path / "own/d.jpg").read_bytes())
    shown = section(write_report(run))
    assert "c.png is missing or has changed" in shown and "<img" not in shown


def test_a_run_of_prompts_has_no_such_section(judged):
    assert not section(write_report(judged("cases:\n- prompt: Well\n")))
