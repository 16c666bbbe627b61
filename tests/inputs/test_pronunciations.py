"""Pronunciations and tags, in every kind of file and call that takes them."""

import json
from pathlib import Path

import pytest
from heard_runs import script_judge
from scripted_server import tone, wav

import evalkit
from evalkit.errors import InputError
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.suites.suite import load_suite
from evalkit.pytest_plugin.workbench import spoken_as

TEXT = "Niamh takes Xarelto"
CELL = "Niamh=/niːv/; Xarelto=za-REL-toe"
MAPPING = {"Niamh": "/niːv/", "Xarelto": ["za-REL-toe"]}
STORED = {"Niamh": ("niːv",), "Xarelto": ("za-REL-toe",)}


def saved(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"read,pronunciations\n{TEXT},{CELL}\n"),
        ("a.csv", f'Read;Pronunciations\n{TEXT};"Niamh = [niːv]\nXarelto=za-REL-toe;"\n'),
        ("a.jsonl", json.dumps({"read": TEXT, "pronunciations": MAPPING})),
        ("a.jsonl", json.dumps({"read": TEXT, "pronunciations": CELL})),
        (
            "a.yaml",
            f"pronunciations: {{Niamh: niːv}}\ncases:\n- read: {TEXT}\n  pronunciations: Xarelto=za-REL-toe",
        ),
    ],
)
def test_every_form_of_suite_gives_the_same(tmp_path, name, content):
    assert load_suite(saved(tmp_path, name, content)).cases[0].pronunciations == STORED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"audio,text,Pronunciations\na.wav,{TEXT},{CELL}\n"),
        ("a.jsonl", json.dumps({"audio": "a.wav", "text": TEXT, "pronunciations": MAPPING})),
    ],
)
def test_a_manifest_gives_the_same(tmp_path, name, content):
    assert read_manifest(saved(tmp_path, name, content))[0].pronunciations == STORED


@pytest.mark.parametrize("given", [CELL, MAPPING])
def test_calls_give_the_same(tmp_path, monkeypatch, given):
    script_judge(monkeypatch, lambda sample: None)
    (tmp_path / "a.wav").write_bytes(wav(tone(0.5)))
    report = evalkit.judge(tmp_path / "a.wav", text=TEXT, pronunciations=given, out=tmp_path / "run")
    assert report.results[0].sample.pronunciations == STORED == spoken_as(TEXT, None, given)[1]
    with pytest.raises(InputError, match="pronunciations"):
        evalkit.judge(report, pronunciations=given)


def test_the_flag_may_be_repeated_and_a_row_overrides_it(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: None)
    Path("a.wav").write_bytes(wav(tone(0.5)))
    saved(Path(), "m.csv", f"audio,text,pronunciations\na.wav,{TEXT},Niamh=/niːv/\n")
    flags = ["--pronunciations", "Niamh=NEE-am; Xu=SHOO|SOO", "--pronunciations", "Xarelto=za-REL-toe"]
    assert command("judge", "m.csv", *flags, "--out", "run")[0] == 0
    assert evalkit.load("run").results[0].sample.pronunciations == STORED | {"Xu": ("SHOO", "SOO")}


def test_plain_letters_stay_ipa_in_yaml_unless_only_a_respelling_has_them(tmp_path):
    path = saved(tmp_path, "a.yaml", "cases:\n- read: Niamh\n  pronunciations: {Niamh: [niv, neev]}\n")
    with pytest.warns(UserWarning, match="line 3.*niv"):
        assert load_suite(path).cases[0].pronunciations == {"Niamh": ("niv", "Neev")}
    table = saved(tmp_path, "a.csv", "read,pronunciations\nNiv,Niv=niv\n")
    assert [word.ipa for one in (table, path) for word in evalkit.pronounce(one).words] == ["nɪv", "niv"]


@pytest.mark.parametrize(
    "cell",
    [
        "Niamh",
        "Niamh=",
        "=neev",
        "Niamh=/niːv",
        "Niamh=/N33V/",
        "Niamh=???",
        "Niamh=n33v",
        "Niamh=ニーヴ",
        "A=ay B=bee",
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line_before_any_request(command, dead_url, cell):
    saved(Path(), "suite.csv", f"read,pronunciations\nHello,\nNiamh,{cell}\n")
    saved(Path(), "suite.yaml", f'cases:\n- read: Niamh\npronunciations: "{cell}"\n')
    saved(Path(), "clips.csv", f"audio,text,pronunciations\na.wav,Hello,\nb.wav,Niamh,{cell}\n")
    lines = [("run", name, "--endpoint", dead_url) for name in ("suite.csv", "suite.yaml")]
    for line in (*lines, ("judge", "clips.csv")):
        status, _, error = command(*line, "--out", "run")
        assert status == 2 and f"{line[1]}, line 3" in error and not Path("run").exists()


def test_a_language_without_pronunciations_says_that_they_are_not_used(tmp_path):
    with pytest.warns(UserWarning, match="nl"):
        load_suite(saved(tmp_path, "a.csv", "read,language,pronunciations\nNiamh,nl,Niamh=NEEV\n"))


@pytest.mark.parametrize(
    ("name", "content", "tags"),
    [
        (
            "a.yaml",
            "cases:\n- {read: Hi, tags: {class: money, level: 01}}",
            {"class": "money", "level": "01"},
        ),
        (
            "a.jsonl",
            '{"read": "Hi", "tags": {"class": "money", "level": 1}}',
            {"class": "money", "level": "1"},
        ),
        ("a.csv", "read,tags\nHi,class=money; level=1\n", {"class": "money", "level": "1"}),
        ("a.csv", "read,tags\nHi,easy\n", {"tags": "easy"}),
    ],
)
def test_a_case_has_tags(tmp_path, name, content, tags):
    assert load_suite(saved(tmp_path, name, content)).cases[0].tags == tags
