"""A card shows the evidence that decided its verdict."""

import pytest
from audible_runs import SPEECH, audible
from browsing import PHONE, text, unfold
from judged_runs import result

from evalkit.records import Fault, ListenerCall, Verdict, WordVerdict
from evalkit.workflows.report import write_report

GOOD_WORD = WordVerdict("London", 0.9, 0.1, 0.4, tuple("lʌndən"), tuple("lʌndən"))
ALL_PASS = tuple(ListenerCall(name, "London", True, "repaired") for name in ("ci", "forced", "phonemes"))


def with_extra_speech(number, start_s, calls):
    fault = Fault("extra", Verdict.WRONG, "extra speech", start_s, 0.8, probability=0.61, first_word=1)
    evidence = {"words": (GOOD_WORD,), "named_words": ("London",), "faults": (fault,), "calls": calls}
    return result(number, "wrong", p_garbled=0.75, **evidence)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """In the second clip, the extra speech has no time of its own, so its fault spans the word too."""
    one_fails = (*ALL_PASS[:2], ListenerCall("phonemes", "l ʌ n d ə n ɚ", False))
    clips = [with_extra_speech(0, 0.6, one_fails), with_extra_speech(1, 0.1, ALL_PASS)]
    return write_report(audible(tmp_path_factory.mktemp("evidence") / "run", clips))


@pytest.mark.parametrize(("card", "start_s"), [("#clip-0", 0.6), ("#clip-1", 0.4)])
def test_extra_speech_is_marked_and_timed_and_the_good_word_is_not(visit, file, card, start_s):
    page = unfold(visit(file))
    picture, mark = (page.locator(f"{card} {part}").bounding_box() for part in (".picture", ".mark"))
    ends = [(x - picture["x"]) / picture["width"] for x in (mark["x"], mark["x"] + mark["width"])]
    assert [share * SPEECH.duration_s for share in ends] == pytest.approx([start_s, 0.8], abs=0.01)
    assert page.locator(f"{card} .failed").count() == 0
    assert text(page, f"{card} time") == f"{start_s} s to 0.8 s" and "61%" in text(page, f"{card} li")


def test_a_verdict_that_no_listener_reaches_alone_is_explained(visit, file):
    page = unfold(visit(file))
    assert page.locator("#clip-0 .overruled").count() == 0
    assert "75%" in text(page, "#clip-1 .overruled")
    assert text(page, "#clip-1 table").count("miss") == 3


def test_a_failed_word_at_either_end_keeps_its_whole_label_on_a_phone(visit, tmp_path):
    spans = [(0.0, 0.05), (SPEECH.duration_s - 0.05, SPEECH.duration_s)]
    words = tuple(WordVerdict("Zwiebelkuchen", 0.9, *span, failed=True) for span in spans)
    page = visit(write_report(audible(tmp_path / "run", [result(0, "wrong", words=words)])), viewport=PHONE)
    frame = page.locator(".timeline").bounding_box()
    first, last = (label.bounding_box() for label in page.locator(".spoken b").all())
    assert first["x"] >= frame["x"] - 1 and last["x"] + last["width"] <= frame["x"] + frame["width"] + 1
