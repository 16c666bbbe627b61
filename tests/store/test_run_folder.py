import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from scripted_judges import JUDGE
from scripted_server import tone, wav

from evalkit.errors import InputError
from evalkit.judges import JudgeRecord
from evalkit.records import Attempt, Case, Sample
from evalkit.store import jsonl
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path

WRITER = """
import sys
from evalkit.judges import JudgeRecord
from evalkit.records import Case, Sample
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta

run = RunFolder.create(sys.argv[1], RunMeta(suite="shared"))
run.add_case(Case(sys.argv[2], "?"))
for number in range(40):
    run.add_sample(Sample(f"{sys.argv[2]}-{number}", "x" * 20_000, None, order=NEXT_ORDER), b"audio")
    run.add_reading({"sample": f"{sys.argv[2]}-{number}", "panel": "p"})
"""


@pytest.fixture
def run(tmp_path):
    return RunFolder.create(tmp_path / "run", RunMeta(suite="s", seed=1))


def test_a_moved_folder_gives_its_samples_back_in_send_order(run, tmp_path):
    late = Sample(
        "b", "서울\u2028", None, order=1, attempts=(Attempt("now", 0.5, 200),), chunk_samples=(1, 2)
    )
    late = run.add_sample(late, wav(tone(0.1)))
    early = run.add_sample(Sample("a", None, None, pronunciations={"a": ("eɪ",)}, error="down"), None)
    moved = RunFolder.open(run.path.rename(tmp_path / "moved"))
    assert moved.samples() == [early, late]
    assert moved.audio_path(late).read_bytes() == wav(tone(0.1))


def test_any_id_gets_its_own_file_inside_the_folder(run):
    ids = [
        "a",
        "A",
        "a/b",
        "a_b",
        "../up",
        "런던",
        "서울",
        "/root",
        "..\\up",
        "a\0b",
        "a\n",
        "\ud800",
        "",
        "..",
        "con",
        "x" * 400,
        "x" * 401,
        ".",
    ]
    samples = [run.add_sample(Sample(name, "", None), ascii(name).encode()) for name in ids]
    assert len({sample.audio.lower() for sample in samples}) == len(ids)
    assert {run.audio_path(sample).parent for sample in samples} == {run.path / "audio"}
    assert [run.audio_path(sample).read_text() for sample in samples] == list(map(ascii, ids))
    assert list(run.path.parent.iterdir()) == [run.path]
    assert [sample.id for sample in RunFolder.open(run.path).samples()] == ids


@pytest.mark.parametrize("audio", ["../up.wav", "/up.wav", "audio/../../up.wav"])
def test_a_row_that_points_outside_the_folder_is_not_followed(run, audio):
    with pytest.raises(InputError, match="lies outside"):
        run.audio_path(Sample("a", "", audio))


def test_a_growing_folder_is_parsed_once_and_an_edited_one_again(run, monkeypatch):
    other, parsed, loads = RunFolder.open(run.path), [], jsonl.decode
    for name in "abc":
        other.add_sample(Sample(name, "one", None), None)
        other.add_reading({"sample": name, "panel": "p"})
        with monkeypatch.context() as patch:
            patch.setattr(jsonl, "decode", lambda line: parsed.append(line) or loads(line))
            assert run.samples()[-1].id == name
    assert len(parsed) == 3
    assert [row["sample"] for row in run.readings()] == ["a", "b", "c"]
    path = run.path / "samples.jsonl"
    path.write_text(path.read_text().replace('"one"', '"a longer text"', 1))
    assert [sample.text for sample in run.samples()] == ["a longer text", "one", "one"]
    path.write_text(path.read_text().partition("\n")[2])
    assert [sample.id for sample in run.samples()] == ["b", "c"]


def test_readings_are_iterated_by_panel_and_sample(run):
    rows = [{"sample": s, "panel": p, "n": n} for n, (s, p) in enumerate(["ap", "bp", "aq", "ap"])]
    assert list(run.iter_readings(only=["a"])) == []
    for count, row in enumerate(rows, start=1):
        run.add_reading(row)
        assert list(run.iter_readings(only="ab")) == list(run.iter_readings()) == rows[:count]
    assert [row["n"] for row in run.iter_readings("p")] == [0, 1, 3]
    assert [row["n"] for row in run.iter_readings("p", ["a"])] == [0, 3]


def test_a_folder_can_be_handed_to_another_process(run):
    assert pickle.loads(pickle.dumps(run)).meta == run.meta


def test_a_second_sample_of_one_id_is_refused_and_spares_the_first(run):
    first = run.add_sample(Sample("a", "", None), b"first")
    with pytest.raises(InputError, match="already holds"):
        RunFolder.open(run.path).add_sample(Sample("a", "", None), b"second")
    assert run.audio_path(first).read_bytes() == b"first"


