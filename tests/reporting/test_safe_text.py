"""Outside text stays text in the terminal, JSON, Markdown and JUnit, as real parsers read them."""

import io
import json
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import heard, result, run_of
from markdown_it import MarkdownIt

from evalkit.cli import output
from evalkit.cli.result import print_result
from evalkit.cli.run_results import judged_result
from evalkit.nightly.reports.junit import junit_xml
from evalkit.nightly.reports.night import night_document
from evalkit.nightly.results import NightReport, Outcome
from evalkit.reporting.json_text import to_json
from evalkit.reporting.markdown.render import as_markdown
from evalkit.reporting.safe_text import printable, printable_lines
from evalkit.workflows.summary import summarise

UNSAFE = "\x00\x07\x08\r\x1b\x7f\x85\x9b\u2028\u200f\u202e\u2066\ud800\uffff"
MARKUP = [
    *("<img src=x onerror=alert(1)>", "[a](b)", "![a](b)", "<b@c.d>", "**a**", "_a_", "~~a~~", "&lt;"),
    *(
        "`a`",
        "```",
        "`evalkit a` <b> `",
        "a | b",
        "\\| a",
        "a\\",
        "# a",
        "- a",
        "+ a",
        "---",
        "> a",
        "1. a",
        "2)",
    ),
    *("[a]: b", "    a", "a\n\n# b", "<!--"),
]
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def run_saying(text):
    return run_of(
        [
            heard(0, "wrong", text, text, text, text, case=text),
            result(1, "error", sample={"error": text, "id": text}),
            result(2, thinker_fault=text, warnings=(text,)),
        ],
        path=text,
        name=text,
    )


def night_saying(text):
    return NightReport(
        outcome=Outcome.INFRASTRUCTURE,
        headline=text,
        exit_status=3,
        night=text,
        tags={"gpu": text},
        seed=1,
        problems=(text, text),
        notes=(text,),
        summary=summarise(run_saying(text)),
    )


def night_markdown(text):
    return as_markdown(night_document(night_saying(text)))


def parsed(text):
    """The kinds of block and span in a night's Markdown, and the words of its first line."""
    blocks = PARSER.parse(night_markdown(text))
    children = [span for block in blocks for span in block.children or () if "evalkit" not in span.content]
    markup = [span for span in children if span.type != "text"]
    spans = [span.type for span in markup if not (span.type == "code_inline" and span.content[0] == "@")]
    return [block.type for block in blocks], spans, blocks[1].children


@pytest.mark.parametrize("text", MARKUP)
def test_markdown_has_the_structure_of_plain_words(text):
    blocks, spans, first = parsed(text)
    assert (blocks, spans) == parsed("word")[:2]
    assert set(spans) == {"strong_open", "strong_close"}  # The labels of tonight's rates.
    written = "".join(
        f"`{s.content}`" if s.content.startswith("evalkit ") and s.markup else s.content for s in first
    )
    assert written == " ".join(text.split())


def test_markdown_does_not_link_a_bare_address():
    text = night_markdown("see https://a.test or www.a.test")
    assert "://" not in text.replace("\\://", "")
    assert "www." not in text


def test_markdown_drops_unsafe_characters():
    assert not set(night_markdown(f"a{UNSAFE}b")) & set(UNSAFE)


def test_junit_parses_and_keeps_the_words():
    text = f']]><failure message="x"/>&amp;{UNSAFE}런던'
    root = ElementTree.fromstring(junit_xml(night_saying(text)).encode())
    expected = ']]><failure message="x"/>&amp; 런던'
    assert root.find(".//failure") is None
    assert root.find("testsuite/system-out").text == expected
    assert root.find(".//property[@name='night']").get("value") == expected


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=0xD7FF) | st.sampled_from(UNSAFE)))
def test_any_text_is_legal_xml_and_comes_back_whole_from_json(text):
    element = ElementTree.Element("a", b=printable(text))
    assert ElementTree.fromstring(ElementTree.tostring(element)).get("b") == printable(text)
    assert json.loads(to_json(text).encode()) == text
    assert not set(to_json(text)) & set(UNSAFE)


def test_joiners_and_other_scripts_stay():
    text = "می\u200cخواهم 👩\u200d💻 ロンドン l ʌ ŋ"
    assert printable(text) == text
    assert printable_lines("a\x1b[2J\nb") == "a [2J\nb"


@pytest.mark.parametrize(("details", "as_json"), [(False, False), (True, False), (False, True)])
def test_a_summary_cannot_drive_the_terminal(capsys, details, as_json):
    print_result(
        judged_result(run_saying(f"[red]a{UNSAFE}b")), None, details=details, as_json=as_json, markdown=False
    )
    out = capsys.readouterr().out
    assert "[red]a" in out
    assert not set(out) & set(UNSAFE)


def test_nor_can_a_message(capsys):
    output.say(f"HTTP 500: a{UNSAFE}b\nTry again.", err=True)
    assert capsys.readouterr().err == "HTTP 500: a b\nTry again.\n"


@pytest.mark.parametrize(("terminal", "expected"), [(True, "a [2J\n"), (False, "a\x1b[2J\n")])
def test_a_document_is_changed_only_for_a_terminal(monkeypatch, terminal, expected):
    class Stdout(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stdout", Stdout())
    output.emit("a\x1b[2J\n")
    assert sys.stdout.getvalue() == expected
