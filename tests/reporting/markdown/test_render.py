import re

from gfm import Rendered
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.reporting.document import (
    Bullets,
    Command,
    Details,
    Document,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
)
from evalkit.reporting.markdown.render import LEFT_OUT, as_markdown

PIECES = [
    *"|`\\*_~$#@:<>[]()!&-+=. \n\ta1é",
    *("@octocat", "@org/team", "#12", "GH-3", ":tada:", "a@b.com", "www.a.com", "https://a.com", "&amp;"),
    *("<b>", "</details>", "<!--", "```", "1. ", "---", "![x](y)", "[^1]", "[ ] "),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)
ACTIVE = re.compile(r"@\w|#\d|\bGH-\d|(?<!\w):tada:")


def rendered(*blocks):
    """Render blocks without the conclusion that precedes them."""
    return Rendered(as_markdown(Document("Done.", blocks)).partition("\n\n")[2])


def one_line(text):
    return " ".join(text.split())


@settings(max_examples=600, deadline=None, derandomize=True)
@given(texts)
def test_any_text_is_rendered_as_itself(text):
    cell = rendered(Table(["a", "b"], [[text, "end"]]))
    assert cell.tables == [[["a", "b"], [one_line(text), "end"]]]
    assert cell.tags - {"code"} == {"table", "thead", "tbody", "tr", "th", "td"}
    assert not any(map(ACTIVE.search, cell.live))
    for block, tags in (
        (Paragraph(text), {"p"}),
        (Bullets([text]), {"ul", "li"}),
        (Fact("", text), {"ul", "li"}),
        (Statement(text), {"p", "strong"}),
    ):
        page = rendered(block)
        assert (page.text.strip(), page.tags - {"code"}) == (one_line(text), tags)
        assert not any(map(ACTIVE.search, page.live))
    assert rendered(Command(text), Paragraph("after")).fences == [text + "\n"] or "\t" in text


def test_a_command_is_code_in_a_message_and_text_in_a_cell():
    assert "code" in rendered(Paragraph("See `evalkit doctor`.")).tags
    assert rendered(Table(["a"], [["`evalkit doctor`"]])).tables[0][1] == ["`evalkit doctor`"]


def test_a_document_fits_a_comment_and_keeps_its_conclusion_and_command():
    huge = Table(["a"], [["*" * 160]] * 100)
    text = as_markdown(Document("It fails.", [huge, huge, Paragraph("The end.")]), [Command("evalkit demo")])
    page = Rendered(text)
    assert len(text) < 65_536
    assert text.startswith("**It fails.**") and LEFT_OUT in text and "The end." in text
    assert [len(found) for found in page.tables] == [101] and page.fences == ["evalkit demo\n"]


def test_details_are_folded_after_the_rest_unless_they_are_asked_for():
    hidden = Details([Section("<b>\n\n# more", [Paragraph("hidden")])])
    document = Document("It fails.", [hidden, Section("open", [Paragraph("shown")]), Paragraph("loose")])
    folded, unfolded = Rendered(as_markdown(document)), Rendered(as_markdown(document, unfolded=True))
    for page in (folded, unfolded):
        assert one_line(page.text) == "It fails. loose open shown <b> # more hidden"
    assert "details" in folded.tags - unfolded.tags


def test_a_secret_is_blanked_although_markdown_would_escape_it(monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-first*second~third")
    text = as_markdown(Document("sk-first*second~third", [Table([], [["sk-first*second~third"]])]))
    assert "second" not in text
