from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import result, run_of

from evalkit.records import Case
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.slice_labels import labels_by


def with_column(name, values):
    return run_of([result(n, sample={"extra": {name: str(value)}}) for n, value in enumerate(values)])


def labels(name, *runs):
    return [list(of_run.values()) for of_run in labels_by(name, runs)]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(-50, 500), min_size=11, unique=True), st.lists(st.integers(-50, 500)))
def test_bands_are_shared_by_the_runs_and_hold_their_values(first, second):
    a, b = labels("age", with_column("age", first), with_column("age", second or [0]))
    bands = {}
    for value, label in zip(first + (second or [0]), a + b, strict=True):
        ends = list(map(int, label.split(" to ")))
        assert ends[0] <= value <= ends[-1]
        assert bands.setdefault(value, label) == label
    assert len(set(a + b)) <= 4


def test_bands_are_of_equal_size_and_blanks_are_a_slice_of_their_own():
    (found,) = labels("snr", with_column("SNR", [*range(1, 21), "", "NA"]))
    assert Counter(found) == {"1 to 5": 5, "6 to 10": 5, "11 to 15": 5, "16 to 20": 5, "(none)": 2}


@pytest.mark.parametrize(
    ("name", "values"),
    [("speaker", range(30)), ("client_id", range(30)), ("level", [1, 2, 3]), ("x", [*range(30), "y"])],
)
def test_identifiers_few_values_and_texts_are_not_banded(name, values):
    assert labels(name, with_column(name, values)) == [list(map(str, values))]


def test_evalkits_own_labels_yield_to_a_users_column(tmp_path):
    cases = (Case("a", "?", ("Rome",), voice="aiden"), Case("b", "?", tags={"turn": "late"}))
    RunFolder.create(tmp_path / "run", RunMeta(cases=cases, settings={"voice": "ethan"}))
    samples = [
        {"text": "It is Rome", "language": "pt", "language_tag": "pt-BR", "turn": 1},
        {"text": "Hello", "turn": 2},
    ]
    found = [result(n, case=case.id, sample=samples[n]) for n, case in enumerate(cases)]
    run = run_of(found, path=str(tmp_path / "run"))
    assert labels("voice", run) == [["aiden", "ethan"]]
    assert labels("language", run) == [["pt-BR", "en"]]
    assert labels("length", run) == [["4 characters", "5 characters"]]
    assert labels("turn", run) == [["(none)", "late"]]
    assert labels("evalkit_turn", run) == [["1", "2"]]
