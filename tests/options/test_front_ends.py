"""The command line, Python, the nightly config and pytest take the same options, to the same effect."""

import inspect
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
import yaml
from scripted_server import DONE, Play, audio_event, text_event, tone, wav

import evalkit
from evalkit import options
from evalkit.endpoints.protocols import PROTOCOLS
from evalkit.errors import InputError, Mention, ModelError
from evalkit.listeners.panels import PANELS
from evalkit.options import COLLECTING, JUDGING, MEASURING, PROBING, REQUESTING
from evalkit.pytest_plugin.session import SESSION
from evalkit.records import Rate
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.judge.judging_session import JudgingSession

pytestmark = pytest.mark.usefixtures("only_our_plugin")

STORED = Path(__file__).parents[1] / "stored" / "format-1"
WITH_KEYWORDS = (
    evalkit.collect,
    evalkit.judge,
    evalkit.run,
    evalkit.parity,
    evalkit.determinism,
    evalkit.replay,
)
EXAMPLES = {"shard": "1/2", "device": "cpu", "panel": "small", "protocol": "openai-chat", "threshold": 0.7}
EXAMPLES |= {
    "engine": "openai-whisper",
    "precision": "float32",
    "ci_rule": "speech",
    "tags": {"gpu": "none"},
    "extra_body": {"speed": 1.5, "style": "calm"},
    "stage_settings": {"talker.top_k": 20},
}


class ReadError(BaseException):
    """Carries the options out of a front end."""


@pytest.fixture
def command(pytester, command):
    """The command line, in pytester's empty folder."""
    pytester.chdir()
    return command


def example(option, folder):
    """A value that is not the default. A new option needs an entry in EXAMPLES only if these do not fit."""
    usual = {bool: not option.default, int: 3, float: 0.25, str: "other", Path: str(folder / "file")}
    if option.metavar == "FOLDER":
        return str(folder)
    return EXAMPLES.get(option.name) or usual[option.kind]


def flags(option, value, prefix="--"):
    flag = option.mention.flag(prefix)
    if option.kind is dict:
        return [f"{flag}={key}={item}" for key, item in value.items()]
    return [flag if option.kind is bool else f"{flag}={value}"]


@pytest.fixture
def front_ends(command, pytester, dead_url):
    """For each, the options that it must take, and a function that gives it one."""

    def on_command_line(*start):
        return lambda *given: command(*start, *flags(*given))

    def in_python(function, *start):
        return lambda option, value: function(*start, **{option.name: value})

    def in_config(option, value):
        Path("n.yaml").write_text(
            yaml.safe_dump({"suite": "london", "endpoint": dead_url, option.name: value})
        )
        command("nightly", "n.yaml")

    def in_session(*arguments, **call):
        # That plugin collects garbage at the end of each session, which is slow.
        bench = pytester.parseconfigure("-pno:unraisableexception", *arguments).stash[SESSION].workbench
        return bench.judge, bench.collect_options(dead_url, call)

    def in_ini(option, value):
        key = option.mention.flag("speech_").replace("-", "_")
        lines = [flag.partition("=")[2] or "true" for flag in flags(option, value)]
        in_session("-o", f"{key}=" + "\n".join(lines))

    to_url = ("--endpoint", dead_url)
    return {
        "run": ([*COLLECTING, *JUDGING], on_command_line("run", "london", *to_url)),
        "sweep": (
            [*MEASURING, *JUDGING],
            on_command_line("sweep", "london", *to_url, "--endpoint", f"{dead_url}/b"),
        ),
        "judge": (JUDGING, on_command_line("judge", "run")),
        "measure": (JUDGING, on_command_line("measure")),
        "parity": (PROBING, on_command_line("parity", "--endpoint", "python:json:dumps")),
        "determinism": (PROBING, on_command_line("determinism", "--endpoint", "python:json:dumps")),
        "evalkit.run": ([*COLLECTING, *JUDGING], in_python(evalkit.run, "london", dead_url)),
        "evalkit.collect": (COLLECTING, in_python(evalkit.collect, "london", dead_url)),
        "evalkit.judge": (JUDGING, in_python(evalkit.judge, "run")),
        "evalkit.parity": (PROBING, in_python(evalkit.parity, "python:json:dumps")),
        "evalkit.determinism": (PROBING, in_python(evalkit.determinism, "python:json:dumps")),
        "nightly": ([*REQUESTING, *JUDGING, *COLLECTING.only("tags", "bursts")], in_config),
        "pytest": ([*REQUESTING, *JUDGING], lambda *given: in_session(*flags(*given, "--speech-"))),
        "ini": ([*REQUESTING, *JUDGING.without("cache")], in_ini),
        "assert_rate": (REQUESTING, lambda option, value: in_session(**{option.name: value})),
    }


