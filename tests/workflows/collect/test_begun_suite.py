"""Runs whose `read` cases were all instructed in English, as release 0.2.0 did."""

from dataclasses import replace

import pytest
from scripted_talker import GOOD

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.begun_suite import suite_as_begun

IN_ENGLISH = "Read the following text aloud, exactly as written, and say nothing else: "
OPTIONS = CollectOptions(GOOD, repeats=2, seed=1, progress=False)


@pytest.fixture
def suite():
    whole = load_suite("sentences-de")
    return replace(whole, cases=whole.cases[:2])


@pytest.fixture
def old_suite(suite):
    return replace(suite, cases=tuple(replace(c, prompt=IN_ENGLISH + c.expect[0]) for c in suite.cases))


def test_a_run_resumes_with_the_prompts_that_it_began_with(suite, old_suite, tmp_path):
    collect(old_suite, OPTIONS, tmp_path / "old")
    rows = tmp_path / "old" / "samples.jsonl"
    rows.write_text(rows.read_text().splitlines(keepends=True)[0])
    resumed = collect(suite, OPTIONS, tmp_path / "old")
    assert (resumed.sent, resumed.kept, resumed.meta.cases) == (3, 1, old_suite.cases)
    assert collect(suite, OPTIONS, tmp_path / "old").sent == 0
    assert collect(suite, OPTIONS, tmp_path / "new").meta.cases == suite.cases != old_suite.cases


def test_a_changed_text_is_still_refused(suite, old_suite, tmp_path):
    collect(old_suite, OPTIONS, tmp_path / "old")
    first, second = suite.cases
    edited = replace(first, prompt=f"{first.prompt} Ja.", expect=(f"{first.expect[0]} Ja.",))
    with pytest.raises(InputError, match=first.id):
        collect(replace(suite, cases=(edited, second)), OPTIONS, tmp_path / "old")


def test_the_runs_of_one_folder_are_asked_alike(suite, old_suite, tmp_path):
    collect(old_suite, OPTIONS, tmp_path / "first-side")
    as_begun = suite_as_begun(suite, tmp_path)
    assert as_begun.cases == old_suite.cases
    assert as_begun.notes
