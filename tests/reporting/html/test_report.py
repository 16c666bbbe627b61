"""A run's page, in Chromium."""

import base64
import io
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from audible_runs import ENDPOINT, SPEECH, audible, wav
from browsing import overflowing, shown, text, unfold
from judged_runs import london, result, results
from PIL import Image

from evalkit.audio.wav import wav_bytes
from evalkit.records import ListenerCall, WordVerdict
from evalkit.reporting.html import sample_html
from evalkit.reporting.html.media import media_of
from evalkit.workflows.report import write_report

WORD = WordVerdict(
    "London", 0.9, 0.2, 0.5, tuple("lʌndən"), tuple("wʌndən"), (0.2, 0.3, 0.34, 0.38, 0.42, 0.46)
)
WARNING = "A click at seam 1 (0.250 s)."
DECODE = """async (audio) => {
  const bytes = Uint8Array.from(atob(audio.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes.buffer);
  return [...sound.getChannelData(0)];
}""".replace("RATE", str(SPEECH.rate))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    clips = [
        replace(r, sample=replace(r.sample, first_audio_s=0.1, total_s=1 + r.sample.order % 7))
        for r in london()
    ]
    clips[3] = replace(
        clips[3],
        sample=replace(clips[3].sample, chunk_samples=(SPEECH.rate // 4, len(SPEECH.samples))),
        judgement=replace(clips[3].judgement, words=(WORD,), named_words=("London",), warnings=(WARNING,)),
    )
    return audible(tmp_path_factory.mktemp("page") / "run", [*clips, result(30, "error", case="paris")])


@pytest.fixture(scope="module")
def file(run):
    return write_report(run)


def card(page, name):
    found = page.locator(".clip", has=page.locator(".id", has_text=name))
    found.evaluate("card => card.open = true")
    found.locator(".evidence").wait_for()
    return found


def test_the_top_answers_and_the_sections_bear_it_out(visit, file):
    page = visit(file)
    assert "8 of 30" in text(page, "h1")
    track = page.locator(".bars .track").last
    widths = [part.bounding_box()["width"] for part in track.locator(".stack i").all()]
    assert np.array(widths) / track.bounding_box()["width"] * 0.5 * 30 == pytest.approx([4, 4, 1], abs=0.05)
    assert "CI judge (ci) 1 of 22 4 of 4 4 of 4" in text(page, "#listeners")
    assert "london 26.7% 8/30 14.2% to 44.4% 4" in text(page, "#cases")
    assert "l → w 1 0" in text(page, "#phonemes")
    assert "(ja 1, ko 1)" in text(page, "#language")
    assert "90.8%" in text(page, "#retries")
    area, mark = (page.locator(f"#retries {part}").bounding_box() for part in (".area", ".point"))
    assert (mark["x"] + mark["width"] / 2 - area["x"]) / area["width"] == pytest.approx(8 / 30, abs=0.01)
    assert "Whole reply 4.00 7.00 7.00 7.00" in text(page, "#latency")
    assert f"endpoint {ENDPOINT}" in text(page, "#origin")
    assert page.locator("#left-out").count() == 0


def test_a_clip_shows_its_evidence_and_plays(visit, file, run):
    page = visit(file)
    clip = card(page, "london-003")
    told = " ".join(clip.inner_text().split())
    for part in (WARNING, "CI judge Wondon ✕ fail", "w a ŋ d ʌ n", "No. 4 in send order · seed 3"):
        assert part in told
    assert f"evalkit determinism {run.path} --replay london-003 --endpoint {ENDPOINT}" in told
    assert [mark.split() for mark in clip.locator("mark").all_inner_texts()] == [["l", "w"]]
    picture = clip.locator("img").bounding_box()
    starts = [clip.locator(part).bounding_box()["x"] - picture["x"] for part in (".seam", ".spoken > span")]
    assert np.array(starts) / picture["width"] * SPEECH.duration_s == pytest.approx([0.25, 0.2], abs=0.01)
    second = clip.locator(".spoken i").nth(1).bounding_box()["x"] - picture["x"]
    assert second / picture["width"] * SPEECH.duration_s == pytest.approx(0.3, abs=0.01)
    assert clip.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 100
    assert np.allclose(clip.locator("audio").evaluate(DECODE), SPEECH.samples * 0.997, atol=2e-4)

    page.click("#more")
    closed = page.locator(".clip", has_text="london-029")
    closed.locator(".play").click()
    page.wait_for_function("audio => audio.currentTime > 0", arg=closed.locator("audio").element_handle())
    assert closed.get_attribute("open") is None


def test_failures_come_first_and_clips_are_filtered_sorted_and_searched(visit, file):
    page = visit(file)
    verdicts = page.locator(".clip .verdict").all_text_contents()
    assert verdicts == ["wrong"] * 4 + ["degraded"] * 4 + ["error"] + ["correct"] * 22
    for kind, numbers in (("false alarm", [4]), ("doubtful", [3, 14]), ("warning", [3])):
        page.select_option("[name=show]", kind)
        assert shown(page) == [f"london-{number:03}" for number in numbers]
    page.select_option("[name=show]", "garbled")
    page.fill("[name=search]", "LONG time")
    assert (shown(page), text(page, "[name=count]")) == (["london-021"], "1 of 31 shown")
    page.fill("[name=search]", "ランダン")
    assert shown(page) == ["london-011"]
    page.click("#cases a")
    page.wait_for_selector("[name=count]:has-text('30 of 31')")
    page.select_option("[name=sort]", "order")
    assert shown(page) == sorted(shown(page))
    page.select_option("[name=sort]", "seconds")
    assert shown(page)[:4] == ["london-006", "london-013", "london-020", "london-027"]


def test_it_fits_a_narrow_screen_and_turns_dark(visit, file):
    page = visit(file, viewport={"width": 340, "height": 700}, color_scheme="dark")
    assert overflowing(page) == []
    style = page.evaluate(
        "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]"
    )
    ground, ink = (np.mean([int(level) for level in re.findall(r"\d+", colour)]) for colour in style)
    assert ground < 50 and ink > 200


def test_without_scripts_every_clip_still_has_its_player(visit, file):
    assert visit(file, java_script_enabled=False).locator(".clip audio").count() == 30


def test_a_failing_word_is_marked_with_its_language(visit, tmp_path):
    word = replace(WORD, word="骨头", failed=True)
    run = audible(tmp_path / "run", [result(0, "wrong", sample={"language": "zh"}, words=(word,))])
    assert visit(write_report(run)).locator("#words :lang(zh)").first.inner_text() == "骨头"


def test_text_stays_text_and_the_replay_command_is_safe(visit, tmp_path):
    markup = "</script></noscript></style><!--<x-in a=\"'><img src=//example.invalid/a>&amp;{{7*7}}"
    names = [markup, "a b; $(echo no) `echo no` 'q' \"q\" !*", "line\r\nbreak\x1b[0m", "-rf"]
    word = WordVerdict(markup, 0.9, 0.1, 0.4, (markup,), ("a",))
    judged = dict.fromkeys(("text", "reason", "thinker_fault", "detected_language"), markup) | {
        "calls": (ListenerCall("ci", markup, False, markup),),
        "words": (word,),
        "warnings": (markup + "\ud800",),
        "review": True,
    }
    verdicts = ["correct", "correct", "wrong", "wrong"]
    clips = [
        result(n, verdict, case=markup, sample={"id": name, "extra": {markup: markup}}, **judged)
        for n, (name, verdict) in enumerate(zip(names, verdicts, strict=True))
    ]
    meta = {"suite": markup, "model": markup, "tags": {markup: markup}, "settings": {markup: markup}}
    run = audible(tmp_path / "it's <b> $HOME", clips, **meta)
    page = visit(write_report(run))
    unfold(page)
    assert page.locator(".clip .text").all_text_contents() == [markup] * 4
    assert page.locator(".heard").all_text_contents() == [markup] * 4
    replayed = []
    for command in page.locator(".replay code").all_text_contents():
        words = subprocess.check_output(["bash", "-c", f"evalkit() {{ printf '%s\\0' \"$@\"; }}; {command}"])
        _, path, _, name, _, _, _ = words.decode().split("\0")
        replayed.append((path, name))
    assert sorted(replayed) == sorted((run.path, name) for name in names)
    page.click("text=Review blind")
    assert text(page, "#review-text") == markup
    assert page.locator("x-in, img:not([src^='data:'])").count() == 0
    assert page.locator("script").count() == 3


def test_a_full_page_keeps_to_its_size_and_says_what_it_left_out(visit, tmp_path):
    run = audible(tmp_path / "run", results("c" * 56 + "wwww"), lambda number: wav(number, times=4))
    file = write_report(run, tmp_path / "pages" / "small.html", max_mb=0.45, review_clips=50)
    assert 400_000 < file.stat().st_size <= 450_000
    page = visit(file)
    assert unfold(page).locator(".evidence").count() == 60
    linked = page.locator(".clip:not(:has(img))")
    assert f"spectrograms of {linked.count()} clips, none of them garbled" in text(page, "#left-out")
    assert "compressed as MP3" in text(page, "#clips > .aside")
    heard, spoken = np.array(page.locator(".clip audio").first.evaluate(DECODE)), np.tile(SPEECH.samples, 4)
    assert len(heard) == len(spoken) and np.corrcoef(heard, spoken)[0, 1] > 0.98
    linked.last.locator(".play").click()
    page.wait_for_function(
        "audio => audio.currentTime > 0", arg=linked.last.locator("audio").element_handle()
    )

    file = write_report(run, max_mb=0.1)
    page = unfold(visit(file))
    assert file.stat().st_size <= 100_000 and len(shown(page)) < 60
    assert f"{60 - len(shown(page))} clips not listed" in text(page, "#left-out")
    assert "4 of 60 clips" in text(page, "h1")


@pytest.mark.parametrize("letters", ["", "ee"])
def test_a_run_with_nothing_to_count(visit, tmp_path, letters):
    page = visit(write_report(audible(tmp_path / "run", results(letters))))
    assert "%" not in text(page, "h1") and len(shown(page)) == len(letters)
    page.click("text=Review blind")
    assert text(page, "#review-place") == "This set has no clips."


def test_odd_audio_and_an_endpoint_without_seeds(visit, tmp_path):
    odd = [np.zeros(0), np.full(900, np.nan), np.zeros(1), np.ones((4000, 2)) * 3]
    files = [*(wav_bytes(samples, 7001) for samples in odd), b"not audio"]
    page = visit(
        write_report(audible(tmp_path / "run", results("bbbbb", seed=None), files.__getitem__, seeded=False))
    )
    unfold(page)
    assert "The audio is empty." in text(page, "#clip-0")
    assert "missing or unreadable" in text(page, "#clip-4")
    assert page.locator(".clip audio").count() == 3
    assert "this endpoint takes no seed" in text(page, "#origin")


def test_a_notebook_cell_needs_no_script_and_styles_only_itself(visit, run, tmp_path):
    cell = sample_html(run.results[3], Path(run.path))
    host = "<meta charset=utf-8><table><tr><td class='text aside'>x</table>"
    styles = []
    for name, markup in (("without", host), ("with", host + cell)):
        (tmp_path / f"{name}.html").write_text(markup, "utf-8")
        page = visit(tmp_path / f"{name}.html")
        styles.append(
            page.locator("td").first.evaluate(
                "cell => ['font', 'padding', 'color'].map(k => getComputedStyle(cell)[k])"
            )
        )
    assert styles[0] == styles[1] and "<script" not in cell
    assert "Wondon" in text(page, ".evalkit") and page.locator("img").is_visible()
    assert len(page.locator("audio").evaluate(DECODE)) == len(SPEECH.samples)


def test_a_spectrogram_puts_a_tone_at_its_time_and_pitch():
    time = np.arange(24_000) / 24_000
    tone = 0.3 * np.sin(2 * np.pi * 2_000 * time) * (time > 0.5)
    url = media_of(wav_bytes(tone, 24_000), lossless=True).picture
    picture = np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("L"))
    rows, columns = picture.shape
    assert picture[:, : int(0.45 * columns)].min() > 240
    assert 8_000 * (1 - picture[:, int(0.75 * columns)].argmin() / rows) == pytest.approx(2_000, abs=100)
