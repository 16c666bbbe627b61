"""What a release wrote must open in every later one. These files are never regenerated."""

from pathlib import Path

import pytest

import evalkit
from evalkit.inputs.suites.suite import load_suite
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.store.run_folder import RunFolder

FIRST = Path(__file__).parent / "format-1"


def test_a_run_folder_of_format_1():
    report = evalkit.load(FIRST / "run")
    assert [result.judgement.verdict for result in report.results] == ["correct", "wrong"]
    assert "Monday" in report.results[1].judgement.reason
    assert (
        report.results[0].sample.request["sampling_params_list"][1]["seed"] == report.results[0].sample.seed
    )
    assert all(Path(audio).is_file() for audio in report.to_pandas().audio)
    assert RunFolder.open(FIRST / "run").meta.seed == 1


def test_a_calibration_of_format_1():
    usual, stricter = (
        evalkit.load(FIRST / "run", calibration=file) for file in (None, FIRST / "calibration.json")
    )
    assert stricter.summary.panel.calibration.startswith("ours")
    assert stricter.results[0].judgement.p_garbled > usual.results[0].judgement.p_garbled


def test_a_suite_of_the_first_release():
    suite = load_suite(FIRST / "suite.yaml")
    assert [(case.id, case.match) for case in suite.cases] == [
        ("capital", "contains"),
        ("hello-qwen", "exact"),
    ]
    assert (suite.repeats, suite.cases[1].pronunciations) == (3, {"Qwen": ("kwɛn",)})


@pytest.mark.parametrize("folder", ["format-2", "release-0.2.0"])
def test_mandarin_initials_and_finals_are_still_shown(folder, tmp_path):
    report = evalkit.load(FIRST.with_name(folder) / "run")
    phonemes = report.phonemes().query("id == 'mandarin'")
    assert list(phonemes.query("edit == 'same'").expected) == ["b", "j", "ing"]
    assert list(phonemes.query("edit == 'changed'").expected) == ["ei"]
    clip = report.result("mandarin")
    assert "j ing" in "\n".join(clip_evidence(clip, report.path).items)
    assert ">ing<" in clip._repr_html_()
    assert ">ei<" in report.write_html(tmp_path / "report.html").read_text(encoding="utf-8")
