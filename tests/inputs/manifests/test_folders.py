import pytest

from evalkit.audio.wav import Span
from evalkit.errors import InputError
from evalkit.inputs.manifests.manifest import Clip, Layout, read_manifest

KALDI = {"wav.scp": "u1 a.wav\nu2\tmy clips/b.flac\n", "text": "\ufeffu2 007\r\n\r\nu1  No,  NA\r\n"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize("given", [".", "wav.scp", "text", "renamed.txt"])
def test_kaldi(tmp_path, given):
    write(tmp_path, KALDI | {"utt2spk": "u1 anna\n", "renamed.txt": KALDI["wav.scp"]})
    assert read_manifest(tmp_path / given) == [
        Clip("u1", tmp_path / "a.wav", "No,  NA", extra={"speaker": "anna"}),
        Clip("u2", tmp_path / "my clips/b.flac", "007"),
    ]


def test_kaldi_paths_may_start_at_the_recipe(tmp_path):
    write(write(tmp_path, {"a.wav": ""}) / "data/test", KALDI)
    assert read_manifest(tmp_path / "data/test")[0].audio == tmp_path / "a.wav"


def test_kaldi_segments_and_loose_ends(tmp_path):
    segments = "a r 0.5 1.25\nb r 2 -1 1\nc gone 0 1\nd r 3 3\ne r 0 1\n"
    write(tmp_path, {"wav.scp": "r r.wav", "segments": segments, "text": "a 1\nb 2\nc 3\nd 4\nf 6\n"})
    a, b, *faulty = read_manifest(tmp_path)
    extra = {"recording": "r", "start": "0.5", "end": "1.25"}
    assert a == Clip("a", tmp_path / "r.wav", "1", "en", extra, Span(0.5, 1.25))
    assert b.span == Span(2, None, channel=1)
    causes = [
        "wav.scp has no line for 'gone'",
        "must end after",
        "text has no line for 'e'",
        "segments has no",
    ]
    assert [cause in clip.error for cause, clip in zip(causes, faulty, strict=True)] == [True] * 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav.scp": "u1 a.wav\nu2 sox b.flac -t wav - | \n"}, "line 2: .* is a command"),
        ({"wav.scp": "u1 cat a.wav|\n"}, "line 1: .* is a command"),
        ({"wav.scp": "u1 all.ark:17\n"}, "Kaldi archive"),
        ({"wav.scp": "u1,a.wav\n"}, "line 1: write the id, then a space"),
        ({"wav.scp": "", "segments": "u1 r 0 1"}, "wav.scp is empty"),
        ({"text": "u1,Hello\n"}, "share no id"),
        ({"text": "u1 a\nu1 b\n"}, "line 2: id 'u1' is also on line 1"),
        ({"segments": "a u1 0\n"}, "segments, line 1: write"),
        ({"segments": "a u1 0,5 1\n"}, "start must be a number"),
    ],
)
def test_kaldi_refusals(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_manifest(write(tmp_path, KALDI | files))


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "file_name,transcription,path\ndata/a.mp3,null,old\n"},
        {"Metadata.jsonl": '{"file_name": "data/a.mp3", "transcription": "null", "path": "old"}'},
    ],
)
def test_audiofolder(tmp_path, files):
    expected = Clip("a", tmp_path / "data/a.mp3", "null", extra={"path": "old"})
    assert read_manifest(write(tmp_path, files)) == [expected]


def test_audiofolder_splits(tmp_path):
    write(tmp_path, {f"{split}/metadata.csv": "file_name,text\na.wav,x\n" for split in ("train", "test")})
    assert read_manifest(tmp_path) == [
        Clip(f"{split}/a", tmp_path / split / "a.wav", "x", extra={"split": split})
        for split in ("test", "train")
    ]


def test_audio_with_text_files(tmp_path):
    files = {"a.1.wav": "", "a.1.txt": "\ufeff007\r\n", "sub/B.FLAC": "", "sub/b.TXT": "no", "c.mp3": ""}
    ignored = {"README.txt": "Hi", "._a.1.wav": "", "out/run.json": "{}", "out/audio/a.wav": ""}
    a, c, b, d = read_manifest(write(tmp_path, files | ignored | {"d.txt": "Lost"}), "de")
    assert (a, b) == (
        Clip("a.1", tmp_path / "a.1.wav", "007", "de"),
        Clip("B", tmp_path / "sub/B.FLAC", "no", "de"),
    )
    assert "has no c.txt" in c.error
    assert (d.text, "has no audio" in d.error) == ("Lost", True)


@pytest.mark.parametrize(
    ("files", "layout", "message"),
    [
        ({"a.wav": ""}, {}, "not a run folder.*or add --text"),
        ({"wav.scp": "a a.wav"}, {}, "no file named `text`"),
        ({"metadata.csv": "", "metadata.jsonl": ""}, {}, "has both"),
        (KALDI, {"text_column": "x"}, "Leave out --text-column"),
        ({"a.wav": "", "a.txt": "x"}, {"id_column": "x"}, "Leave out --id-column"),
    ],
)
def test_folders_that_cannot_be_read(tmp_path, files, layout, message):
    with pytest.raises(InputError, match=message):
        read_manifest(write(tmp_path, files), layout=Layout(**layout))
