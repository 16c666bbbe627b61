import pytest
from chromium import EXECUTABLE, chromium


@pytest.fixture(scope="module")
def browser():
    """For a module only: Playwright keeps an event loop running, which other tests must not meet."""
    if EXECUTABLE is None:
        pytest.skip("No chromium is on PATH. On Debian: apt-get install chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page throws, logs an error, or asks the network for anything."""
    contexts, faults = [], []

    def open_page(file, fragment="", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda to: to.url.startswith(("file:", "data:", "blob:")) or faults.append(to.url))
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
