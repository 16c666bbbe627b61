import numpy as np
import pytest
import soundfile
from media_files import write_compressed
from scripted_server import claiming, tone, wav

from evalkit.audio.wav import read_audio, wav_bytes
from evalkit.errors import InputError
from evalkit.read_log import read_log
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workers import TASK_S
from evalkit.workflows.judge import importing
from evalkit.workflows.judge.importing import add_clip, import_files, import_manifest
from evalkit.workflows.judge.sources import open_source

ROWS = (
    "id,audio,text,truth\nx/1,a.wav,one,correct\n2,b.flac,two,\n3,gone.wav,three,\n4,m.csv,four,\n5,,five,\n"
)


@pytest.fixture(params=["in this process", pytest.param("in workers", marks=pytest.mark.process)])
def manifest(tmp_path, request, monkeypatch):
    if request.param == "in workers":
        monkeypatch.setattr(importing, "FEWEST_SHARED_CLIPS", 1)
        monkeypatch.setattr(importing, "CLIP_S", TASK_S)
        monkeypatch.setattr(importing, "spare_workers", lambda: 2)
    (tmp_path / "a.wav").write_bytes(claiming(0, wav(tone(1))))
    soundfile.write(tmp_path / "b.flac", tone(0.5), 24_000)
    (tmp_path / "m.csv").write_text(ROWS)
    return tmp_path / "m.csv"


def test_every_row_becomes_a_sample(manifest, tmp_path):
    run = import_manifest(manifest, tmp_path / "run")
    streamed, flac, missing, unreadable, unnamed = run.samples()
    assert (streamed.id, streamed.text, streamed.extra) == ("x/1", "one", {"truth": "correct"})
    assert run.audio_path(streamed).read_bytes() == wav(tone(1))
    assert run.audio_path(flac).read_bytes() == wav(tone(0.5))
    assert "gone.wav: No such file" in missing.error
    assert "Cannot decode" in unreadable.error
    assert "names no audio" in unnamed.error


def test_the_users_files_count_as_read_so_that_no_output_replaces_them(manifest, tmp_path):
    with read_log() as log:
        import_manifest(manifest, tmp_path / "run")
    assert log.keys() >= {tmp_path / "a.wav", tmp_path / "b.flac"}


def test_a_second_import_resumes(manifest, tmp_path):
    complete = import_manifest(manifest, tmp_path / "run").samples()
    rows = tmp_path / "run/samples.jsonl"
    rows.write_bytes(rows.read_bytes()[:700])
    assert import_manifest(manifest, tmp_path / "run").samples() == complete


@pytest.mark.parametrize(
    ("name", "content"),
    [("m.csv", ROWS.replace("two", "too").encode()), ("a.wav", wav(tone(0.1)))],
    ids=["text", "audio"],
)
def test_other_content_is_refused(manifest, tmp_path, name, content):
    import_manifest(manifest, tmp_path / "run")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="new folder"):
        import_manifest(manifest, tmp_path / "run")


def test_files_of_one_name_stay_apart(tmp_path):
    files = [tmp_path / "a.wav", tmp_path / "a.flac"]
    for seconds, file in enumerate(files, start=1):
        soundfile.write(file, tone(seconds), 24_000)
    run = import_files(files, "London", tmp_path / "run")
    assert [read_audio(run.audio_path(sample)).duration_s for sample in run.samples()] == [1, 2]


def test_a_clip_may_be_a_path_bytes_or_an_array(manifest, tmp_path):
    run = RunFolder.create(tmp_path / "run", RunMeta())
    for number, audio in enumerate([str(tmp_path / "a.wav"), wav(tone(1)), tone(1), tone(1) / 32768]):
        sample = add_clip(run, str(number), audio, "London", rate=24_000)
        assert np.array_equal(read_audio(run.audio_path(sample)).samples, tone(1) / 32768)
    assert "Cannot decode" in add_clip(run, "junk", b"junk", "London").error
    with pytest.raises(InputError, match="needs its rate"):
        add_clip(run, "bare", tone(1), "London")


@pytest.mark.parametrize(
    "rows",
    [
        "audio,text,ref_audio\na.wav,Hi,voice.wav\nb.wav,Ho,voice.wav\nc.wav,Ha,gone.wav",
        "a|Hi|voice.wav\nb|Ho|voice.wav\nc|Ha|gone.wav",
    ],
)
def test_reference_clips_are_stored_once_and_a_lost_one_is_no_error(tmp_path, rows):
    for number, name in enumerate(("voice", "a", "b", "c")):
        (tmp_path / f"{name}.wav").write_bytes(wav_bytes(np.full(800, number / 10), 8000))
    (tmp_path / "list").write_text(rows)
    with pytest.warns(UserWarning, match=r"1 reference clip, such as that of 'c'.*gone\.wav"):
        run = import_manifest(tmp_path / "list", tmp_path / "run")
    a, b, c = run.samples()
    assert (run.path / a.ref_audio).read_bytes() == (tmp_path / "voice.wav").read_bytes()
    assert (b.ref_audio, c.ref_audio, c.error) == (a.ref_audio, None, None)


def test_a_second_import_replaces_an_error_whose_file_can_now_be_read(manifest, tmp_path):
    import_manifest(manifest, tmp_path / "run")
    (tmp_path / "gone.wav").write_bytes(wav(tone(0.2)))
    samples = import_manifest(manifest, tmp_path / "run").samples()
    assert [sample.error is None for sample in samples] == [True, True, True, False, False]


@pytest.mark.parametrize("texts", ["--text", "a .txt each", "metadata.csv"])
def test_all_that_a_folder_holds_is_judged_or_named(tmp_path, texts):
    folder, clips = tmp_path / "clips", ["a.m4a", "b.aac", "c.webm", "d.MP4"]
    (folder / ".cache").mkdir(parents=True)
    (folder / "linked").symlink_to(tmp_path)
    for name in ("e.amr", ".f.wav", "README.txt"):
        (folder / name).write_text("other")
    for name in clips:
        write_compressed(folder / name, tone(1) / 32768, 24_000)
        if texts == "a .txt each":
            (folder / name).with_suffix(".txt").write_text("Hi")
    if texts == "metadata.csv":
        (folder / texts).write_text("file_name,text,ref_audio\n" + "".join(f"{n},Hi,a.m4a\n" for n in clips))
    with pytest.warns(UserWarning) as warned:
        run = open_source([folder], "Hi" if texts == "--text" else None, tmp_path / "run")
    assert [round(read_audio(run.audio_path(sample)).duration_s) for sample in run.samples()] == [1] * 4
    for told in (str(warned.pop().message), *run.meta.notes):
        named = told.rpartition(": ")[2].removesuffix(".").split(", ")
        assert sorted(named) == [".cache", ".f.wav", "README.txt", "e.amr", "linked"]
    assert len(run.meta.notes) == 1 and not warned


def test_a_sample_records_the_users_own_file_and_its_place_there(tmp_path):
    (tmp_path / "talk.wav").write_bytes(wav_bytes(np.zeros(48_000), 16_000))
    row = '{"audio_filepath": "talk.wav", "text": "London", "offset": 1.5, "duration": 1}'
    (tmp_path / "clips.jsonl").write_text(row)
    (sample,) = import_manifest(tmp_path / "clips.jsonl", tmp_path / "run").samples()
    assert (sample.source, sample.source_start_s) == (str(tmp_path / "talk.wav"), 1.5)
