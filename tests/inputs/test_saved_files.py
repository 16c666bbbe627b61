"""Text files as people and their programs save them."""

import csv
import io

import pytest

from evalkit.errors import InputError
from evalkit.inputs.common import InputWarning
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.suites.suite import load_suite
from evalkit.workflows.judge.importing import import_manifest


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            ("cp1252", text)
            for text in ("It’s £5 at the café", "Grüße aus München", "Ça va très bien", "A naïve résumé")
        ),
        *((encoding, "今天天气很好") for encoding in ("gbk", "utf-16", "utf-16-be", "utf-32")),
        *(("shift_jis", "東京駅はどこですか"), ("cp949", "안녕하세요"), ("cp1251", "Привет")),
    ],
)
def test_another_encoding_is_read_and_named(tmp_path, encoding, text):
    table = saved(tmp_path, "m.csv", f"id,audio,text\n1,a.wav,{text}\n", encoding)
    with pytest.warns(InputWarning, match="m.csv is not UTF-8"):
        run = import_manifest(table, tmp_path / "run")
    with pytest.warns(InputWarning, match="s.yaml is not UTF-8"):
        suite = load_suite(saved(tmp_path, "s.yaml", f"cases:\n  - read: {text}\n", encoding))
    assert (run.samples()[0].text, suite.cases[0].expect) == (text, (text,))
    assert len(run.meta.notes) == len(suite.notes) == 1
    assert run.meta.inputs == (str(table.resolve()),)


@pytest.mark.parametrize(
    "text", ["é", "a\x1b[31m\x07b", "C++ +AGE-", "<meta charset=gbk> café", "a" * 300_000 + "é"], ids=len
)
def test_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    suite = load_suite(saved(tmp_path, "prompts.txt", text))
    assert (suite.cases[0].prompt, suite.notes) == (text, ())


def test_one_row_among_many_english_ones_shows_the_encoding(tmp_path):
    rows = "".join(f"{number}.wav,The cat sat on the mat\n" for number in range(200))
    with pytest.warns(InputWarning):
        clips = read_manifest(saved(tmp_path, "m.csv", f"audio,text\n{rows}a.wav,今天天气很好\n", "gbk"))
    assert clips[-1].text == "今天天气很好"


def test_a_file_in_two_encodings_is_refused(tmp_path):
    (tmp_path / "prompts.txt").write_bytes("今天天气很好。\n".encode() * 20 + "café".encode("cp1252"))
    with pytest.raises(InputError, match="UTF-8"):
        load_suite(tmp_path / "prompts.txt")


@pytest.mark.parametrize(
    "table",
    [
        'id,audio,text\n0,z.wav,Fine\n1,a.wav,"Hello\n2,b.wav,Two\n3,c.wav,Three"\n',
        'id,audio,text\n0,z.wav,Fine\n1,001.wav,"Hello\n2,002.wav,A nail of 5"\n',
        'text;audio;note\nFine;z.wav;\n"Hello;a.wav;\n\nTwo;b.wav;\nThree";c.wav;\n',
        'audio, text\nz.wav, Fine\na.wav, "Hello\nb.wav, Two"\n',
    ],
)
def test_two_stray_quotes_are_refused_by_their_line(tmp_path, table):
    for read in (read_manifest, load_suite):
        with pytest.raises(InputError, match="line 3: a quote"):
            read(saved(tmp_path, "m.csv", table))


@pytest.mark.parametrize("names", [("audio", "text"), ("text", "audio"), ("id", "text", "audio")])
@pytest.mark.parametrize(
    "text",
    ["One\nTwo", "Roses are red,\nviolets are blue,\nand so, my dear, are you", "1,000\n\n2,000\n3,500."],
)
def test_a_text_of_several_lines_is_one_value(tmp_path, names, text):
    table = io.StringIO()
    row = {"id": "1", "audio": "a.wav", "text": text}
    csv.writer(table, lineterminator="\n").writerows([names, [*(row[name] for name in names), ""]])
    assert [clip.text for clip in read_manifest(saved(tmp_path, "m.csv", table.getvalue()))] == [text]


def test_with_one_column_joined_lines_are_named(tmp_path):
    with pytest.warns(InputWarning, match="line 2.*line 4"):
        assert len(load_suite(saved(tmp_path, "s.csv", 'prompt\n"One\nTwo\nThree"\n')).cases) == 1


@pytest.mark.parametrize(
    ("suite", "line"),
    [
        ("cases:~\n  - read: Hi\n", 1),
        ("cases:\n  - read:~Hi\n", 2),
        ("cases:\n  -~read: Hi\n", 2),
        ("cases:\n~~- read: Hi\n", 2),
        ("cases:\n  - {id: a, read:~Hi}\n", 2),
        ("cases:\n  - prompt: Hi\n    expect: ~[a, b]\n", 3),
    ],
)
def test_a_no_break_space_in_yamls_syntax_is_named(tmp_path, suite, line):
    with pytest.raises(InputError, match=rf"line {line}: .*no-break space \(U\+00A0\)"):
        load_suite(saved(tmp_path, "s.yaml", suite.replace("~", "\xa0")))


def test_a_no_break_space_in_a_text_is_kept(tmp_path):
    suite = "cases:\n  - prompt: |\n      Note:\xa0one\n    expect: 5\xa0km\n"
    (case,) = load_suite(saved(tmp_path, "s.yaml", suite)).cases
    assert (case.prompt, case.expect) == ("Note:\xa0one", ("5\xa0km",))
