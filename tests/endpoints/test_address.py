"""Which host is sent which credentials."""

import pytest
from scripted_server import Play, ScriptedServer, b64, whole

KEY = "sk-for-one-host"
BEARER, BASIC = f"Bearer {KEY}", f"Basic {b64(b'me:hunter2')}"


@pytest.fixture
def other(monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", KEY)
    monkeypatch.delenv("EVALKIT_API_KEY_HOST", raising=False)
    with ScriptedServer() as server:
        yield server


def received(server):
    return {*server.authorizations, *server.page_authorizations}


def host(server):
    return server.url.removeprefix("http://")


def sweep(command, *urls):
    endpoints = [f"--endpoint={url}" for url in urls]
    return command("sweep", "london", *endpoints, "--voice=a", "--voice=b", "--repeats=1", "--no-judge")


def test_with_one_host_the_key_is_that_hosts(command, scripted, other):
    assert (sweep(command, scripted.url)[0], received(scripted)) == (0, {BEARER})


def test_a_urls_own_credentials_win_and_the_other_host_gets_none(command, scripted, other):
    assert sweep(command, f"http://me:hunter2@{host(scripted)}", other.url)[0] == 0
    assert (received(scripted), received(other)) == ({BASIC}, {None})


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("", [None, None]),
        ("{0}", [BEARER, None]),
        ("http://{1}/v1", [None, BEARER]),
        ("{0}, {1}", [BEARER] * 2),
    ],
)
def test_of_several_hosts_only_those_named_get_the_key(
    command, scripted, other, monkeypatch, named, expected
):
    monkeypatch.setenv("EVALKIT_API_KEY_HOST", named.format(host(scripted), host(other)))
    assert sweep(command, scripted.url, other.url)[0] == 0
    assert [received(scripted), received(other)] == [{header} for header in expected]


def test_a_key_that_is_named_for_another_host_is_not_sent_to_a_single_one(
    command, scripted, other, monkeypatch
):
    monkeypatch.setenv("EVALKIT_API_KEY_HOST", host(other))
    assert (sweep(command, scripted.url)[0], received(scripted)) == (0, {None})


def test_a_host_that_needs_the_key_says_how_to_give_it(command, scripted, other):
    other.pages["/v1/models"] = whole({"error": "Unauthorized"}, 401)
    status, _, err = sweep(command, scripted.url, other.url)
    assert (status, scripted.bodies) == (3, [])
    assert f"EVALKIT_API_KEY_HOST={host(other)}" in err


def test_a_redirect_carries_nothing_elsewhere(command, scripted, other):
    moved = Play([], 307, {"Location": f"{other.url}/v1/chat/completions"})
    scripted.plays, scripted.pages = [moved], dict.fromkeys(["/health", "/version", "/v1/models"], moved)
    assert sweep(command, scripted.url)[0] == 3
    assert (received(scripted), received(other)) == ({BEARER}, set())


def test_parity_sends_the_key_to_neither_of_two_hosts(command, scripted, other):
    command("parity", "london", "--repeats=1", f"--endpoint={scripted.url}", f"--endpoint={other.url}")
    assert received(scripted) == received(other) == {None}