@pytest.mark.parametrize(
    "front_end",
    [
        *("run", "sweep", "judge", "measure", "parity", "determinism", "nightly", "pytest", "ini"),
        *(f"evalkit.{name}" for name in ("run", "collect", "judge", "parity", "determinism")),
        "assert_rate",
    ],
)
def test_every_option_arrives(front_ends, front_end, pytester, monkeypatch):
    taken, give = front_ends[front_end]

    def stop_at_value(read):
        if str(vars(read).get(option.name)) == str(value):
            raise ReadError

    monkeypatch.setattr(CollectOptions, "__post_init__", stop_at_value)
    monkeypatch.setattr(JudgingSession, "__init__", lambda judge, read: stop_at_value(read))
    monkeypatch.setattr(CollectOptions, "open_talker", None)  # A lost option fails at once.
    for option in taken:
        value = example(option, pytester.path)
        monkeypatch.setattr("evalkit.api.runs._last_session", None)
        with pytest.raises(ReadError):
            give(option, value)
            pytest.fail(f"{option.name} did not arrive")


def test_the_typed_keywords_are_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_keywords.py"))
    assert tool["MODULE"].read_text(encoding="utf-8") == tool["module"](), (
        "Run: python tools/make_keywords.py"
    )


@pytest.mark.parametrize("function", WITH_KEYWORDS)
def test_further_keywords_are_typed_as_declared_and_documented(function):
    *explicit, rest = inspect.signature(function).parameters.values()
    names = {parameter.name for parameter in explicit}
    further = {one.name: one.annotation for one in function._options if one.name not in names}
    assert get_type_hints(get_args(rest.annotation)[0]) == further
    assert all(name in function.__doc__ for name in further)


def test_explicit_parameters_have_the_declared_defaults():
    pairs = [
        (parameter.default, function._options[name].default)
        for function in (*WITH_KEYWORDS, evalkit.load, evalkit.compare, evalkit.diff)
        for name, parameter in inspect.signature(function).parameters.items()
        if name in function._options.by_name()
    ]
    assert len(pairs) > 30
    assert all(explicit == declared for explicit, declared in pairs)


@pytest.mark.parametrize(
    ("option", "table"),
    [(JUDGING["panel"], PANELS), (COLLECTING["protocol"], PROTOCOLS), (options.ON, get_args(Rate))],
)
def test_declared_choices_are_those_of_their_table(option, table):
    assert option.bounds.pattern.replace("\\", "").split("|") == list(table)


