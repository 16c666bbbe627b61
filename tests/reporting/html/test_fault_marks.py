"""The marks of a long recording's faults, in Chromium."""

from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from audible_runs import audible
from browsing import overflowing, play_on, text, unfold
from judged_runs import result

from evalkit.audio.wav import wav_bytes
from evalkit.records import Fault, Flaw, FlawKind, SentenceVerdict, Verdict, WordVerdict
from evalkit.reporting.html import origin
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.report import write_report

DURATION_S, RATE = 40, 8_000
TEXT = "The ferry <b> was late. Nobody minded. It came at last." + " …" * 20
WORDS = ("The", "ferry", "b", "was", "late", "Nobody", "minded", "It", "came", "at", "last")
FAULTS = (
    Fault(
        "changed", Verdict.WRONG, 'ferry was heard as "<img src=x>"', 10.0, 10.2, first_word=1, word_count=1
    ),
    Fault("lost", Verdict.WRONG, "skipped", 20.0, 20.0, first_word=5, word_count=2),
    Fault("extra", Verdict.WRONG, "extra speech", 30.0, 34.0, first_word=11),
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    recording = result(
        0,
        "wrong",
        text=TEXT,
        words=tuple(WordVerdict(word, 0.1) for word in WORDS),
        faults=FAULTS,
        flaws=(Flaw(FlawKind.PAUSE, 24.0, 28.0, "silence"),),
        sentences=(SentenceVerdict(Verdict.WRONG, 1.0, 0.0, DURATION_S, 0, len(WORDS)),),
    )
    short = replace(recording.judgement, faults=FAULTS[:1], flaws=(), sentences=())
    run = audible(tmp_path_factory.mktemp("page") / "run", [recording, replace(result(1), judgement=short)])
    sound = wav_bytes(0.1 * np.sin(np.arange(DURATION_S * RATE)), RATE)
    RunFolder.open(run.path).audio_path(run.results[0].sample).write_bytes(sound)
    return run


@pytest.fixture(scope="module")
def file(run):
    return write_report(run)


def test_the_script_is_marked_and_the_strip_shows_when(visit, file):
    long, short = unfold(visit(file)).locator(".evidence").all()
    assert long.locator(".script").inner_text() == TEXT
    assert long.locator(".script mark").all_inner_texts() == ["ferry", "Nobody minded", ""]
    wordless = long.locator(".script mark").last
    assert wordless.evaluate("one => getComputedStyle(one, '::before').content") == '"extra"'
    assert wordless.bounding_box()["width"] > 24
    assert long.locator(".fault-count b").inner_text() == "3 faults and 1 flaw."
    assert long.locator(".strip-scale span").all_inner_texts() == ["0.0 s", "20.0 s", "40.0 s"]
    assert long.locator("li b").all_inner_texts() == ["changed", "lost", "pause", "extra"]
    strip = long.locator(".strip").bounding_box()
    places = [
        (mark.bounding_box()["x"] - strip["x"]) / strip["width"] for mark in long.locator(".strip i").all()
    ]
    assert places == pytest.approx([0.25, 0.5, 0.6, 0.75], abs=0.01)
    assert short.locator("mark").all_inner_texts() == ["ferry"] and not short.locator(".strip").count()


PLAYED = """all => all.filter(({played}) => played.length).map(({played, parentElement}) =>
  [played.start(0), played.end(0)].map((time) => time + Number(parentElement.dataset.start ?? 0)))"""


def played_after(mark):
    """Click a mark, and return the spans of the recording that were played."""
    mark.first.click()
    mark.page.wait_for_selector("#clip-0 .play.playing")
    mark.page.wait_for_selector("#clip-0 .play:not(.playing)")
    return mark.page.locator("#clip-0 audio").evaluate_all(PLAYED)


@pytest.mark.parametrize(
    ("selector", "at_s"), [(".script mark", 10), (".strip i >> nth=1", 20), ("li >> nth=1", 20)]
)
def test_a_click_plays_the_fault_and_stops_after_it(visit, file, selector, at_s):
    ((start_s, end_s),) = played_after(visit(file).locator(f"#clip-0 {selector}"))
    assert at_s - 1 < start_s < at_s < end_s < at_s + 5


def test_a_key_plays_it_too_and_the_card_fits_a_phone(visit, file):
    page = visit(file, viewport={"width": 375, "height": 700})
    page.locator("#clip-0 .script mark").last.press("Enter")
    page.wait_for_function("!document.querySelector('#clip-0 .excerpt:last-child audio').paused")
    assert not overflowing(page)


def test_each_fault_has_a_spectrogram_that_marks_its_time(visit, file):
    times = []
    for excerpt in visit(file).locator(".excerpt").all():
        picture, mark = (excerpt.locator(part).first.bounding_box() for part in (".picture", ".mark"))
        seconds = float(
            excerpt.locator(".timeline").evaluate("one => one.style.getPropertyValue('--seconds')")
        )
        start_s = float(excerpt.get_attribute("data-start"))
        times.append(start_s + seconds * (mark["x"] - picture["x"]) / picture["width"])
    assert times == pytest.approx([10, 20, 24, 30], abs=0.05)


def test_the_faults_play_without_the_run_folder_when_the_whole_has_no_room(visit, run, tmp_path):
    file = write_report(run, tmp_path / "small.html", max_mb=0.25)
    (tmp_path / "elsewhere").mkdir()
    page = visit(file.rename(tmp_path / "elsewhere" / file.name))
    assert not page.locator("#clip-0 .whole audio").get_attribute("src").startswith("data:")
    ((start_s, end_s),) = played_after(page.locator("#clip-0 li"))
    assert 9 < start_s < 10 < end_s < 12


@pytest.fixture
def linking(run, monkeypatch):
    """A page that holds none of the recording, as when it has no room for any."""
    monkeypatch.setattr(origin, "excerpt_spans", lambda *_: [])
    return write_report(run, Path(run.path, "linking.html"), max_mb=0.25)


def test_a_fault_with_no_excerpt_plays_from_the_run_folder(visit, linking):
    page = visit(linking)
    # Chromium counts a seek before loading as played, so the times come from the player's events.
    player = page.locator("#clip-0 audio")
    player.evaluate("one => { window.times = []; one.ontimeupdate = () => times.push(one.currentTime) }")
    played_after(page.locator("#clip-0 li >> nth=1"))
    times = page.evaluate("times")
    assert min(times) > 19 and 20 < max(times) < 25 and page.locator(".whole .notice").count() == 0


def test_a_server_that_cannot_seek_plays_the_recording_and_never_another_part_for_a_fault(browser, linking):
    handler = partial(SimpleHTTPRequestHandler, directory=linking.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_page() as page:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/{linking.name}")
            whole = page.locator("#clip-0 .whole audio")
            page.locator("#clip-0 li").last.click()
            page.wait_for_selector(".whole .notice")
            assert whole.evaluate("one => one.paused")
            play_on(whole)
            assert whole.evaluate("one => [one.paused, one.duration]") == [False, DURATION_S]
        finally:
            server.shutdown()


def test_the_blind_review_shows_the_whole_script(visit, file):
    page = visit(file, "#review")
    first = text(page, "#review-text")
    page.keyboard.press("c")
    assert first == text(page, "#review-text") == TEXT


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Ten minutes with 45 faults, of which the last begins at the very end of its neighbour's excerpt."""
    starts = [*range(5, 575, 13), 565.6]
    faults = tuple(
        Fault("changed", Verdict.WRONG, "changed", at_s, at_s + 0.2, first_word=1, word_count=1)
        for at_s in starts
    )
    sentences = (SentenceVerdict(Verdict.WRONG, 1.0, 0.0, 600, 0, len(WORDS)),)
    words = tuple(WordVerdict(word, 0.1) for word in WORDS)
    recording = result(
        0, "wrong", text=TEXT, words=words, faults=faults, sentences=sentences, measures={"duration_s": 600.0}
    )
    sound = wav_bytes(0.1 * np.sin(np.arange(600 * RATE)), RATE)
    return audible(tmp_path_factory.mktemp("crowded") / "run", [recording], lambda _: sound)


CHOSEN = """async (mark) => {
  mark.click();
  const audio = [...document.querySelectorAll("audio")].find((one) => !one.paused);
  await new Promise((done) => audio.addEventListener("playing", done, { once: true }));
  const start = Number(audio.parentElement.dataset.start), at = start + audio.currentTime;
  audio.pause();
  return at < mark.dataset.from && mark.dataset.from - at < 1 && mark.dataset.until <= start + audio.duration;
}"""


def test_every_fault_plays_without_the_run_folder_however_late_it_is(visit, crowded, tmp_path):
    file = write_report(crowded, tmp_path / "page.html", max_mb=1.5)
    (tmp_path / "elsewhere").mkdir()
    page = visit(file := file.rename(tmp_path / "elsewhere" / file.name))
    assert file.stat().st_size <= 1.5e6 and page.locator(".unheard").count() == 0
    assert not page.locator(".whole audio").get_attribute("src").startswith("data:")
    marks = page.locator(".fault-list li")
    marks.last.click()
    page.wait_for_selector("#clip-0 .play.playing")
    page.wait_for_selector("#clip-0 .play:not(.playing)")
    assert [mark.evaluate(CHOSEN) for mark in marks.all()] == [True] * 45


def test_a_page_stays_within_its_size_and_counts_the_faults_that_it_has_no_room_for(visit, crowded, tmp_path):
    file = write_report(crowded, tmp_path / "page.html", max_mb=0.3)
    page = visit(file)
    held = page.locator(".excerpt, .undrawn").count()
    assert file.stat().st_size <= 0.3e6 and held and f"{45 - held} of these 45" in text(page, ".unheard")


def test_a_page_that_holds_the_whole_recording_repeats_only_the_parts_that_it_draws(visit, crowded, tmp_path):
    page = visit(write_report(crowded, tmp_path / "page.html", max_mb=8))
    assert page.locator(".whole audio").get_attribute("src").startswith("data:")
    assert page.locator(".undrawn, .unheard").count() == 0
