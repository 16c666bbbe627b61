import pytest
from judged_runs import london, result, results, run_of

from evalkit import Report
from evalkit.records import ListenerCall, WordVerdict

HUGE_SEED = 2**62 + 1


def test_samples_keep_their_types_beside_nulls():
    rows = [
        result(0, sample={"seed": HUGE_SEED, "id": "007"}, ci_judge_pass=True, text="NA"),
        result(1, "error", sample={"seed": None}),
    ]
    report = Report(run_of(rows))
    frame = report.samples()
    kinds = {"id": "string", "seed": "Int64", "ci_judge_pass": "boolean", "p_garbled": "float64"}
    kinds |= {"verdict": "category", "case": "category", "garbled": "boolean", "burst": "Int64"}
    assert {name: str(frame[name].dtype) for name in kinds} == kinds
    assert (frame.id[0], frame.text[0], frame.seed[0]) == ("007", "NA", HUGE_SEED)
    assert frame.loc[1, ["seed", "ci_judge_pass", "garbled"]].isna().all()
    assert report.to_pandas().seed[0] == HUGE_SEED


@pytest.mark.parametrize("name", ["samples", "readings", "phonemes"])
def test_an_empty_run_has_the_same_columns_and_types(name):
    empty, full = (getattr(Report(run_of(rows)), name)() for rows in ([], london()))
    assert empty.empty
    assert dict(empty.dtypes.astype(str)) == dict(full.dtypes.astype(str))


def test_the_mean_of_a_rate_column_is_the_summary_rate():
    twice = result(5, "wrong", sample={"id": "again"})
    report = Report(run_of(london(), [twice], results("ee", "down")))
    frame = report.samples()
    assert (frame.wrong.mean(), frame.garbled.mean()) == pytest.approx((4 / 30, 8 / 30))
    assert report.summary.garbled.rate == pytest.approx(8 / 30)
    assert (frame.verdict > "correct").sum() == 8 + 1 + 2


def test_a_manifest_column_is_kept_even_with_one_of_our_names():
    frame = Report(run_of(results("c", None, extra={"garbled": "yes", "speaker": "007"}))).samples()
    assert (frame.garbled[0], frame.extra_garbled[0], frame.speaker[0]) == (False, "yes", "007")


def test_a_manifests_flawed_column_keeps_its_name():
    frame = Report(run_of(results("c", None, extra={"flawed": "yes"}))).samples()
    assert (frame.flawed[0], frame.evalkit_flawed[0]) == ("yes", False)


def test_readings_name_the_judge_errors_that_the_summary_counts():
    abstains = result(0, case="french", calls=(ListenerCall("phonemes", "", None, "English only"),))
    report = Report(run_of(london(), [abstains]))
    frame = report.readings()
    assert len(frame) == 91
    counts = frame.groupby(["listener", "judge_error"], observed=False).size()
    for name, record in report.summary.listeners.items():
        assert counts[name, "false alarm"] == record.false_alarms["garbled"].count
        assert counts[name, "miss"] == record.misses["garbled"].count
    assert (counts["ci", "false alarm"], counts["forced", "miss"]) == (1, 4)
    assert frame.iloc[-1][["passed", "judge_error"]].isna().all()
    assert frame.pivot(index="id", columns="listener", values="heard").ci["london-011"] == "ランダン"


def test_phonemes_are_aligned():
    words = (
        WordVerdict("London", 0.9, 0.1, 0.6, tuple("lʌndən"), tuple("wʌŋdə")),
        WordVerdict("is", 0.5, 0.6, 0.8, tuple("ɪz"), tuple("ɪzk")),
    )
    frame = Report(run_of([result(0, "degraded", words=words)])).phonemes()
    assert list(frame.edit[:6]) == ["changed", "same", "tolerated", "same", "same", "dropped"]
    assert (frame.expected[0], frame.heard[0]) == ("l", "w")
    last = frame.iloc[-1]
    assert (last.word_index, last.word, last.position, last.heard, last.edit) == (1, "is", 2, "k", "added")
    assert frame.expected.isna().sum() == frame.heard.isna().sum() == 1
