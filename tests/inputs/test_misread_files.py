"""Files that could be read as something else without an error: each is read rightly, or something is said."""

import datetime
import json
import warnings

import openpyxl
import pytest

from evalkit.errors import InputError
from evalkit.inputs.common import InputWarning
from evalkit.inputs.labels import read_labels
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import Sample

pytestmark = pytest.mark.filterwarnings("error::evalkit.inputs.common.InputWarning")


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(*sheets):
        book = openpyxl.Workbook()
        for rows in sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "mine.xlsx")
        return tmp_path / "mine.xlsx"

    return write


def told(read, path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        read(path)
    return " ".join(str(own.message) for own in caught if own.category is InputWarning)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("column", ["expected answer", "Expected_Output", "ground-truth", "answers"])
def test_usual_names_for_the_answer_and_the_language(file, name, column):
    (case,) = load_suite(file(name, f"question,{column},Locale\nWo?,Bonn|Köln,de-DE\n")).cases
    assert (case.prompt, case.expect, case.language) == ("Wo?", ("Bonn", "Köln"), "de")


def test_usual_names_for_the_prompt(file):
    (case,) = load_suite(file("a.csv", "input,target\nWhere?,Rome\n")).cases
    assert (case.prompt, case.expect) == ("Where?", ("Rome",))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "prompt,solution,notes\nWhere?,Rome,\n", "not sent or judged: 'notes', 'solution'"),
        ("a.csv", "prompt,expect,target\nWhere?,Rome,kids\n", "not sent or judged: 'target'"),
        ("a.csv", "audio,text,reference\na.wav,Rome,b\n", "not sent or judged: 'audio', 'reference'"),
        ("a.csv", "prompt,\nWhere?,Rome\nWho?,Ann\n", "line 2: column 2 has no name.*on line 3"),
        ("a.csv", "prompt,expect\nHello, who is it\n", "line 2: 'prompt' is read as 'Hello'"),
        ("a.jsonl", '{"prompt": "Where?"}\n{"prompt": "Who?", "level": 2}', "not sent or judged: 'level'"),
        ("a.txt", "Where?\tRome\nWho?\tAnn\n", "line 1: this seems to have several fields"),
        ("a.txt", "question,notes\nWhere?,hard\n", "line 1: this seems to be a header"),
        ("a.yaml", "cases:\n- read: Press the # key\n", "line 2: YAML takes '# key' for a comment"),
        ("a.yaml", "cases:\n- read: &c and so on\n", "line 2: YAML drops '&c'"),
        ("a.yaml", "cases:\n- {prompt: Half of 7, expect: [3,5]}\n", "line 2: YAML splits '3,5'"),
        ("a.yaml", 'cases:\n- read: "2 \\times 3"\n', r"line 2: .*\\times as an escape"),
    ],
)
def test_nothing_of_a_suite_is_dropped_without_a_word(file, name, text, words):
    with pytest.warns(InputWarning, match=words):
        load_suite(file(name, text))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "cases:\n- read: We came #2 today\n", "line 2: .*'#2 today'.*Put quotes"),
        ("a.yaml", "cases:\n- prompt: a\n  expect:\n  - Gate #4\n", "line 4: .*Put quotes"),
        ("a.yaml", "system_prompt: Be #1\ncases: [read: a]\n", "line 1: .*Put quotes"),
        ("a.yaml", "cases:\n- read: #1 again\n", "line 2: .*in quotes if it starts with #"),
        ("a.yaml", "cases:\n- read: !Hola amigo\n", "line 2: YAML drops '!Hola'.*Put quotes"),
        ("a.yaml", "cases:\n- prompt: a\n  expect: [lots, $2,500]\n", r"line 3: .*'\$2,500'.*Put quotes"),
        (
            "a.yaml",
            "cases:\n- {prompt: a, expect: 2,500}\n",
            "line 2: .*quotes around text that holds a comma",
        ),
        ("a.csv", "prompt,gold,target\nWhere?,Rome,Oslo\n", "`gold` and `target` mean the same"),
        ("a.csv", "prompt,audio\nWhere?,\nWho is it?,a.wav\n", "line 3: there is no file .*a.wav"),
        ("a.jsonl", '{"prompt": "What is it?", "image_url": "a.png"}', "line 1: there is no file .*a.png"),
        ("a.jsonl", '{"prompt": "a"}\nWhere?\n', "line 2: it is not a JSON object"),
        ("a.jsonl", '{"prompt": "a", "repeats": 3}\n', "`repeats` can be set only in a YAML"),
        ("a.jsonl", '{"input": [{"role": "user"}]}\n', "line 1: `prompt` must be text"),
        ("a.csv", "prompt,audio,wav\nWho?,,a.wav\n", "line 2: .*'wav' would not be sent"),
        ("a.txt", "voices/a.wav\tGood day.\n", "line 1: this is a row of a manifest"),
        ("a.xlsx", "prompt\nWhere?\n", "not a workbook that can be read"),
        ("a.ods", "", r"Save it as \.xlsx"),
    ],
)
def test_a_suite_that_would_be_misread_is_refused(file, name, text, message):
    with pytest.raises(InputError, match=message):
        load_suite(file(name, text))


