import pytest
from judged_runs import london, result, results, run_of

from evalkit.errors import InputError
from evalkit.records import Edits, ListenerCall, Verdict
from evalkit.stats.retry import RetryTest
from evalkit.workflows.retry import retry_on_run
from evalkit.workflows.summary import summarise


def test_both_rates_and_the_ci_judges():
    summary = summarise(run_of(london()))
    ci = summary.listeners["ci"]
    assert (summary.wrong.failures, summary.garbled.failures, ci.reported.failures) == (4, 8, 9)
    assert (ci.false_alarms["garbled"].count, ci.false_alarms["garbled"].clips) == (1, 22)
    assert ci.false_alarms["wrong"].causes == {"misheard": 3, "language": 2}
    assert summary.listeners["forced"].misses["garbled"].causes == {"language prior": 4}
    assert summary.listeners["forced"].misses["wrong"].count == 0


def test_an_abstention_is_neither_a_pass_nor_a_fail():
    calls = (ListenerCall("phonemes", "", None, "English only"),)
    record = summarise(run_of([result(0, "wrong", calls=calls), result(1, calls=calls)])).listeners[
        "phonemes"
    ]
    assert (record.abstained, record.reported.trials, record.misses["wrong"].clips) == (
        {"English only": 2},
        0,
        0,
    )


def test_a_reply_without_audio_fails_every_listener():
    silent = result(99, "broken", sample={"audio": None, "audio_sha256": None})
    assert summarise(run_of(london(), [silent])).listeners["ci"].reported.failures == 10


def test_a_thinker_fault_is_not_a_garble():
    summary = summarise(run_of([result(0, thinker_fault="wrote Paris")]))
    assert (summary.garbled.failures, summary.thinker_faults[0].reason) == (0, "wrote Paris")


def test_edits_are_pooled_and_not_averaged():
    summary = summarise(
        run_of([result(0, word_edits=Edits(1, 1)), result(1, word_edits=Edits(0, 9)), result(2)])
    )
    assert (summary.wer.rate, summary.phoneme_error.rate) == (0.1, None)


def test_drift_is_by_verdict_and_against_the_samples_own_language():
    korean = result(1, detected_language="ko", tone_tags=0, sample={"language": "ko"})
    british = result(2, detected_language="en", tone_tags=0, sample={"language": "en-gb"})
    drift = summarise(
        run_of([result(0, "wrong", detected_language="zh", tone_tags=2), korean, british])
    ).drift
    assert (drift[Verdict.WRONG].other_languages, drift[Verdict.WRONG].tone_tagged) == ({"zh": 1}, 1)
    assert (drift[Verdict.CORRECT].other_languages, drift[Verdict.CORRECT].tone_tagged) == ({}, 0)


def test_no_tone_tags_in_the_model_is_not_zero():
    assert summarise(run_of(london())).drift[Verdict.CORRECT].tone_tagged is None


@pytest.mark.parametrize(
    ("calibrated", "on", "failures"), [(True, None, 8), (False, None, 4), (False, "garbled", 8)]
)
def test_retry_odds_follow_the_panels_default_rate(calibrated, on, failures):
    report = retry_on_run(run_of(london(), calibrated=calibrated), RetryTest(), on=on)
    assert report.outlook.attempt_pass == pytest.approx((1 - failures / 30) ** 5)
    assert list(report.judges) == ["wrong", "garbled", "flawed", "ci", "forced", "phonemes"]


def test_retry_names_the_worst_case_and_can_take_it_alone():
    run = run_of(results("ccc", "good"), results("www", "bad"))
    assert "bad is garbled in 3/3" in retry_on_run(run, RetryTest()).notes[0]
    assert retry_on_run(run, RetryTest(), case="bad").outlook.test_pass == 0
    with pytest.raises(InputError, match="good, bad"):
        retry_on_run(run, RetryTest(), case="nope")


def test_retry_needs_something_to_count():
    with pytest.raises(InputError, match="no sample to count"):
        retry_on_run(run_of(results("ee")), RetryTest())
