"""Inner sessions that end before any model is needed."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

SUITE = "cases:\n  - read: Paris\n  - read: Rome\n"
RATE_TEST = "def test_rate(speech):\n    speech.assert_rate('Say: hello', gate='2/2')\n"


@pytest.mark.process
def test_unused_it_imports_nothing_heavy_and_leaves_no_trace(pytester):
    pytester.makefile(".yaml", compose="cases: 3", speech="cases: 3")
    pytester.makeconftest(
        """
        import sys

        def pytest_unconfigure():
            heavy = {"numpy", "pydantic", "torch", "scipy", "yaml", "rich", "evalkit.workflows"}
            print("plugin:", "evalkit.pytest_plugin" in sys.modules, "heavy:", heavy & set(sys.modules))
        """
    )
    pytester.makepyfile("def test_nothing(): pass")
    ran = pytester.runpytest_subprocess("--speech-panel=small")
    ran.assert_outcomes(passed=1)
    ran.stdout.fnmatch_lines(["plugin: True heavy: set()"])
    assert "speech" not in ran.stdout.str()
    assert not (pytester.path / "reports").exists()


def test_no_endpoint_is_a_skip_or_a_failure(pytester):
    pytester.makepyfile(test_it=RATE_TEST)
    pytester.makefile(".speech.yaml", cities=SUITE)
    ran = pytester.runpytest("-rs")
    ran.assert_outcomes(skipped=3)
    ran.stdout.fnmatch_lines(
        ["*cities.speech.yaml:1: no speech endpoint*", "*test_it.py:2: no speech endpoint*"]
    )
    pytester.runpytest("--speech-require").assert_outcomes(failed=3)
    pytester.makeini("[pytest]\nspeech_require = true")
    pytester.runpytest().assert_outcomes(failed=3)
    assert not (pytester.path / "reports").exists()


@pytest.mark.parametrize(
    ("ci", "options", "fixture"),
    [
        (None, ["--speech-endpoint="], ""),
        (None, [], "import pytest\n@pytest.fixture\ndef speech_endpoint(): return ''"),
        ("true", [], ""),
    ],
    ids=["an unset variable in the flag", "in the fixture", "no endpoint in CI"],
)
def test_a_job_that_lost_its_endpoint_is_an_error_unless_it_deselects_the_speech_tests(
    pytester, monkeypatch, ci, options, fixture
):
    if ci:
        monkeypatch.setenv("CI", ci)
    pytester.makeconftest(fixture)
    waveforms = (
        "def test_a(speech): speech.assert_parity()\ndef test_b(speech): speech.assert_deterministic()\n"
    )
    pytester.makepyfile(test_it=RATE_TEST + waveforms + "def test_other(): pass")
    pytester.makefile(".speech.yaml", cities=SUITE)
    pytester.runpytest(*options).assert_outcomes(errors=5, passed=1)
    pytester.runpytest(*options, "--strict-markers", "-m", "not speech").assert_outcomes(
        passed=1, deselected=5
    )


def test_a_calibration_of_an_earlier_release_is_refused_before_any_request(pytester, scripted):
    old = Path(__file__).parents[1] / "stored/release-0.2.0/calibration.json"
    pytester.makepyfile(RATE_TEST)
    pytester.makeini(f"[pytest]\nspeech_panel = small\nspeech_calibration = {old}")
    ran = pytester.runpytest(f"--speech-endpoint={scripted.url}")
    assert (ran.ret != 0, "evalkit calibrate" in ran.stdout.str()) == (True, True)
    assert not (scripted.bodies or scripted.page_authorizations)


def test_a_bare_xfail_does_not_hide_a_dead_server(pytester, dead_url):
    pytester.makepyfile(
        "import evalkit, pytest\n"
        f"@pytest.mark.xfail\n{RATE_TEST}"
        f"@pytest.mark.xfail(raises=evalkit.EndpointError)\n{RATE_TEST.replace('test_rate', 'test_meant')}"
    )
    ran = pytester.runpytest(f"--speech-endpoint={dead_url}")
    ran.assert_outcomes(errors=1, xfailed=1)
    assert ran.ret == pytest.ExitCode.TESTS_FAILED


def test_a_dead_endpoint_is_an_error_in_the_terminal_and_in_junit(pytester, dead_url):
    pytester.makepyfile(test_it=RATE_TEST + "def test_other():\n    assert False\n")
    pytester.makefile(".speech.yaml", cities=SUITE)
    secret_url = dead_url.replace("//", "//me:hunter2@")
    ran = pytester.runpytest(f"--speech-endpoint={secret_url}", "--junitxml=out.xml")
    ran.assert_outcomes(errors=3, failed=1)
    assert ran.ret == pytest.ExitCode.TESTS_FAILED
    ran.stdout.fnmatch_lines([f"error   test_it.py::test_rate: Cannot reach {dead_url}*"])
    for absent in ("garble", "hunter2", "pytest_plugin", "httpx"):
        assert absent not in ran.stdout.str()
    suite = ElementTree.parse(pytester.path / "out.xml").find("testsuite")
    assert (suite.get("errors"), suite.get("failures")) == ("3", "1")
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == ["test_other"]
    assert len(suite.findall("testcase/error")) == 3


def test_the_endpoint_comes_from_the_call_the_fixture_the_option_or_the_ini(pytester, dead_url):
    pytester.makeini(f"[pytest]\nspeech_endpoint = {dead_url}/ini")
    pytester.makepyfile(
        test_it=f"""
        import pytest

        def test_plain(speech):
            speech.assert_rate("Say: hello", gate="2/2")

        class TestOwn:
            @pytest.fixture(params=["a", "b"])
            def speech_endpoint(self, request):
                return "{dead_url}/" + request.param

            def test_fixture(self, speech):
                speech.assert_rate("Say: hello", gate="2/2")

            def test_call(self, speech):
                speech.assert_rate("Say: hello", gate="2/2", endpoint="{dead_url}/call")
        """
    )
    pytester.runpytest("-k", "plain").stdout.fnmatch_lines(["error *test_plain: Cannot reach */ini:*"])
    pytester.runpytest(f"--speech-endpoint={dead_url}/option").stdout.fnmatch_lines_random(
        [
            "error *test_plain: Cannot reach */option:*",
            "error *test_fixture?a?: Cannot reach */a:*",
            "error *test_fixture?b?: Cannot reach */b:*",
            "error *test_call?a?: Cannot reach */call:*",
        ]
    )


def test_suite_files_are_collected_by_name_with_the_fixtures_parameters(pytester):
    pytester.makefile(".speech.yml", cities=SUITE)
    pytester.makefile(".yaml", other=SUITE)
    pytester.makeconftest(
        """
        import pytest

        @pytest.fixture(params=["a", "b"])
        def server(request): ...

        @pytest.fixture
        def speech_endpoint(server): ...
        """
    )
    found = [line for line in pytester.runpytest("--co", "-q").outlines if "::" in line]
    assert sorted(found) == [f"cities.speech.yml::case[{s}-{c}]" for s in "ab" for c in ("paris", "rome")]
    pytester.runpytest(found[0]).assert_outcomes(skipped=1)
    pytester.runpytest("--co", "-q", "-o", "speech_suite_files=o*.yaml").stdout.fnmatch_lines(
        ["other.yaml::*"]
    )


def test_a_mistake_in_a_suite_is_a_collection_error_with_its_line(pytester):
    pytester.makefile(".speech.yaml", cities=SUITE + "    expcet: Rome\n")
    ran = pytester.runpytest()
    assert ran.ret == pytest.ExitCode.INTERRUPTED
    ran.stdout.fnmatch_lines(["*ERROR collecting cities.speech.yaml*", "*cities.speech.yaml*4*expcet*"])
    assert "pytest_plugin" not in ran.stdout.str()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("assert_says('a.wav', '')", "text must be a string"),
        ("assert_says('a.wav', 'x', on='bad')", "wrong, garbled, flawed"),
        ("assert_says('a.wav', 'x', channel=0)", "1 or more"),
        ("assert_says(b'RIFF', 'x', rate=8000)", "its own sample rate"),
        ("assert_says((8000, [0.0] * 9), 'x')", "(samples, rate)"),
        ("assert_says('a.wav', 'x')", "--speech-panel must be one of full, turbo, small, not 'tiny'"),
        ("assert_rate('x')", "accept= and reject="),
        ("assert_rate('x', accept=0.4, reject=0.2)", "the higher one"),
        ("assert_rate('x', gate='1/2', vocie='ethan')", "no setting 'vocie'"),
        ("assert_rate('x', gate='1/2', concurrency=0)", "1 or more"),
        ("assert_rate('x', 4, gate='1/2')", "expect must be a string"),
        ("assert_rate('x', gate='1/2', endpoint=8091)", "URL as a string"),
    ],
)
def test_bad_arguments_are_errors_even_without_an_endpoint(pytester, call, message):
    pytester.makepyfile(f"def test_it(speech):\n    speech.{call}")
    ran = pytester.runpytest("--speech-panel=tiny")
    ran.assert_outcomes(errors=1)
    assert message in ran.stdout.str()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--speech-out=."], "*new or empty folder*"),
        (["--speech-tag=gpu"], "*KEY=VALUE*"),
        (["-o", "speech_concurrency=many"], "*speech_concurrency cannot be used*"),
    ],
)
def test_bad_options_stop_the_session(pytester, options, message):
    pytester.makepyfile(RATE_TEST)
    ran = pytester.runpytest(*options)
    assert ran.ret == pytest.ExitCode.USAGE_ERROR
    ran.stderr.fnmatch_lines([message])


def test_options_reach_the_judge_and_the_requests(pytester, monkeypatch):
    from evalkit.pytest_plugin.session import SESSION

    pytester.makeini("[pytest]\nspeech_panel = turbo\nspeech_exact = true\nspeech_deploy_config = d.yaml")
    monkeypatch.chdir(pytester.mkdir("below"))
    options = ["--speech-panel=small", "--speech-no-cache", "--speech-voice=ethan", "--speech-no-stream"]
    bench = pytester.parseconfigure(*options, "--speech-timeout=9").stash[SESSION].workbench
    judging, asking = bench.judge.options, bench.collect_options("url", {"voice": "aiden"})
    assert (judging.panel, judging.exact, judging.cache) == ("small", True, False)
    assert (asking.voice, asking.stream, asking.timeout) == ("aiden", False, 9)
    assert asking.deploy_config == pytester.path / "d.yaml"
