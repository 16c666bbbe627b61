import pytest

from evalkit.audio.wav import WHOLE, Span
from evalkit.errors import InputError
from evalkit.inputs.common import MAX_LINES, MAX_TEXT_BYTES
from evalkit.inputs.manifests.manifest import Clip, Layout, read_manifest


def read(tmp_path, text, **layout):
    (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_manifest(tmp_path / "m.csv", layout=Layout(**layout))


@pytest.mark.parametrize(
    "text",
    [
        'id,audio,text\n007,clips/a.wav,"No, NA"\n',
        '\ufeffid,audio,text\r\n007,clips\\a.wav,"No, NA"\r\n,,\r\n',
        "ID;Audio;Text;\n007;clips/a.wav;No, NA;\n",
        "text\tid\taudio\nNo, NA\t007\tclips/a.wav",
        'My clips\n\n"id", "audio", "text"\n\n007, clips/a.wav, "No, NA"\n',
        "Utt ID|File Name|Transcription\n007|clips/a.wav|No, NA\n",
        "sep=;\nclip_id;wav_path;Sentence\n007;clips/a.wav;No, NA\n",
        '\ufeff{"ID": "007", "Audio_Filepath": "clips/a.wav", "Text": "No, NA"}\r\n\r\n',
        '[\n {\n  "id": "007",\n  "file_name": "clips/a.wav",\n  "text": "No, NA"\n }\n]',
    ],
)
def test_the_ways_a_spreadsheet_saves(tmp_path, text):
    assert read(tmp_path, text) == [Clip("007", tmp_path / "clips/a.wav", "No, NA")]


def test_language_and_other_columns(tmp_path):
    clips = read(tmp_path, "id,audio,text,language,truth\n1,a.wav,你好,zh-CN,wrong\n2,,null,\n")
    assert clips == [
        Clip("1", tmp_path / "a.wav", "你好", "zh", {"truth": "wrong"}, language_tag="zh-CN"),
        Clip("2", None, "null", "en", {"truth": ""}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,audio,text\n1,a.wav,"two\nlines"\n1,b.wav,y\n', "line 4: id '1' is also on line 2"),
        ("id,audio,text\n1,a.wav,Hello, world\n", "line 2: 4 values for 3 columns"),
        ("id,audio,text\n1,a.wav\n", "line 2: the row ends before its text"),
        ('id,audio,text\n1,a.wav,"open\n2,b.wav,y\n', "line 2: unexpected end of data"),
        ("id,audio,text\n,a.wav,x\n", "line 2: the id is empty"),
        ("id,audio,text,text\n1,a.wav,x,y\n", "two columns are named 'text'"),
        ("1,a.wav,x\n", "no header with the columns audio and text"),
        ("id,take,text\n1,a.wav,x\n", "line 1: none of 'id', 'take', 'text' holds the audio.*--audio-column"),
        ("path,sentence,transcript\na.wav,x,y\n", "'sentence' and 'transcript' could both.*--text-column"),
        ('Title\n{"audio_filepath": "a.wav", "text": "x"}\n', "line 1: it is not a JSON object"),
        ('{"audio": "a.wav", "text": "x"}\n\n{"audio": "b.wav", "te', "line 3: Unterminated string"),
        ('{"audio": "a.wav", "text": "x"}\n{"audio": "b.wav"}', "line 2: none of 'audio' holds the text"),
        ('{"audio": "a.wav", "text": "x", "text": "y"}', "two keys are named 'text'"),
        ('{"audio": "a.wav", "text": "\\ud800"}', "not UTF-8"),
        ('{"audio_filepath": "a.wav", "text": "x", "offset": "1,5"}', "offset must be a number of seconds"),
        ('{"audio_filepath": "a.wav", "text": "x", "duration": NaN}', "duration must be a number"),
        pytest.param('{"a": ' * 100_000, "line 1: .*recursion", id="deep"),
        ("id,audio,text\n", "no rows"),
        ("\n", "is empty"),
        (bytes(range(256)), "not text"),
    ],
)
def test_mistakes_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_the_plainest_header_keeps_other_formats_names_as_extras(tmp_path):
    extra = {"path": "b.wav", "sentence": "y", "offset": "soon", "duration": "3", "lang": "Welsh"}
    text = f"id,audio,text,{','.join(extra)}\n1,a.wav,x,{','.join(extra.values())}\n"
    with pytest.warns(UserWarning, match="'Welsh' is not a language code"):
        assert read(tmp_path, text) == [Clip("1", tmp_path / "a.wav", "x", "en", extra)]


def test_named_columns_and_the_audio_folder(tmp_path):
    (tmp_path / "out").mkdir()
    text = "id,audio,text,Take,Said,key\n1,ref.wav,x,a.wav,y,k\n"
    clips = read(
        tmp_path, text, audio_column="take", text_column="Said", id_column="key", audio_dir=tmp_path / "out"
    )
    assert clips == [
        Clip("k", tmp_path / "out/a.wav", "y", "en", {"id": "1", "audio": "ref.wav", "text": "x"})
    ]
    with pytest.raises(InputError, match="is named 'utt'"):
        read(tmp_path, text, id_column="utt")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ("x/a.wav x/b.wav x/a.wav", ["a", "b", "a#2"]),
        ("x/a.wav y/a.wav", ["x/a.wav", "y/a.wav"]),
        ("a.wav a.wav a#2.wav", ["a", "a#3", "a#2"]),
    ],
)
def test_rows_without_ids_are_named_after_their_audio(tmp_path, files, ids):
    text = "path,text\n" + "".join(f"{file},x\n" for file in files.split())
    assert [clip.id for clip in read(tmp_path, text)] == ids


