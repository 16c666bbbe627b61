"""The manual: its examples run against the sandbox, its links lead somewhere, and its reference is current.

A `console` block holds commands and some of their output. `sh`, `python` and `pycon` blocks are run too.
"""

import doctest
import os
import re
import runpy
import shlex
import socket
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from evalkit.cli import build_app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
GUIDES = [
    "install",
    "server",
    "audio",
    "results",
    "gates",
    "pytest",
    "nightly",
    "waveforms",
    "python",
    "panels",
    "hard-words",
    "builds",
    "long-recordings",
]
EXACT = ("retry", "plan", "compare", "diff")
"""Other commands' figures depend on the machine, so only their words are held to the manual's."""
LEAST_WORDS_SHOWN = 0.9


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """The language, the word after it, and the content."""
    fences = (token for token in parsed(page) if token.type == "fence")
    return [(*token.info.partition(" ")[::2], token.content) for token in fences]


def commands(language, content):
    """Each line of a command, and the lines of output that are shown for it."""
    if language == "console":
        steps = (step.splitlines() for step in re.split(r"^\$ ", content, flags=re.MULTILINE)[1:])
        return [(line, [own for own in shown if own not in ("", "...")]) for line, *shown in steps]
    return [(line, []) for line in content.splitlines() if language == "sh" and not line.startswith("#")]


def words(text):
    return re.findall(r"[A-Za-z]{2,}", text)


def free_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return str(unused.getsockname()[1])


class Reader:
    """Follows pages in one folder. Each port that a page names is replaced by a free one."""

    def __init__(self, folder, servers):
        self.folder, self._servers, self._ports = folder, servers, defaultdict(free_port)

    def follow(self, page, command):
        for language, note, written in blocks(page):
            if note and note != "elsewhere":
                (self.folder / note).write_text(self._local(written), encoding="utf-8")
            elif not note and language == "python":
                exec(self._local(written), {"evalkit": sys.modules["evalkit"]})
            elif not note and language == "pycon":
                example = doctest.DocTestParser().get_doctest(self._local(written), {}, page.name, None, 0)
                assert doctest.DocTestRunner().run(example).failed == 0
            elif not note:
                for line, shown in commands(language, written):
                    self._run(line, [self._local(own) for own in shown], command)

    def _local(self, text):
        return re.sub(r"(localhost:|--port )(\d+)", lambda found: found[1] + self._ports[found[2]], text)

    def _run(self, line, shown, command):
        if line.endswith("&"):
            return self._serve(shlex.split(line)[1:-1])
        program, *arguments = shlex.split(self._local(line), comments=True)
        if program == "evalkit":
            status, *printed = command(*arguments)
        else:
            ran = subprocess.run([program, *arguments], capture_output=True, text=True)
            status, *printed = ran.returncode, ran.stdout, ran.stderr
        output = "".join(printed)
        assert status == int(line.partition("# exits with ")[2] or 0), f"{line}\n{output}"
        if arguments[0] in EXACT:
            assert set(shown) <= {own.rstrip() for own in output.splitlines()}, line
        expected = words(" ".join(shown))
        absent = [word for word in expected if word not in words(output)]
        assert len(absent) <= (1 - LEAST_WORDS_SHOWN) * len(expected), f"{line}: {absent}\n{output}"
        return None

    def _serve(self, arguments):
        port = arguments[arguments.index("--port") + 1] if "--port" in arguments else "8091"
        line = [sys.executable, "-m", "evalkit", *arguments, "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        server = self._servers.enter_context(subprocess.Popen(line, **pipes))
        self._servers.callback(server.kill)
        found = (re.search(r"talker at \S+:(\d+)", own) for own in server.stdout)
        self._ports[port] = next(filter(None, found))[1]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with ExitStack() as servers:
        yield Reader(tmp_path_factory.mktemp("manual"), servers)


@pytest.fixture
def activated(shared_panel, monkeypatch):
    """A terminal of the manual's width, in which this environment's programs come first on the path."""
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_the_tutorial_works_after_the_readme(activated, command, tmp_path):
    with ExitStack() as servers:
        newcomer = Reader(tmp_path, servers)
        newcomer.follow(ROOT / "README.md", command)
        newcomer.follow(DOCS / "tutorial.md", command)


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_works_after_setting_up_the_sandbox(name, reader, activated, command, monkeypatch):
    monkeypatch.chdir(reader.folder)
    if not any(reader.folder.iterdir()):
        reader.follow(DOCS / "sandbox.md", command)
    reader.follow(DOCS / f"{name}.md", command)


def test_every_page_with_examples_to_run_is_followed():
    runnable = {"console", "sh", "python", "pycon"}
    found = {page.stem for page in PAGES for kind, note, _ in blocks(page) if kind in runnable and not note}
    assert found == {"tutorial", "sandbox", *GUIDES}


def test_a_command_that_is_shown_at_a_prompt_has_its_output():
    """A block whose output was never pasted would agree with anything that its command prints."""
    without_output = [
        f"{page.name}: {line}"
        for page in (ROOT / "README.md", *PAGES)
        for language, _, content in blocks(page)
        for line, shown in commands(language, content)
        if language == "console" and line.startswith(("evalkit", "pytest")) and not line.endswith("&")
        if not words(" ".join(shown))
    ]
    assert without_output == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)
def test_every_flag_and_link_exists_and_nothing_installs_by_name(page):
    app, text = typer.main.get_command(build_app()), page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"^evalkit ([a-z]+)\b([^#\n]*)", "\n".join(code(page)), re.M):
        known = {flag for parameter in app.commands[name].params for flag in parameter.opts}
        assert set(re.findall(r"--[a-z0-9-]+", rest)) <= known, f"evalkit {name}{rest}"
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    assert not re.search(r"pip install [^\n]*(?<![/.\w])evalkit(?![/ ]\w|\S* @ git)", text)


def code(page):
    """The page's inline code and code blocks, without the output that a `console` block shows."""
    inline = [
        own.content for token in parsed(page) for own in token.children or () if own.type == "code_inline"
    ]
    fenced = [
        "\n".join(line for line, _ in commands(language, content)) if language == "console" else content
        for language, _, content in blocks(page)
    ]
    return inline + fenced


def anchors(page):
    tokens = parsed(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_what_the_declarations_give():
    tool = runpy.run_path(str(ROOT / "tools" / "make_reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), "Run: python tools/make_reference.py"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in readme] == []


def test_the_readme_has_the_leading_table_of_the_accuracy_page():
    leading = re.search(r"(^\|.*\n){3,}", (DOCS / "accuracy.md").read_text(encoding="utf-8"), re.M)[0]
    assert leading in (ROOT / "README.md").read_text(encoding="utf-8")