@pytest.mark.process
def test_the_declarations_and_the_overview_load_nothing_heavy():
    script = (
        "import sys, evalkit.cli, evalkit.spelling; evalkit.cli.build_app(());"
        "print({'numpy', 'pydantic', 'rich', 'yaml', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_threshold_changes_the_verdicts_of_stored_readings(command):
    run = shutil.copytree(STORED / "run", Path("run"))
    strict = evalkit.load(run).results[0].judgement.p_garbled / 2
    for extra, failures in (([], 1), (["--threshold", strict], 2)):
        rows = command("export", run, *extra)[1].splitlines()
        assert sum(json.loads(row)["verdict"] != "correct" for row in rows) == failures
        arms = json.loads(command("compare", run, "0/2", "--json", *extra)[1])["arms"]
        assert arms[0]["failures"] == failures
        assert f"{failures}/2" in command("retry", run, *extra)[1]
    assert "2/2" in repr(evalkit.compare(run, "0/2", threshold=strict))


def test_a_system_prompt_and_further_fields_reach_the_server(command, scripted, pytester):
    def sent():
        bodies, scripted.bodies = scripted.bodies, []
        return {(json.dumps(body["messages"]).count("Be brief"), body["speed"]) for body in bodies}

    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
    for name in ("parity", "determinism"):
        asked = ["--repeats=1", "--system-prompt=Be brief", "--extra-body=speed=1.5"]
        command(name, "london", "--endpoint", scripted.url, *asked)
        assert sent() == {(1, 1.5)}
    config = f"suite: london\nsamples: 2\nendpoint: {scripted.url}\nextra_body: {{speed: 2}}\nsystem_prompt: "
    for prompt, roles in (("Be brief", ["system", "user"]), ('""', ["user"])):
        Path("n.yaml").write_text(config + prompt)
        assert command("nightly", "n.yaml", "--no-judge")[0] == 0
        assert [message["role"] for message in scripted.bodies[0]["messages"]] == roles
        assert sent() == {(len(roles) - 1, 2)}
    pytester.makeini(
        "[pytest]\nspeech_system_prompt = Be brief\nspeech_extra_body = speed=1\nspeech_timeout = 5"
    )
    pytester.makepyfile("def test_it(speech):\n    speech.assert_deterministic(repeats=1, timeout=9)")
    pytester.runpytest(f"--speech-endpoint={scripted.url}", "--speech-extra-body=speed=3")
    assert sent() == {(1, 3)}


def test_a_bad_value_is_named_as_it_was_written(command, pytester, dead_url):
    refusal = "must be from 0.001 to 1e9, not 0"
    assert f"evalkit: --timeout {refusal}" in command("parity", "--endpoint", dead_url, "--timeout", 0)[2]
    with pytest.raises(InputError, match=f"^`timeout` {refusal}"):
        evalkit.collect("london", dead_url, timeout=0)
    Path("n.yaml").write_text("suite: london\ntimeout: 0")
    assert f"n.yaml, line 2: `timeout` {refusal}" in command("nightly", "n.yaml")[2]
    pytester.makepyfile(
        """
        def test_session(speech): speech.assert_rate("Hi", gate="1/2")
        def test_call(speech): speech.assert_rate("Hi", gate="1/2", timeout=0)
        def test_parity(speech): speech.assert_parity(endpoint="python:json:dumps", timeout=0)
        """
    )
    pytester.runpytest("--speech-timeout=0", "-k", "test_session or test_call").stdout.fnmatch_lines_random(
        [f"error *test_session: --speech-timeout {refusal}*", f"error *test_call: `timeout` {refusal}*"]
    )
    pytester.runpytest("-o", "speech_timeout=0", "-k", "test_session").stdout.fnmatch_lines(
        [f"error *test_session: speech_timeout {refusal}*"]
    )
    pytester.runpytest("-k", "test_parity").stdout.fnmatch_lines(
        [f"error *test_parity: `timeout` {refusal}*"]
    )


@pytest.mark.parametrize("flag", ["--timeout", "--wait"])
def test_a_time_that_no_socket_takes_is_refused_and_the_longest_works(command, scripted, flag):
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
    start = ("run", "london", "--endpoint", scripted.url, "--repeats=1", "--no-judge", flag)
    status, _, said = command(*start, "1e30")
    assert status == 2
    assert f"{flag} must be from" in said
    assert command(*start, "1e9")[0] == 0


def test_a_lower_layers_advice_is_in_the_callers_words(command, pytester, scripted, monkeypatch):
    def fail(*_):
        raise ModelError("No GPU. Use ", Mention("device", "cpu"), ".")

    monkeypatch.setattr(JudgingSession, "judge", fail)
    monkeypatch.setattr(JudgingSession, "load", fail)
    monkeypatch.setattr("evalkit.api.runs._last_session", None)
    assert "Use --device cpu." in command("run", "london", "--endpoint", scripted.url, "--repeats=1")[2]
    with pytest.raises(ModelError, match='Use device="cpu"'):
        evalkit.run("london", scripted.url, repeats=1)
    Path("n.yaml").write_text(f"suite: london\nsamples: 2\ndevice: cuda\nendpoint: {scripted.url}")
    assert "n.yaml, line 3: No GPU. Use `device: cpu`." in command("nightly", "n.yaml", "--json")[1]
    pytester.makepyfile("def test_it(speech): speech.assert_says('a.wav', 'Hi')")
    assert "Use --speech-device cpu." in pytester.runpytest().stdout.str()
    assert "Use speech_device = cpu." in pytester.runpytest("-o", "speech_device=cuda").stdout.str()


def test_a_command_that_calls_a_python_function_still_names_flags(command, scripted):
    assert "--side needs --out" in command("parity", "--endpoint", scripted.url, "--side", "a")[2]
    with pytest.raises(InputError, match="`side` needs `out`"):
        evalkit.parity(scripted.url, side="a")
    with pytest.raises(InputError, match=r"`faults` must be .* see `defects`"):
        evalkit.serve(faults=["hum"])
