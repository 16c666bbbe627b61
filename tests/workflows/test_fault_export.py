"""`export --faults`, the choice of rows and columns, and files that spreadsheets open."""

import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from judged_runs import PAUSE, result, run_of

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import Fault, Verdict, WordVerdict
from evalkit.workflows.export import Selection, choose_format, export_file, export_text
from evalkit.workflows.judge.results import load_results

STORED = Path(__file__).parents[1] / "stored/format-1/run"
FAULTS = Selection(faults=True)
CHANGED = Fault("changed", Verdict.WRONG, 'heard as "<i>\tx"\n', 3661.5, 3661.75, "London", "=ʌ", 0.9)
SKIPPED = Fault("lost", Verdict.WRONG, "skipped", 2.0, 2.0, "It rains.")
OWN = {"source": "/books/one.flac", "source_start_s": 10.0, "extra": {"chapter": "1", "kind": "novel"}}
BOOK = result(0, "wrong", faults=(SKIPPED, CHANGED), flaws=(PAUSE,), sample=OWN)
UNTIMED = result(
    2, "broken", faults=(Fault("silent", Verdict.BROKEN, "silent"),), measures={"duration_s": 4.0}
)
RUN = run_of([BOOK, result(1), UNTIMED, result(3, "error"), result(4, thinker_fault="not Paris")])


def rows(run, **selection):
    return list(map(json.loads, export_text(run, "jsonl", Selection(**selection)).splitlines()))


def test_each_fault_and_flaw_is_a_row_on_the_clock_of_the_users_file():
    flaw, skipped, changed, untimed = rows(RUN, faults=True)
    assert list(changed)[:7] == ["id", "source", "start_s", "end_s", "kind", "text", "heard"]
    assert list(changed.values())[1:8] == ["/books/one.flac", 3671.5, 3671.75, "changed", "London", "=ʌ", 0.9]
    assert (changed["chapter"], changed["extra_kind"], skipped["start_s"]) == ("1", "novel", 12.0)
    assert (flaw["kind"], flaw["verdict"], flaw["start_s"], flaw.keys()) == (
        "pause",
        "flawed",
        10.2,
        changed.keys(),
    )
    assert (untimed["start_s"], untimed["end_s"], untimed["source"]) == (0, 4, untimed["audio"])


def test_rows_and_columns_can_be_chosen():
    assert rows(RUN, failing=True, columns=["order"]) == [{"order": order} for order in (0, 2, 3, 4)]
    assert [row["kind"] for row in rows(RUN, faults=True, failing=True)] == ["lost", "changed", "silent"]
    assert rows(RUN, samples=["london-000"], columns=["source", "chapter"]) == [
        {"source": "/books/one.flac", "chapter": "1"}
    ]
    for unknown in ({"columns": ["verdikt"]}, {"samples": ["london-9"]}):
        with pytest.raises(InputError, match=r"verdict|london-00"):
            rows(RUN, **unknown)


def test_tables_hold_the_same_rows_and_keep_their_header_when_empty(tmp_path):
    for name, run in {"some": RUN, "none": run_of([result(1)])}.items():
        for form in ("csv", "xlsx", "parquet"):
            export_file(run, form, tmp_path / f"{name}.{form}", FAULTS)
        with (tmp_path / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            header, *cells = csv.reader(file)
        sheet = list(openpyxl.load_workbook(tmp_path / f"{name}.xlsx").active.values)
        table = pq.read_table(tmp_path / f"{name}.parquet")
        assert header == list(sheet[0]) == table.column_names and "heard" in header
        assert table.to_pylist() == rows(run, faults=True) and len(cells) == len(sheet) - 1 == len(table)


def test_labels_and_subtitles(tmp_path):
    book = Selection(faults=True, failing=True, samples=["london-000"])
    for name in ("labels.txt", "cues.srt"):
        export_file(RUN, choose_format(None, tmp_path / name, book), tmp_path / name, book)
    labels = [line.split("\t") for line in (tmp_path / "labels.txt").read_text().splitlines()]
    assert [(float(start), float(end)) for start, end, _ in labels] == [(12, 12), (3671.5, 3671.75)]
    first, second = (cue.splitlines() for cue in (tmp_path / "cues.srt").read_text().strip().split("\n\n"))
    assert first[:2] == ["1", "00:00:12,000 --> 00:00:13,000"]
    assert second[:2] == ["2", "01:01:11,500 --> 01:01:12,500"] and len(second) == 3 and "<" not in second[2]
    export_file(run_of([result(1)]), "srt", tmp_path / "empty.srt", FAULTS)
    assert not (tmp_path / "empty.srt").read_text().strip()
    with pytest.raises(InputError, match="london-002"):
        export_text(RUN, "srt", FAULTS)


@pytest.mark.parametrize(
    ("form", "selection"),
    [("srt", Selection()), ("nemo", FAULTS), ("audacity", Selection(faults=True, columns=["id"]))],
)
def test_a_format_that_cannot_hold_the_selection_is_refused(form, selection):
    with pytest.raises(InputError):
        choose_format(form, None, selection)


def test_the_csv_of_an_hour_fits_a_spreadsheet(tmp_path):
    words = tuple(WordVerdict("London", 0.1, failed=number == 7) for number in range(9_000))
    text = "London " * 9_000
    export_file(run_of([result(0, "wrong", text=text, words=words)]), "csv", tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert max(len(cell) for cell in row.values()) <= 32_767
    assert row["text"] + row["text (2)"] == text and len(json.loads(row["words"])) == 1


def test_a_released_run_has_one_fault_for_each_failing_clip(command, tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    failing = [one for one in load_results(run).results if one.judgement.verdict.counts_as("garbled")]
    status, printed, _ = command("export", run, "--faults", "--columns", "id, reason")
    expected = [{"id": one.sample.id, "reason": one.judgement.reason} for one in failing]
    assert expected and (status, list(map(json.loads, printed.splitlines()))) == (0, expected)


def test_a_suites_other_columns_become_tags(tmp_path):
    (tmp_path / "lines.csv").write_text("text,scene,tags\nHello,7,mood=calm\nBye,,\n")
    with pytest.warns(match="scene"):
        cases = load_suite(str(tmp_path / "lines.csv")).cases
    assert [case.tags for case in cases] == [{"scene": "7", "mood": "calm"}, None]
