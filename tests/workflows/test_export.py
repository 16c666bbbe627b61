import csv
import io
import json
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from judged_runs import london, result, results, run_of
from openpyxl.utils.escape import unescape
from scripted_server import tone, wav

from evalkit.errors import InputError
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.records import WordVerdict
from evalkit.workflows.export import export_file, export_text, rows_of

STORED = Path(__file__).parents[1] / "stored/format-1/run"
AWKWARD = 'He said "no",\nthen ロンドン\u2028!'
WORD = WordVerdict("London", 0.9, 0.1, 0.6, ("l", "ʌ"), ("w", "a"))
RUN = run_of(
    london(),
    [result(30, "degraded", text=AWKWARD, words=(WORD,), p_garbled=float("nan"), sample={"seed": 2**62 + 1})],
    [result(31, "error", text=None, sample={"seed": None})],
)


def test_jsonl_has_a_row_a_sample_with_nulls():
    rows = [json.loads(line) for line in export_text(RUN, "jsonl").split("\n")[:-1]]
    assert len(rows) == 32
    assert (rows[3]["verdict"], rows[3]["ci_judge_pass"], rows[3]["ci_heard"]) == (
        "degraded",
        False,
        "Wondon",
    )
    assert (rows[30]["text"], rows[30]["p_garbled"], rows[30]["words"][0]["end_s"]) == (AWKWARD, None, 0.6)
    assert [rows[31][key] for key in ("audio", "text", "seed", "p_garbled", "ci_judge_pass")] == [None] * 5


def test_csv_survives_awkward_text():
    table = pd.read_csv(io.StringIO(export_text(RUN, "csv")), dtype={"seed": "Int64"})
    assert (len(table), table.text[30], table.seed[30]) == (32, AWKWARD, 2**62 + 1)
    assert json.loads(table.words[30])[0]["heard_phones"] == ["w", "a"]


def test_parquet_holds_the_same_rows_in_a_fixed_schema(tmp_path):
    export_file(RUN, "parquet", tmp_path / "new" / "a.parquet")
    export_file(run_of(), "parquet", tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "new" / "a.parquet").to_pylist() == rows_of(RUN)
    assert pq.read_schema(tmp_path / "new" / "a.parquet") == pq.read_schema(tmp_path / "b.parquet")


def test_audio_leads_to_the_file_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Path(rows_of(RUN)[0]["audio"]) == tmp_path.resolve() / "reports/run/audio/london-000.wav"


def test_a_manifests_columns_never_replace_ours():
    extra = {"speaker": "F1", "verdict": "theirs", "extra_verdict": "theirs too"}
    first, second = rows_of(run_of([result(0, sample={"extra": extra}), result(1)]))
    assert (first["speaker"], first["verdict"], second["speaker"]) == ("F1", "correct", None)
    assert (first["extra_verdict"], first["extra_extra_verdict"]) == ("theirs too", "theirs")


def test_duplicates_and_errors_are_rows_but_not_trials():
    rows = rows_of(run_of(results("cce", seed=1, audio_sha256="x")))
    assert [row["trial"] for row in rows] == [True, False, False]


def test_an_unwritable_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        export_file(RUN, "csv", tmp_path)


def test_warnings_and_reread_come_between_a_manifests_columns_and_the_measures():
    (row,) = rows_of(
        run_of([result(0, sample={"extra": {"speaker": "F1"}}, warnings=("A click.",), reread=True)])
    )
    assert list(row.items())[: list(row).index("duration_s")][-4:] == [
        ("words", []),
        ("speaker", "F1"),
        ("warnings", ["A click."]),
        ("reread", True),
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, "'" + text) for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "\t1", "\r=1", " =1")),
        ("a;=1", "a;'=1"),
        *((text, text) for text in ("-3.5", "x = 2", "a\rb", "007")),
    ],
)
def test_a_csv_cell_is_never_a_formula(text, cell):
    run = run_of([result(0, text=text, p_garbled=-0.5, sample={"id": text, "extra": {text: text}})])
    (row,) = csv.DictReader(io.StringIO(export_text(run, "csv"), newline=""))
    assert (row["id"], row["text"], row[cell], row["p_garbled"]) == (cell, cell, cell, "-0.5")
    assert json.loads(export_text(run, "jsonl"))["text"] == text


def test_a_nemo_manifest_leads_to_the_whole_copied_clip(tmp_path):
    (tmp_path / "audio").mkdir()
    (tmp_path / "audio/london-008.wav").write_bytes(wav(tone(0.5)))
    wrong, extra = london()[8], {"offset": "7", "speaker": "F1"}
    cut = result(8, "wrong", calls=wrong.judgement.calls, sample={"extra": extra})
    export_file(run_of([cut, result(9, "error")], path=str(tmp_path)), "nemo", tmp_path / "out.json")
    row = json.loads((tmp_path / "out.json").read_text())
    assert (row["duration"], row["text"], row["pred_text"]) == (0.5, "London", "One day")
    assert (row["verdict"], row["speaker"], row["extra_offset"]) == ("wrong", "F1", "7")
    (clip,) = read_manifest(tmp_path / "out.json")
    assert (clip.id, clip.audio, clip.span.start_s) == ("london-008", tmp_path / "audio/london-008.wav", 0)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("list.xlsx", pd.read_excel),
        ("LIST.XLSX", pd.read_excel),
        ("list.CSV", pd.read_csv),
        ("list.tsv", pd.read_table),
        ("list.json", lambda path: pd.DataFrame(json.loads(path.read_bytes()))),
        ("list.Parquet", pd.read_parquet),
        ("list.out", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_the_ending_names_the_format(command, tmp_path, name, read):
    assert command("export", STORED, "--out", name)[0] == 0
    assert list(read(tmp_path / name)["id"]) == ["london-000", "london-001"]


@pytest.mark.parametrize(
    "flags",
    [
        *(f"--out=list.{ending}" for ending in ("xls", "ods", "html", "wav", "csv.gz", "yaml")),
        *("--format=csv --out=list.xlsx", "--format=jsonl --out=list.json", "--format=xlsx --out=list.txt"),
        "--format=xlsx",
    ],
)
def test_an_ending_that_would_be_false_is_refused(command, tmp_path, flags):
    assert command("export", STORED, *flags.split())[:2] == (2, "")
    assert not list(tmp_path.iterdir())


def test_the_records_of_this_run_and_of_another_are_kept(command, tmp_path):
    for name in ("run", "other"):
        shutil.copytree(STORED, tmp_path / name)
        for record in ("run.json", "samples.jsonl", "readings.jsonl", "audio/london-000.wav"):
            assert command("export", "run", "--out", f"{name}/{record}")[0] == 2
            assert (tmp_path / name / record).read_bytes() == (STORED / record).read_bytes()


@pytest.mark.parametrize(
    "text",
    ["=1+1", "#N/A", "007", "a\x07b\x00\r\n\ufffe", "_x0041_", "ab😀\x1b" * 20_000],
    ids=["formula", "error", "digits", "controls", "like an escape", "too long"],
)
def test_a_workbook_holds_any_text_whole_and_as_text(tmp_path, text):
    export_file(run_of([result(0, text=text, sample={"seed": 2**62 + 1})]), "xlsx", tmp_path / "a.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    parts = [cell for name, cell in cells.items() if name == "text" or name.startswith("text (")]
    assert "".join(unescape(cell.value) for cell in parts) == text
    assert all(cell.data_type == "s" and len(cell.value.encode("utf-16-le")) <= 65_534 for cell in parts)
    assert (cells["seed"].value, cells["order"].value, cells["trial"].value) == (str(2**62 + 1), 0, True)
