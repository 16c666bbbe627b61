"""A unique secret goes in through every door, and every file and stream is searched for it."""

import json
import re
import traceback
import uuid
import warnings
from pathlib import Path
from urllib.parse import quote

import pytest
from heard_runs import script_judge
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import DONE, Play, audio_event, failure, london, text_event, tone, wav, whole

import evalkit
from evalkit.endpoints.server import with_secrets
from evalkit.errors import InputError
from evalkit.secrets import REDACTED, blank, blank_fields, blank_message
from evalkit.store.run_folder import RunFolder


@pytest.fixture
def secret():
    return f"s{uuid.uuid4().hex}"


@pytest.fixture(autouse=True)
def _judge(monkeypatch):
    script_judge(monkeypatch, lambda sample: None)


def places_of(secret, folder, *streams):
    """Where even the start of the secret is, also if a terminal's box has wrapped it."""
    texts = {f"stream {number}": str(stream) for number, stream in enumerate(streams)}
    for path in Path(folder).rglob("*"):
        texts[path] = str(path) + (path.read_text("latin-1") if path.is_file() else "")
    return [place for place, text in texts.items() if secret[:9] in re.sub(r"[\s│|]", "", text)]


def through(door, secret, url, monkeypatch):
    """Give the secret through one door. Returns the endpoint and the extra body."""
    if door == "environment":
        monkeypatch.setenv("EVALKIT_API_KEY", secret)
    endpoints = {"password": url.replace("//", f"//me:{secret}@"), "query": f"{url}/v1?t={secret}"}
    bodies = {"body": {"api_key": secret}, "nested": {"headers": {"Authorization": f"Bearer {secret}"}}}
    return endpoints.get(door, url), bodies.get(door, {})


def echo_everywhere(server, secret):
    server.identify(f"/models/{secret}", f"1.0+{secret}")
    spoken = Play([text_event(f"London {secret}"), audio_event(wav(tone(0.1))), DONE])
    server.plays = [failure(500, "x" * 285 + secret), spoken, failure(500, secret), london()]


DOORS = ["environment", "password", "query", "body", "nested"]
COMMANDS = {
    "run": "run london --repeats 4 --retries 0 --out run",
    "json": "run london --repeats 4 --retries 0 --json",
    "markdown": "run london --repeats 4 --retries 0 --markdown",
    "sweep": "sweep london --repeats 4 --retries 0 --voice a --voice b",
    "parity": "parity london --repeats 4",
    "determinism": "determinism london",
}


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_stores_or_prints_an_echo(command, scripted, tmp_path, monkeypatch, secret, door, name):
    endpoint, body = through(door, secret, scripted.url, monkeypatch)
    fields = [f"--extra-body={key}={json.dumps(value)}" for key, value in body.items()]
    echo_everywhere(scripted, secret)
    _, *streams = command(*COMMANDS[name].split(), "--endpoint", endpoint, "--tag", f"note={secret}", *fields)
    assert scripted.bodies and all(sent.items() >= body.items() for sent in scripted.bodies)
    assert places_of(secret, tmp_path, *streams) == []


@pytest.mark.parametrize("door", DOORS)
def test_a_night_holds_no_echo(command, scripted, tmp_path, tmp_path_factory, monkeypatch, secret, door):
    endpoint, body = through(door, secret, scripted.url, monkeypatch)
    config = tmp_path_factory.mktemp("config") / "nightly.yaml"
    settings = {"suite": "london", "samples": 4, "retries": 0, "history": str(tmp_path / "history")}
    config.write_text(json.dumps(settings | {"endpoint": endpoint, "extra_body": body}))
    echo_everywhere(scripted, secret)
    _, *streams = command("nightly", config)
    assert (len(scripted.bodies), places_of(secret, tmp_path, *streams)) == (4, [])


@pytest.mark.parametrize("door", DOORS)
def test_python_holds_no_echo(scripted, tmp_path, monkeypatch, secret, door):
    endpoint, body = through(door, secret, scripted.url, monkeypatch)
    scripted.plays = [london(), failure(401, f"{secret} is wrong")]
    with pytest.raises(evalkit.EndpointError) as raised:
        evalkit.collect("london", endpoint, extra_body=body, out=tmp_path)
    assert places_of(secret, tmp_path, "".join(traceback.format_exception(raised.value))) == []


