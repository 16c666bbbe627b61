from pathlib import Path

import pytest

CONFTEST = """
import pytest
from huggingface_hub import hf_hub_download

@pytest.fixture(scope="session")
def weights():
    return hf_hub_download("our/model", "config.json", revision="a" * 40)

@pytest.fixture
def voice(weights): ...

@pytest.fixture
def sandbox(voice): ...
"""
MARKED = """
import subprocess, sys
import pytest

def test_through_two_fixtures(sandbox): ...

@pytest.mark.process
def test_process():
    subprocess.run([sys.executable, "-c", ""], check=True)
"""
UNMARKED = """
import subprocess, sys
import pytest

def test_process():
    subprocess.run([sys.executable, "-c", ""], check=True)

def test_cached_model():
    from huggingface_hub import hf_hub_download
    hf_hub_download("our/model", "config.json", revision="a" * 40)

@pytest.mark.process
def test_cached_model_in_a_subprocess():
    code = "import huggingface_hub as h; h.hf_hub_download('our/model', 'config.json', revision='a' * 40)"
    subprocess.run([sys.executable, "-c", code], check=True)

def test_download():
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    get_hf_file_metadata(hf_hub_url("our/other", "config.json"))

def test_browser():
    from playwright.sync_api import sync_playwright
    sync_playwright().start().stop()

def test_kernel():
    from jupyter_client.manager import run_kernel
    with run_kernel(): ...
"""


@pytest.mark.process
def test_only_a_marked_test_gets_a_model_a_browser_a_kernel_or_a_process(pytester, monkeypatch, dead_url):
    snapshot = pytester.path / "hub" / "models--our--model" / "snapshots" / ("a" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_text("{}")
    for denial in ("HF_HUB_OFFLINE", "PLAYWRIGHT_NODEJS_PATH", "JUPYTER_DEFAULT_PROVISIONER_NAME"):
        monkeypatch.delenv(denial)  # The inner session must set them itself.
    monkeypatch.setenv("HF_HUB_CACHE", str(pytester.path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", dead_url)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeconftest(CONFTEST)
    pytester.makepyfile(test_marked=MARKED, test_unmarked=UNMARKED)

    ran = pytester.runpytest_subprocess("-p", "tiers", "--tb=native")
    ran.assert_outcomes(passed=2, failed=6)
    ran.stdout.fnmatch_lines(["test_unmarked.py FFFFF*", "test_marked.py .. *", "test_unmarked.py F *"])
    for cause in ("LocalEntryNotFound", "OfflineMode", "browser-mark", "kernel-mark", "process-mark"):
        assert cause in ran.stdout.str()
    ran.stdout.fnmatch_lines(["*_ test_cached_model_in_a_subprocess _*", "*LocalEntryNotFound*"])
    listed = pytester.runpytest_subprocess("-p", "tiers", "--fast", "--collect-only", "-q")
    listed.stdout.fnmatch_lines(["5/8 tests collected (3 deselected)*"])
