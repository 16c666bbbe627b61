import re

from gfm import Rendered
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.reporting.markdown.document import LEFT_OUT, Repeat, document
from evalkit.reporting.markdown.text import bullets, fenced, prose, strong, table

PIECES = [
    *"|`\\*_~$#@:<>[]()!&-+=. \n\ta1é",
    *("@octocat", "@org/team", "#12", "GH-3", ":tada:", "a@b.com", "www.a.com", "https://a.com", "&amp;"),
    *("<b>", "</details>", "<!--", "```", "1. ", "---", "![x](y)", "[^1]", "[ ] "),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)
ACTIVE = re.compile(r"@\w|#\d|\bGH-\d|(?<!\w):tada:")


def one_line(text):
    return " ".join(text.split())


@settings(max_examples=1500, deadline=None, derandomize=True)
@given(texts)
def test_any_text_is_rendered_as_itself(text):
    cell = Rendered(table(["a", "b"], [[text, "end"]]))
    assert cell.tables == [[["a", "b"], [one_line(text), "end"]]]
    assert cell.tags - {"code"} == {"table", "thead", "tbody", "tr", "th", "td"}
    assert not any(map(ACTIVE.search, cell.live))
    for block, tags in (
        (prose(text), {"p"}),
        (bullets([text]), {"ul", "li"}),
        (strong(text), {"p", "strong"}),
    ):
        page = Rendered(block)
        assert (page.text.strip(), page.tags - {"code"}) == (one_line(text), tags)
        assert not any(map(ACTIVE.search, page.live))
    assert Rendered(fenced(text) + "\n\nafter").fences == [text.replace("\t", " ") + "\n"] or "\t" in text


def test_a_command_is_code_in_a_message_and_text_in_a_cell():
    assert "code" in Rendered(prose("See `evalkit doctor`.")).tags
    assert Rendered(table(["a"], [["`evalkit doctor`"]])).tables[0][1] == ["`evalkit doctor`"]


def test_a_document_fits_a_comment_and_keeps_its_conclusion_and_command():
    huge = table(["a"], [["*" * 160]] * 100)
    text = document([strong("It fails."), huge, huge, huge, "The end."], {}, Repeat("evalkit demo"))
    page = Rendered(text)
    assert len(text) < 65_536
    assert text.startswith("**It fails.**") and LEFT_OUT in text and "The end." in text
    assert [len(found) for found in page.tables] == [101] and page.fences == ["evalkit demo\n"]