@pytest.mark.parametrize("door", DOORS)
def test_a_pytest_session_holds_no_echo(pytester, scripted, monkeypatch, secret, door):
    endpoint, body = through(door, secret, scripted.url, monkeypatch)
    monkeypatch.setenv("BODY", json.dumps(body))
    scripted.plays = [failure(401, f"{secret} is wrong")]
    pytester.makepyfile(
        "import json, os\n"
        "def test_it(speech, speech_endpoint):\n"
        "    speech.assert_parity(extra_body=json.loads(os.environ['BODY']))\n"
    )
    ran = pytester.runpytest(f"--speech-endpoint={endpoint}", "--junitxml=out.xml", "--showlocals")
    assert scripted.bodies and places_of(secret, pytester.path, *ran.outlines, *ran.errlines) == []


def test_a_tag_reaches_no_nightly_history(command, scripted, tmp_path, secret):
    (tmp_path / "nightly.yaml").write_text(f"suite: london\nsamples: 4\nendpoint: {scripted.url}\n")
    status, *streams = command("nightly", "nightly.yaml", "--tag", f"api_key={secret}")
    assert status != 2 and places_of(secret, tmp_path, *streams) == []


@pytest.mark.parametrize("door", DOORS[:3])
def test_doctor_prints_no_echo(scripted, tmp_path, monkeypatch, secret, door):
    from evalkit.workflows.collect import CollectOptions
    from evalkit.workflows.doctor.checks import check_endpoint

    talker = CollectOptions(through(door, secret, scripted.url, monkeypatch)[0])
    echo_everywhere(scripted, secret)
    checks = [check_endpoint(talker, speak=True) for _ in range(2)]
    scripted.pages["/v1/models"] = whole({"error": secret}, 403)
    checks.append(check_endpoint(talker))
    assert all(REDACTED in check.detail for check in checks)
    assert places_of(secret, tmp_path, *checks) == []


def test_a_talkers_exception_and_warning_are_blanked(command, tmp_path, monkeypatch, secret):
    monkeypatch.setenv("EVALKIT_API_KEY", secret)
    (tmp_path / "leaky_talker.py").write_text(
        "import os, warnings\n"
        "def speak(text):\n"
        "    warnings.warn('using ' + os.environ['EVALKIT_API_KEY'])\n"
        "    raise ValueError('x' * 285 + os.environ['EVALKIT_API_KEY'])\n"
    )
    with warnings.catch_warnings(action="always"):
        status, out, err = command(
            "run", "london", "--endpoint", "python:leaky_talker.py:speak", "--no-judge"
        )
    assert status == 3 and f"using {REDACTED}" in err
    assert places_of(secret, tmp_path, out, err) == []


def test_a_talker_that_fails_to_load_leaves_no_key_in_a_traceback(tmp_path, monkeypatch, secret):
    monkeypatch.setenv("EVALKIT_API_KEY", secret)
    (tmp_path / "unloadable.py").write_text("import os\nraise ValueError(os.environ['EVALKIT_API_KEY'])\n")
    with pytest.raises(InputError, match="ValueError") as raised:
        evalkit.collect("london", f"python:{tmp_path}/unloadable.py:speak")
    assert secret not in "".join(traceback.format_exception(raised.value))


def test_a_crash_and_its_traceback_are_blanked(command, tmp_path, monkeypatch, secret):
    def crash(sample):
        raise RuntimeError(f"{secret} at https://me:swordfish@host/")

    monkeypatch.setenv("EVALKIT_API_KEY", secret)
    monkeypatch.setenv("EVALKIT_DEBUG", "1")
    script_judge(monkeypatch, crash)
    status, _, err = command("run", "london", "--endpoint", "python:scripted_talker:good", "--repeats", 1)
    assert (status, "Traceback" in err) == (3, True)
    assert secret not in err and "me:swordfish@host/\n" not in err


@pytest.mark.parametrize("form", ["http://me:{}@{}/v1", "me:{}@{}", "http://{1}/a?t={0}", "http://{}@{}"])
@pytest.mark.parametrize(
    "line",
    [
        "{url}",
        "run {url} --endpoint {dead}",
        "run london {url} --endpoint {dead}",
        "run london --endpoint {dead} --repeats {url}",
        "run london --endpoint {dead} --protocol {url}",
        "run london --endpoint {dead} --tag {url}",
        "sweep {url} --endpoint {dead} --voice a --voice b",
        "judge {url}",
        "judge {url} a.wav --text Hello",
        "report {url}",
        "export {url}",
        "merge {url} {url}",
        "compare {url} 1/30",
        "diff {url} {url}",
        "parity {url} --endpoint {dead}",
        "nightly {url}",
        "doctor {url}",
    ],
)
def test_a_url_in_the_wrong_place_is_not_echoed(command, dead_url, tmp_path, form, line):
    """The password is a plain word, so only its place shows what it is."""
    url = form.format("swordfish", dead_url.removeprefix("http://"))
    status, *streams = command(*line.format(url=url, dead=dead_url).split())
    assert (status in (2, 3), places_of("swordfish", tmp_path, *streams)) == (True, [])


