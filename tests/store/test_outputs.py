import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scripted_server import tone, wav

from evalkit import load
from evalkit.audio.wav import read_audio
from evalkit.errors import InputError
from evalkit.inputs.common import read_text
from evalkit.read_log import read_log
from evalkit.store.outputs import write_output
from evalkit.workflows.judge.importing import import_manifest

STORED = Path(__file__).parents[1] / "stored/format-1"
PAGE = "<!doctype html><p>Hello"


def evalkit(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "evalkit", *map(str, arguments)], check=False, **options)


@pytest.mark.process
def test_a_disk_without_room_keeps_the_old_file(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    out = tmp_path / "rows.csv"
    out.write_text("old")
    ended = evalkit("export", STORED / "run", "--out", out, preexec_fn=limit_file_size, capture_output=True)
    assert (ended.returncode, out.read_text(), list(tmp_path.iterdir())) == (2, "old", [out])


def test_a_link_is_written_through_and_the_file_keeps_its_permissions(tmp_path):
    file, link = tmp_path / "rows.csv", tmp_path / "latest.csv"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    write_output(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(tmp_path / "pipe", "rows")
        assert (reader.read(), (tmp_path / "pipe").is_fifo()) == (b"rows", True)


@pytest.mark.process
def test_stdout_gets_the_page_alone_after_what_it_holds(tmp_path):
    (tmp_path / "log").write_text("before")
    with (tmp_path / "log").open("ab") as log:
        assert evalkit("report", STORED / "run", "--out", "/dev/stdout", stdout=log).returncode == 0
    written = (tmp_path / "log").read_text("utf-8").strip()
    assert written.startswith("before<!doctype html>") and written.endswith("</html>")


@pytest.mark.parametrize(
    "name",
    [
        *(
            "run/run.json",
            "run/samples.jsonl",
            "run/readings.jsonl",
            "run/verdicts.jsonl",
            "run/audio/new.txt",
            "run/media/a/b",
        ),
        *("run/audio/../samples.jsonl", "to-record", "to-audio/new.txt", "nightly/history/nights.jsonl"),
        *("nightly/history/baselines.jsonl", "nightly/history/decided-again.jsonl"),
        "nightly/history/runs/20261226-073748-f4f6bf/samples.jsonl",
    ],
)
def test_records_are_refused(tmp_path, name):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "to-record").symlink_to("run/samples.jsonl")
    (tmp_path / "to-audio").symlink_to("run/audio")
    with pytest.raises(InputError, match="part of the"):
        write_output(tmp_path / name, '{"id": 1}\n')


@pytest.mark.parametrize(
    "name",
    ["run/rows.jsonl", "nightly/history/reports/night/nightly.json", "run.json", "nights.jsonl", "audio/a"],
)
def test_other_files_are_outputs_however_they_are_named(tmp_path, name):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for content in ('{"id": 1}\n', '{"id": 2}\n'):
        assert write_output(tmp_path / name, content).read_text() == content


def test_an_input_is_refused_only_while_its_work_lasts(tmp_path):
    labels, clip = tmp_path / "labels", tmp_path / "clip"
    labels.write_text("id,label")
    clip.write_bytes(wav(tone(0.1)))
    (tmp_path / "link").symlink_to(labels)
    with read_log():
        read_text(labels)
        read_audio(clip)
        for path in (labels, clip, tmp_path / "link"):
            with pytest.raises(InputError, match="an input"):
                write_output(path, "new")
    assert write_output(labels, "new").read_text() == "new"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        *((PAGE, name) for name in ("a.csv", "a.WAV", "a.pdf", "a.json", "a.html.gz", "link.html")),
        *(('{\n  "name": "a"\n}\n', name) for name in ("a.jsonl", "a.yaml", "a.html")),
    ],
)
def test_an_ending_of_another_format_is_refused(tmp_path, content, name):
    (tmp_path / "link.html").symlink_to("clip.wav")
    with pytest.raises(InputError, match="another format"):
        write_output(tmp_path / name, content)
    assert not (tmp_path / name).exists()


def test_a_runs_manifest_is_refused_by_a_later_command(command, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(tone(0.1)))
    (tmp_path / "m.csv").write_text("audio,text\na.wav,Hi\n")
    import_manifest(tmp_path / "m.csv", tmp_path / "run")
    assert command("export", "run", "--out", "m.csv")[0] == 2
    assert (tmp_path / "m.csv").read_text() == "audio,text\na.wav,Hi\n"
    assert command("export", STORED / "run", "--out", "m.csv")[0] == 0


def test_a_page_may_not_replace_the_runs_suite_or_a_compared_clip(command, tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    suite, meta = tmp_path / "prompts.txt", tmp_path / "run/run.json"
    suite.write_text("Hi")
    meta.write_text(json.dumps(json.loads(meta.read_bytes()) | {"inputs": [str(suite)]}))
    (tmp_path / "clip").write_bytes(wav(tone(1)))
    assert command("report", "run", "--out", suite)[0] == 2
    assert command("compare", "run", "1/30", "--html", suite)[0] == 2
    assert command("diff", "clip", "clip", "--html", "clip")[0] == 2
    with pytest.raises(InputError, match="an input"):
        load("run").write_html(suite)
    assert (suite.read_text(), (tmp_path / "clip").read_bytes()) == ("Hi", wav(tone(1)))
