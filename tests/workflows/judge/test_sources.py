import hashlib
import json

import numpy as np
import pytest
from scripted_server import tone, wav

from evalkit.errors import InputError
from evalkit.workflows.judge.sources import open_source

RAMP = np.arange(24_000, dtype=np.int16)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.wav").write_bytes(wav(RAMP))
    return tmp_path / "data"


def imported(data, files, out, **options):
    for name, text in files.items():
        (data / name).write_text(text)
    return open_source([data / next(iter(files))], out=out, **options)


def kaldi(end):
    return {"wav.scp": "r a.wav", "segments": f"u r 0.25 {end}\nlate r 5 6", "text": "u Hi\nlate Ho"}


def nemo(end):
    rows = [("u", 0.25, end - 0.25), ("late", 5, 1)]
    keys = ("audio_filepath", "text", "id", "offset", "duration")
    return {
        "m.json": "\n".join(json.dumps(dict(zip(keys, ("a.wav", "Hi", *row), strict=True))) for row in rows)
    }


@pytest.mark.parametrize("files", [kaldi, nemo])
def test_segments_are_cut_and_resume_only_unchanged(data, tmp_path, files):
    run = imported(data, files(0.75), tmp_path / "run")
    cut, late = run.samples()
    assert run.audio_path(cut).read_bytes() == wav(RAMP[6000:18_000])
    assert "lasts 1 s" in late.error
    assert imported(data, files(0.75), tmp_path / "run").samples() == [cut, late]
    with pytest.raises(InputError, match="other settings"):
        imported(data, files(0.5), tmp_path / "run")


def test_the_digest_that_stored_runs_resume_by(data):
    run = imported(data, {"m.csv": "id,audio,text,who\n1,a.wav,Hi,me\n"}, None)
    digest = hashlib.sha256(b'[["1", "Hi", "en", {"who": "me"}]]').hexdigest()[:16]
    assert (run.meta.suite, run.meta.settings) == ("m", {"clips": 1, "rows_digest": digest})


def test_a_kaldi_command_is_refused_before_anything_is_written(data, tmp_path):
    with pytest.raises(InputError, match="is a command"):
        imported(data, {"wav.scp": "a a.wav\nb touch ran |", "text": "a Hi\nb Ho"}, None)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


FORMATS = {
    "csv": lambda name: {"m.csv": f"id,audio,text\n{name},a.wav,Hi"},
    "path as id": lambda name: {"m.csv": f"audio,text\n{name}.wav,Hi\nelsewhere/x.wav,Hi"},
    "nemo": lambda name: {"m.json": json.dumps({"id": name, "audio_filepath": "a.wav", "text": "Hi"})},
    "kaldi": lambda name: {"wav.scp": f"{name} a.wav", "text": f"{name} Hi"},
    "segments": lambda name: {"wav.scp": "r a.wav", "segments": f"{name} r 0 0.5", "text": f"{name} Hi"},
    "seed-tts": lambda name: {"meta.lst": f"{name}|Hi"},
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", ["../x", "..\\x", "../data/../x", "{}/x"])
def test_no_id_writes_outside_the_run(data, tmp_path, form, name):
    (tmp_path / "x.wav").write_bytes(wav(tone(0.1)))
    files = FORMATS[form](name.format(tmp_path))
    run = imported(data, files, tmp_path / "deep/run")
    stored = run.audio_path(run.samples()[0])
    assert set(tmp_path.rglob("*.wav")) == {data / "a.wav", tmp_path / "x.wav", stored}
    assert stored.resolve().parent == tmp_path / "deep/run/audio"
    assert (tmp_path / "x.wav").read_bytes() == wav(tone(0.1))


def test_paths_that_no_file_can_have_are_error_rows(data):
    paths = ["nul\0.wav", "x" * 5000, ".", "a.wav/b.wav", "a.wav"]
    lines = "\n".join(json.dumps({"audio_filepath": path, "text": "Hi"}) for path in paths)
    samples = imported(data, {"m": lines}, None).samples()
    assert [sample.error is None for sample in samples] == [False] * 4 + [True]


def test_a_folder_resumes_into_a_run_inside_it(data):
    (data / "a.txt").write_text("Hi")
    for _ in range(2):
        run = open_source([data], out=data / "run")
        assert [(sample.id, sample.text) for sample in run.samples()] == [("a", "Hi")]
    assert open_source([data / "run"]).path == run.path


def test_a_folder_with_one_text(data):
    assert [(sample.id, sample.text) for sample in open_source([data], "Hi").samples()] == [("a", "Hi")]


def test_options_reach_the_reader(data, tmp_path):
    options = {"audio_column": "x", "text_column": "y", "id_column": "z", "audio_dir": "data"}
    (sample,) = imported(tmp_path, {"m.csv": "x,y,z\na.wav,Hi,k"}, None, **options).samples()
    assert (sample.id, sample.text, sample.error) == ("k", "Hi", None)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["a.wav"], {}, "add --text"),
        (["unnamed"], {}, "add --text"),
        (["m.json"], {"text": "Hi"}, "holds its own texts"),
        (["m.csv", "a.wav"], {}, "not a mixture"),
        (["a.wav"], {"text": "Hi", "text_column": "x"}, "Leave out --text-column"),
        (["m.json"], {"audio_dir": "nowhere"}, "nowhere is not a folder"),
        (["gone"], {}, "does not exist"),
    ],
)
def test_bad_usage(data, names, options, message):
    (data / "unnamed").write_bytes(wav(RAMP))
    (data / "m.json").touch()
    with pytest.raises(InputError, match=message):
        open_source([data / name for name in names], **options)