@pytest.mark.parametrize("flags", ["speed=1 api_key={}", "api_key={} --extra-body api_key=other"])
def test_a_refused_field_is_not_echoed(command, dead_url, tmp_path, secret, flags):
    extra = ["--extra-body", *flags.format(secret).split()]
    status, *streams = command("run", "london", "--endpoint", dead_url, *extra)
    assert (status, places_of(secret, tmp_path, *streams)) == (2, [])


@pytest.mark.parametrize("key", ["EMPTY", "test", "1", "London", "password", "12345678"])
def test_a_placeholder_key_changes_no_text(command, scripted, tmp_path, monkeypatch, key):
    monkeypatch.setenv("EVALKIT_API_KEY", key)
    text = f"Say {key} at https://example.com/?q=something"
    (tmp_path / "suite.yaml").write_text(json.dumps({"cases": [{"id": f"a-{key}", "prompt": text}]}))
    scripted.plays = [Play([text_event(text), audio_event(wav(tone(0.1))), DONE])]
    options = ["--endpoint", scripted.url, "--repeats", 1, "--tag", f"kind={key}", "--no-judge"]
    status, out, _ = command("run", "suite.yaml", *options, "--out", key, "--json")
    run = RunFolder.open(json.loads(out)["path"])
    [sample] = run.samples()
    assert (status, sample.id, sample.text, sample.request) == (0, f"a-{key}-000", text, scripted.bodies[0])
    assert (run.meta.cases[0].prompt, run.meta.tags) == (text, {"kind": key})


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_run_with_a_secret_field_resumes(command, scripted, tmp_path, secret, was_stored):
    def run(*fields):
        options = ["--endpoint", scripted.url, "--repeats", 3, "--no-judge", "--out", "run"]
        return command("run", "london", *options, *(f"--extra-body={field}" for field in fields))

    scripted.plays = [london(), failure(401, "expired"), london()]
    assert run(f"api_key={secret}", "max_new_tokens=500")[0] == 3
    if was_stored:  # As earlier releases did.
        for path in (tmp_path / "run/run.json", tmp_path / "run/samples.jsonl"):
            path.write_text(path.read_text().replace(REDACTED, secret))
    status, _, err = run("api_key=renewed", "max_new_tokens=600")
    assert status == 2 and "500" in err and secret not in err
    assert run("api_key=renewed", "max_new_tokens=500")[0] == 0
    assert [body["api_key"] for body in scripted.bodies] == [secret, secret, "renewed", "renewed"]
    assert command("judge", "run")[0] == command("report", "run", "--out", "page.html")[0] == 0
    assert secret not in (tmp_path / "page.html").read_text()


def test_a_recorded_request_gets_its_secret_back_and_nothing_else():
    recorded = {"input": f"Say {REDACTED}", "api_key": REDACTED, "speed": 2}
    assert with_secrets(recorded, {"api_key": "k", "speed": 2}) == recorded | {"api_key": "k"}
    for extra_body, named in [({}, "api_key"), ({"api_key": "k", "speed": 3}, "speed")]:
        with pytest.raises(InputError, match=named):
            with_secrets(recorded, extra_body)


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        ("see https://me:p@ss@host/a?sig=abc&v=2.", f"see https://{REDACTED}@host/a?sig={REDACTED}&v=2."),
        ({"a": [{"api_key": "x"}]}, {"a": [{"api_key": REDACTED}]}),
        ({"hf_token": "x", "Password": 1}, {"hf_token": REDACTED, "Password": REDACTED}),
        ({"token": "abcdef"}, {"token": REDACTED}),
        (
            {"max_new_tokens": 5, "eos_token": "<|im_end|>", "auth": "none", "prompt_cache_key": "tonight"},
            None,
        ),
        ("Is it a@b.com, or https://host:80/@me?id=1234567?", None),
    ],
)
def test_secret_fields_are_blanked_and_settings_are_not(value, stored):
    assert blank_fields(value) == (stored or value)


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(min_codepoint=33, max_codepoint=126), max_size=12), st.text(max_size=20))
def test_any_password_in_a_url_is_blanked_once_and_for_all(tail, around):
    for password in (f"pw{tail}zq", quote(f"pw{tail}zq", safe="")):
        url = f"https://me:{password}@host/v1"
        for written in (url, str(Path(url))):
            blanked = blank_message(f"{around} {written} is wrong")
            assert blanked.endswith(f"/{REDACTED}@host/v1 is wrong") and "zq@" not in blanked
            assert blank_message(blanked) == blanked
    assert blank(around) == around