@pytest.mark.process
def test_several_processes_share_a_folder(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "run", name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    run = RunFolder.open(tmp_path / "run")
    assert [sample.order for sample in run.samples()] == list(range(120))
    assert len(run.readings()) == 120
    assert set(run.cases()) == set("abc")


@pytest.mark.parametrize(
    ("tail", "kept"), [(b'{"n": 2', [1]), ('{"n": "런'.encode()[:-1], [1]), (b'{"n": 2}', [1, 2])]
)
def test_a_torn_last_line_is_survived(tmp_path, tail, kept):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b'{"n": 1}\n' + tail)
    assert [row["n"] for row in jsonl.read(path)] == kept
    jsonl.append(path, {"n": 3})
    assert [json.loads(line)["n"] for line in path.read_bytes().splitlines()] == [*kept, 3]


def test_damage_before_the_last_line_is_reported(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"n": 1}\n{"n\n{"n": 3}\n')
    with pytest.raises(InputError, match="line 2"):
        jsonl.read(tmp_path / "rows.jsonl")


def test_the_current_panel_is_named_and_unknown_keys_stay(run):
    path = run.path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    for key, threshold, current in (("a", 0.1, True), ("b", 0.2, True), ("c", 0.3, False), ("a", 0.4, False)):
        judge = replace(JUDGE, panel=replace(JUDGE.panel, key=key), threshold=threshold)
        run.record_judge(JudgeRecord(judge, "chat", {str(threshold): {"key": "k"}}), current=current)
    records = RunFolder.open(run.path).judges()
    assert {key: record.judge.threshold for key, record in records.items()} == {"a": 0.1, "b": 0.2, "c": 0.3}
    assert (run.meta.current_panel, list(records["a"].optional_listeners)) == ("b", ["0.1", "0.4"])
    assert json.loads(path.read_text())["later"] == 1


def test_another_case_of_the_same_id_is_refused(run):
    run.add_case(Case("a", "One?", ("1",)))
    run.add_case(Case("a", "One?", ("1",)))
    with pytest.raises(InputError, match="another case"):
        run.add_case(Case("a", "Two?"))


def test_a_newer_format_asks_for_an_upgrade(run):
    (run.path / "run.json").write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="Upgrade"):
        RunFolder.open(run.path)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="other files"):
        RunFolder.create(tmp_path, RunMeta())
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_default_folders_never_collide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {new_run_path("london") for _ in range(3)}
    assert len(paths) == 3
    assert all(path.match("reports/london-20*") for path in paths)


def test_only_an_error_can_be_replaced_and_its_audio_stays(tmp_path):
    run = RunFolder.create(tmp_path, RunMeta())
    failed = run.add_sample(Sample("a", None, None, error="cut short"), b"part")
    with pytest.raises(InputError, match="already holds"):
        run.add_sample(Sample("a", "London", None), b"whole")
    again = run.add_sample(Sample("a", "London", None), b"whole", replaces_error=True)
    assert run.samples() == RunFolder.open(tmp_path).samples() == [again]
    assert [run.audio_path(sample).read_bytes() for sample in (failed, again)] == [b"part", b"whole"]
    with pytest.raises(InputError, match="already holds"):
        run.add_sample(Sample("a", "Paris", None), b"more", replaces_error=True)


def test_reading_a_few_samples_of_a_growing_run_parses_each_row_only_a_few_times(tmp_path, monkeypatch):
    run, parsed, loads = RunFolder.create(tmp_path, RunMeta()), [], jsonl.decode
    monkeypatch.setattr(jsonl, "decode", lambda line: parsed.append(line) or loads(line))
    for name in map(str, range(50)):
        run.add_sample(Sample(name, "Go", None), None)
        run.add_readings([{"sample": name, "panel": key} for key in "ab"])
        assert [sample.id for sample in run.samples([name, "absent"])] == [name]
        assert list(run.iter_readings("b", [name])) == [{"sample": name, "panel": "b"}]
    assert max(map(parsed.count, parsed)) == 2


def test_samples_that_are_added_together_may_not_share_an_id(tmp_path):
    run = RunFolder.create(tmp_path, RunMeta())
    with pytest.raises(InputError, match="already holds a sample named 'a'"):
        run.add_samples([(Sample("a", "Go", None), b"one"), (Sample("a", "Go", None), b"two")])
    assert run.samples() == []


def test_run_json_is_read_again_after_an_edit_of_the_same_size_and_time(tmp_path):
    run = RunFolder.create(tmp_path, RunMeta(suite="first"))
    path, status = tmp_path / "run.json", (tmp_path / "run.json").stat()
    assert run.meta.suite == "first"
    path.write_text(path.read_text().replace("first", "other"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run.meta.suite == "other"


def test_a_secret_that_is_learnt_after_run_json_was_read_is_blanked(tmp_path, monkeypatch):
    run = RunFolder.create(tmp_path, RunMeta(tags={"note": "sk-0123456789"}))
    assert run.meta.tags == {"note": "sk-0123456789"}
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-0123456789")
    assert run.meta.tags == {"note": "[redacted]"}
