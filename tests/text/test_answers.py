import os
import subprocess
import sys

import pytest

from evalkit.records import Case
from evalkit.text.answers import thinker_fault


@pytest.mark.parametrize(
    ("answer", "text", "meets"),
    [
        ("London", "It is **LONDON**! 😊", True),
        ("London", "Londonderry", False),
        ("London", "Lon don", False),
        ("four", "4.", True),
        ("4", "There are four.", True),
        ("4", "24", False),
        ("4", "twenty-four", False),
        ("4", "four hundred", False),
        ("4", "4.5", False),
        ("5", "one hundred and five", False),
        ("3", "three point five", False),
        ("5", "-5", False),
        ("4", "three, four, five", True),
        ("24", "twenty-four hours", True),
        ("100", "100°C", True),
        ("100", "a hundred", True),
        ("5", "It costs $5.", True),
        ("$5", "five dollars", True),
        ("flour", "flower", False),
        ("two", "too", False),
        ("gray", "Grey", True),
        ("New York", "in New York City", True),
        ("New York", "York is new", False),
        ("ice cream", "Icecream", True),
        ("Brasilia", "Brasília", True),
        ("Shakespeare", "It is Shakespeare's play", True),
    ],
)
def test_contains(answer, text, meets):
    assert (thinker_fault(Case("c", "?", (answer,)), text) is None) is meets


@pytest.mark.parametrize(
    ("text", "meets"),
    [("where is gate four", True), ("Where is gate 4? Over there.", False), ("Wear is gate 4?", False)],
)
def test_exact(text, meets):
    assert (thinker_fault(Case("c", "?", ("Where is gate 4?",), "exact"), text) is None) is meets


@pytest.mark.parametrize(
    ("language", "answer", "text", "meets"),
    [
        ("zh", "伦敦", "是倫敦。", True),
        ("zh", "4", "四个", True),
        ("zh", "4", "十四个", False),
        ("ko", "서울", "서울입니다", True),
    ],
)
def test_other_languages(language, answer, text, meets):
    assert (thinker_fault(Case("c", "?", (answer,), language=language), text) is None) is meets


def test_the_reason_is_one_line_with_both_texts():
    case = Case("c", "?", ("London", "Londres"))
    assert thinker_fault(case, "Over\nthere.") == 'wrote "Over there.", expected "London" or "Londres"'
    assert (
        thinker_fault(case, None)
        == thinker_fault(case, "😊")
        == 'wrote no words, expected "London" or "Londres"'
    )
    assert thinker_fault(case, "Londres") is None


def test_a_case_without_answers_accepts_any_text():
    assert thinker_fault(Case("c", "?"), "anything") is None


@pytest.mark.process
def test_no_espeak_is_needed(tmp_path):
    code = (
        "from evalkit.records import Case; from evalkit.text.answers import thinker_fault;"
        "print([thinker_fault(Case('c', '?', ('four',), match), '4') for match in ('contains', 'exact')])"
    )
    environment = os.environ | {"PHONEMIZER_ESPEAK_LIBRARY": str(tmp_path / "absent.so")}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "[None, None]", done.stderr
