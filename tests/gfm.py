"""Markdown as GitHub's own parser renders it."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options


class Rendered(HTMLParser):
    """`live` is the text outside code, in which GitHub goes on to find mentions and references."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.tables, self.fences, self.text, self.live, self._open = set(), [], [], "", [], []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")
        elif tag == "pre":
            self.fences.append("")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if "code" not in self._open:
            self.live.append(data)
        if "pre" in self._open:
            self.fences[-1] += data
        elif {"td", "th"} & set(self._open):
            self.tables[-1][-1][-1] += data

    def table(self, first):
        """The first table whose first cell is this."""
        return next(table for table in self.tables if table[0][0] == first)
