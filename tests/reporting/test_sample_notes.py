"""Warnings on samples, second readings and missing seeds, in each form of the summary."""

import json

import pytest
from judged_runs import result, results, run_of

from evalkit.nightly.reports.night import night_document
from evalkit.nightly.results import NightReport, Outcome
from evalkit.reporting.json_text import to_json
from evalkit.reporting.markdown.render import as_markdown
from evalkit.reporting.results.summary import summary_document
from evalkit.reporting.terminal.render import as_text
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.summary import summarise

CLICK = "A click at the seam at 0.96 s."


def forms(run):
    summary = summarise(run)
    night = NightReport(
        outcome=Outcome.CLEAN, headline="Clean", exit_status=0, night="n", tags={}, seed=None, summary=summary
    )
    screen = as_text(summary_document(summary), 140, details=True)
    return json.loads(to_json(summary)), screen, as_markdown(night_document(night))


def test_warned_and_reread_samples_are_counted_and_change_no_rate():
    marked = [result(0, warnings=(CLICK, "A gap."), reread=True), result(1, warnings=(CLICK,)), result(2)]
    data, screen, page = forms(run_of(marked))
    assert data["sample_warnings"] == [
        {"id": "london-000", "reason": f"{CLICK} A gap."},
        {"id": "london-001", "reason": CLICK},
    ]
    assert (data["reread"], data["garbled"]["failures"]) == (1, 0)
    assert "2 samples: london-000, london-001" in screen
    assert "Samples with warnings: 2" in page
    for text in (screen, page):
        assert CLICK in text
        assert "1 sample read again with the full window" in text


def test_a_run_without_them_does_not_mention_them():
    data, screen, page = forms(run_of(results("cc")))
    assert (data["sample_warnings"], data["reread"], data["seeded"]) == ([], 0, True)
    assert not any(word in screen + page for word in ("Warned", "warnings", "read again", "no seed"))


@pytest.mark.parametrize("seeded", [True, False])
def test_the_run_folder_says_whether_the_endpoint_took_a_seed(tmp_path, seeded):
    RunFolder.create(tmp_path, RunMeta(seeded=seeded))
    data, screen, page = forms(run_of(results("cc", seed=None), path=str(tmp_path)))
    assert data["seeded"] is seeded
    assert ["took no seed" in text for text in (screen, page)] == [not seeded] * 2
