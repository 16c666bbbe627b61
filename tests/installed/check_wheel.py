"""The main jobs, from an installed wheel. `nox -s wheel` copies this file out of the checkout and runs it."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest

import evalkit


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def url():
    with evalkit.serve(garble_rate=0.2) as server:
        yield server.url


def run(program, *arguments):
    ran = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments], capture_output=True, text=True
    )
    print(ran.stdout, ran.stderr)
    return ran


def test_the_package_comes_from_the_wheel():
    assert "site-packages" in Path(evalkit.__file__).parts
    assert run("evalkit", "--version").stdout.split() == ["evalkit", version("evalkit")]


def test_the_demo():
    ran = run("evalkit", "demo", "--out", "demo", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["garbled"]["trials"]) == (0, 30)
    assert Path("demo/report.html").is_file()


@pytest.mark.parametrize(("limit", "status"), [("0.5", 0), ("0.05", 1)])
def test_a_gated_run(url, limit, status):
    asking = ("--endpoint", url, "--seed", "1", "--panel", "small")
    assert run("evalkit", "run", "london", *asking, "--max-garbled", limit).returncode == status


def test_a_night(url):
    Path("night.yaml").write_text(f"suite: london\nendpoint: {url}\npanel: small\nsamples: 30\n")
    assert run("evalkit", "nightly", "night.yaml", "--seed", "1", "--reports", "out").returncode == 0
    assert ElementTree.parse("out/nightly.xml").getroot().get("failures") == "0"
    assert Path("out/trend.html").is_file()


def test_a_pytest_session(url):
    question = "What is the capital of UK? Answer in one word"
    Path("test_it.py").write_text(
        f"def test_it(speech): speech.assert_rate({question!r}, 'London', gate='5/10')"
    )
    options = ("--speech-panel=small", "--speech-seed=1")
    assert run("pytest", f"--speech-endpoint={url}", *options).returncode == 0
    assert run("pytest", "--speech-endpoint=", *options).returncode == 1