def test_yaml_that_means_what_it_says_passes_in_silence(file):
    text = """\
repeats: 2 #few
cases:
  - read: "We came #2"  # quoted
  - read: &own C# or F#  # a comment
  - {prompt: *own, expect: ['1,000', 100, 200]}
  - read: >
      Gate #4
"""
    expected = [("We came #2",), ("C# or F#",), ("1,000", "100", "200"), ("Gate #4",)]
    assert [case.expect for case in load_suite(file("a.yaml", text)).cases] == expected


@pytest.mark.parametrize("name", ["mine.jsonl", "mine.json", "mine.txt"])
@pytest.mark.parametrize("as_list", [False, True])
def test_json_lines_are_cases(file, name, as_list):
    rows = [
        '{"Prompt": "In both cases: how much?", "expect": [1.50, "a|b"], "match": null}',
        '{"text": "Qwen", "lang": "zh", "id": 7, "pronunciations": {"Qwen": "kwɛn"}}',
    ]
    text = "[\n" + ",\n".join(rows) + "\n]" if as_list else "\n".join(rows)
    same = """\
cases:
  - {prompt: 'In both cases: how much?', expect: [1.50, a|b]}
  - {read: Qwen, language: zh, id: 7, pronunciations: {Qwen: kwɛn}}
"""
    assert load_suite(file(name, text)) == load_suite(file("mine.yaml", same))


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_object_with_cases_is_a_whole_suite(file, indent):
    text = json.dumps(
        {"repeats": 3, "cases": [{"prompt": "Well?", "expect": [1, 500]}]},
        indent=indent,
        separators=(",", ":"),
    )
    assert load_suite(file("a.json", text)).repeats == 3


@pytest.mark.parametrize("column", ["lang", "Locale", "language_code"])
def test_usual_names_for_a_manifests_language(file, column):
    table = file("m.csv", f"path,sentence,{column}\na.wav,早上好,zh-CN\nb.wav,Hallo,\n")
    assert [clip.language for clip in read_manifest(table, "de")] == ["zh", "de"]
    (clip,) = read_manifest(file("m.jsonl", json.dumps({"audio": "a.wav", "text": "Oui", column: "fr"})))
    assert (clip.language, clip.extra) == ("fr", {column: "fr"})


@pytest.mark.parametrize(
    ("rows", "doubted"),
    [
        ("audio,text,speaker\na.wav,Fine,ann\nb.wav,Well, then", "line 3: 'text' is read as 'Well'"),
        ("audio;text;speaker\na.wav;Stop; go", "line 2"),
        ("audio,text,speaker\na.wav,It costs 2,500", "line 2"),
        ("audio,text,\na.wav,Well,then", "line 2: column 3 has no name"),
        ('audio,text,speaker\na.wav,"Well, then", ann', None),
        ("audio, text, speaker\na.wav, Well, ann", None),
        ("audio,text,speaker\na.wav,Well., ann", None),
    ],
)
def test_a_text_that_a_comma_may_have_cut(file, rows, doubted):
    said = told(read_manifest, file("m.csv", rows))
    assert doubted in said if doubted else not said


def test_workbooks_as_suite_manifest_and_labels(workbook):
    rows = [["My suite"], [], ["Prompt", "Expect"], ['Say "a, b"\nnow', 7], ["Well?", "007"], ["Half?", 0.5]]
    found = [(case.prompt, case.expect) for case in load_suite(workbook(rows)).cases]
    assert found == [('Say "a, b"\nnow', ("7",)), ("Well?", ("007",)), ("Half?", ("0.5",))]
    clips = read_manifest(workbook([["id", "audio", "text"], [1, "a.wav", "NA"], [2, "b.wav"]]))
    assert [(clip.id, clip.text) for clip in clips] == [("1", "NA"), ("2", "")]
    labels = workbook([["id", "label"], [1, "garbled"], [2]])
    assert read_labels(labels, [Sample(name, "", None) for name in "12"]) == {"1": True}


def test_a_workbooks_line_is_its_row(workbook):
    with pytest.raises(InputError, match="line 3: a case needs"):
        load_suite(workbook([["prompt", "expect"], ["One\ntwo\nthree"], [None, "Rome"]]))


def test_what_a_workbook_shows_otherwise_or_elsewhere_is_named(workbook):
    said = told(load_suite, workbook([["read"], [datetime.time(3, 30)]], [["read"], ["More"]]))
    assert "A2 is '03:30:00'" in said and "only the sheet 'Sheet1' is read, and not 'Sheet2'" in said
