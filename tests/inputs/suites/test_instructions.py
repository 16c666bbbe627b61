"""The suites in other languages, and the instruction that a `read` case gets."""

import hashlib
import json
from itertools import pairwise

import pytest

from evalkit.errors import InputError
from evalkit.inputs.suites.instructions import ENGLISH_INSTRUCTION, instructed_text
from evalkit.inputs.suites.suite import load_suite
from evalkit.text.answers import thinker_fault
from evalkit.text.language_table import find_language

CODES = ("de", "es", "fr", "it", "ja", "ko", "pt", "ru", "zh")


@pytest.mark.parametrize("code", CODES)
def test_each_language_has_questions_and_sentences_of_its_own(code):
    questions, sentences = load_suite(f"one-word-{code}").cases, load_suite(f"sentences-{code}").cases
    assert (len(questions), len(sentences)) == (25, 15)
    assert {case.language for case in (*questions, *sentences)} == {code}
    assert [instructed_text(case.prompt) for case in sentences] == [(c.expect[0], code) for c in sentences]
    for case, other in pairwise(questions):
        assert not any(thinker_fault(case, answer) for answer in case.expect)
        assert thinker_fault(case, other.expect[0])


def test_an_unknown_name_lists_each_language_once():
    with pytest.raises(InputError) as raised:
        load_suite("one-word-nl")
    assert ", ".join(CODES) in str(raised.value)
    assert "sentences-de" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "text", "tag"),
    [
        ("a.yaml", "language: de\ncases: [{read: Hallo}]", "de"),
        ("a.csv", "read,language\nOlá,pt-BR", "pt"),
        ("a.jsonl", json.dumps({"read": "Привет"}), "ru"),
        ("meta.lst", "one|你好，今天天气很好。", "zh"),
        ("a.csv", "read,language\nHallo,nl", "en"),
    ],
)
def test_every_form_of_suite_instructs_in_the_language_of_the_text(tmp_path, name, text, tag):
    (tmp_path / name).write_text(text, encoding="utf-8")
    (case,) = load_suite(tmp_path / name).cases
    assert case.prompt == find_language(tag).read_aloud + case.expect[0]


def test_a_default_id_does_not_depend_on_the_language_of_the_instruction(tmp_path):
    first, second = "Das ist ein sehr langer Satz", "Das ist ein sehr langer Weg"
    (tmp_path / "a.csv").write_text(f"read,language\n{first},de\n{second},de\n")
    digest = hashlib.sha256((ENGLISH_INSTRUCTION + second).encode()).hexdigest()[:8]
    assert load_suite(tmp_path / "a.csv").cases[1].id == f"das-ist-ein-sehr-langer-{digest}"