def test_stray_quotes_in_a_tsv_are_text(tmp_path):
    texts = ['"Stop," he said.', '"Open', 'and shut"']
    rows = "".join(f"c\t{number}.mp3\t{text}\n" for number, text in enumerate(texts))
    assert [clip.text for clip in read(tmp_path, "client_id\tpath\tsentence\n" + rows)] == texts


def test_json_values_stay_as_written(tmp_path):
    (clip,) = read(
        tmp_path, '{"id": 7, "audio": "a.wav", "text": 1.50, "a": null, "b": [1.5, true], "c": "NA"}'
    )
    assert (clip.id, clip.text, clip.extra) == ("7", "1.50", {"a": "", "b": "[1.5, true]", "c": "NA"})


@pytest.mark.parametrize(
    ("keys", "span"),
    [
        ('"offset": 1.5, "duration": 2', Span(1.5, 3.5)),
        ('"offset": 1.5, "duration": null', Span(1.5)),
        ('"offset": 0, "duration": 2', Span(0, 2)),
        ('"duration": 2', Span(0, 2, rough_end=True)),
        ('"duration": 0', WHOLE),
    ],
)
def test_nemo_segments(tmp_path, keys, span):
    (clip,) = read(tmp_path, f'{{"audio_filepath": "a.wav", "text": "x", "lang": "de", {keys}}}')
    assert (clip.span, clip.language) == (span, "de")


def test_nemo_paths_may_start_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/a.wav").touch()
    monkeypatch.chdir(tmp_path / "work")
    text = '{"audio_filepath": "a.wav", "text": "x"}'
    assert read(tmp_path, text)[0].audio.resolve() == tmp_path / "work/a.wav"
    (tmp_path / "a.wav").touch()
    assert read(tmp_path, text)[0].audio == tmp_path / "a.wav"


def test_seed_tts_forms(tmp_path):
    (tmp_path / "a.wav").touch()
    lines = 'a|"NA\nb.wav|Video, audio, text|p.wav\n\nc|Hi.|p.wav|007\nd|Hi.|p.wav|no|t.wav\n'
    prompt = {"prompt_text": "Hi.", "prompt_wav": "p.wav"}
    assert read(tmp_path, lines) == read(tmp_path, "id|text\n" + lines)
    assert read(tmp_path, lines) == [
        Clip("a", tmp_path / "a.wav", '"NA'),
        Clip(
            "b",
            tmp_path / "b.wav",
            "Video, audio, text",
            extra={"prompt_wav": "p.wav"},
            ref_audio=tmp_path / "p.wav",
        ),
        Clip("c", tmp_path / "c.wav", "007", extra=prompt, ref_audio=tmp_path / "p.wav"),
        Clip(
            "d", tmp_path / "d.wav", "no", extra=prompt | {"truth_wav": "t.wav"}, ref_audio=tmp_path / "p.wav"
        ),
    ]


def test_seed_tts_never_takes_the_test_sets_own_recordings(tmp_path):
    (tmp_path / "wavs").mkdir()
    (tmp_path / "wavs/a.wav").touch()
    with pytest.raises(InputError, match="--audio-dir"):
        read(tmp_path, "a|Hello\n")
    assert read(tmp_path, "a|Hello\n", audio_dir=tmp_path / "wavs")[0].audio == tmp_path / "wavs/a.wav"


@pytest.mark.parametrize("line", ["A title", "b|either|or", "b|Hi.|p.wav|either|or", "b|Hi.|p.wav|"])
def test_a_seed_tts_line_of_no_known_form_is_refused(tmp_path, line):
    with pytest.raises(InputError, match="line 2 is not"):
        read(tmp_path, f"a|Hello\n{line}\n")


def test_limits_on_size(tmp_path):
    with pytest.raises(InputError, match="lines, and the limit is"):
        read(tmp_path, "audio,text\n" + "a,b\n" * MAX_LINES)
    with pytest.raises(InputError, match="cells, and the limit is"):
        read(tmp_path, f"audio,text,{','.join(map(str, range(10_000)))}\n" + "a,b\n" * 10_000)
    with pytest.raises(InputError, match="cells or more, and the limit is"):
        read(tmp_path, "".join(f'{{"audio": "a", "text": "b", "{n}": 0}}\n' for n in range(10_000)))
    with (tmp_path / "m.csv").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="bytes, and the limit is"):
        read_manifest(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("text", "layout", "option"),
    [
        ("id,take,text\n1,a.wav,x\n", {}, "audio_column"),
        ("path,sentence,transcript\na.wav,x,y\n", {}, "text_column"),
        ("a|Hello\n", {"id_column": "key"}, "id_column"),
    ],
)
def test_an_error_about_a_column_carries_its_option_for_the_front_end_to_spell(
    tmp_path, text, layout, option
):
    with pytest.raises(InputError) as raised:
        read(tmp_path, text, **layout)
    assert [mention.name for mention in raised.value.mentions] == [option]
