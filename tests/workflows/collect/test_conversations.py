"""Conversations: each turn follows the talker's own reply, and none is lost or counted twice."""

from dataclasses import replace

import pytest
from scripted_server import DONE, RATE, Play, audio_event, failure, kill_at_request, text_event, tone, wav
from scripted_socket import ScriptedSocket, answer, done, sound, words

import evalkit
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import SAMPLES_FILE, RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards
from evalkit.workflows.collect.sender import NOT_ASKED
from evalkit.workflows.planned import check_collected

QUESTIONS = ("Where?", "When?", "Why?")


@pytest.fixture
def suite(tmp_path):
    (path := tmp_path / "chat.yaml").write_text(
        f"repeats: 1\ncases:\n- {{id: trip, turns: {list(QUESTIONS)}}}\n"
    )
    return path


@pytest.fixture
def gather(scripted, suite, tmp_path, monkeypatch):
    monkeypatch.setattr("evalkit.endpoints.server.FIRST_BACKOFF_S", 0.01)

    def gather(*plays, endpoint=scripted.url, out="run", **options):
        scripted.plays = list(plays) or scripted.plays
        return collect(suite, CollectOptions(endpoint, progress=False, **options), tmp_path / out)

    return gather


def says(text):
    return Play([text_event(text), audio_event(wav(tone(0.1))), DONE])


def contents(body):
    return [message["content"] for message in body["messages"]]


def test_each_turn_is_sent_after_the_talkers_own_replies(gather, scripted):
    run = gather(*map(says, "ABCDEF"), repeats=2)
    assert list(map(contents, scripted.bodies[2:5])) == [
        ["Where?", "A", "When?", "B", "Why?"],
        ["Where?"],
        ["Where?", "D", "When?"],
    ]
    samples = run.samples()
    assert [(s.conversation, s.repeat, s.turn) for s in samples] == [
        ("trip", r, t) for r in (0, 1) for t in (1, 2, 3)
    ]
    assert len({sample.seed for sample in samples}) == 6
    assert check_collected(run, 0).planned == check_collected(run, 0).usable == 6


@pytest.mark.parametrize("bursts", [False, True])
def test_concurrent_conversations_with_a_function_do_not_mix(gather, bursts):
    def speak(text, seed, prompt="", history=()):
        said = " ".join(turn["content"] for turn in history if turn["role"] == "assistant")
        return {"text": f"{said[-40:]} {prompt}{seed}".strip(), "audio": tone(0.1), "sampling_rate": RATE}

    samples = gather(endpoint=speak, repeats=6, concurrency=4, bursts=bursts).samples()
    assert [sample.turn for sample in samples] == [1, 2, 3] * 6
    for first, second in zip(samples[::3], samples[1::3], strict=True):
        assert second.text == f"Where?{first.seed} When?{second.seed}"


def test_a_realtime_conversation_keeps_its_connection_and_sends_each_message_once(gather):
    with ScriptedSocket() as sockets:
        samples = gather(endpoint=sockets.url, protocol="realtime", repeats=2).samples()
    assert [visit.texts for visit in sockets.visits] == [[("user", text) for text in QUESTIONS]] * 2
    assert [(s.text, s.chunk_samples, s.attempts[0].status) for s in samples] == [
        ("London", (2400,), 101)
    ] * 6


def test_each_realtime_turn_has_the_whole_time_limit(gather, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    with ScriptedSocket() as sockets:
        sockets.plays = [[lambda _: now.__setitem__(0, now[0] + 40), *answer()]]
        samples = gather(endpoint=sockets.url, protocol="realtime", timeout=60).samples()
    assert [(sample.first_audio_s, len(sample.attempts)) for sample in samples] == [(40, 1)] * 3


def test_a_realtime_turn_that_fails_is_retried_on_a_new_connection_with_what_was_said(gather):
    with ScriptedSocket() as sockets:
        sockets.plays = [answer("A"), [words("lost"), sound(), done("failed")], answer("B"), answer("C")]
        samples = gather(endpoint=sockets.url, protocol="realtime").samples()
    assert [sample.text for sample in samples] == ["A", "B", "C"]
    assert [text for _, text in sockets.visits[1].texts] == ["Where?", "A", "When?", "Why?"]


def test_a_reply_without_audio_does_not_end_the_conversation(gather, scripted):
    samples = gather(Play([text_event("A"), DONE]), says("B")).samples()
    assert [bool(sample.talker_fault) for sample in samples] == [True, False, False]
    assert contents(scripted.bodies[1]) == ["Where?", "A", "When?"]


def test_the_turns_after_an_error_are_errors_and_are_resent_after_the_replies_that_stand(gather, scripted):
    first, *rest = gather(says("A"), failure(400, "too long")).samples()
    assert [sample.error for sample in rest] == ["HTTP 400: too long", NOT_ASKED]
    assert len(scripted.bodies) == 2
    run = gather(says("B"), says("C"), resend_errors=True)
    assert (run.samples()[0], [sample.text for sample in run.samples()]) == (first, ["A", "B", "C"])
    assert (contents(scripted.bodies[-1]), run.sent) == (["Where?", "A", "When?", "B", "Why?"], 2)


def test_a_server_that_refuses_every_first_turn_stops_the_run(gather):
    with pytest.raises(EndpointError, match="no audio here"):
        gather(failure(400, "no audio here"), repeats=20)


@pytest.mark.process
def test_a_conversation_that_a_kill_cut_short_is_asked_again_whole(gather, scripted, suite, tmp_path):
    arguments = [
        "run",
        suite,
        "--endpoint",
        scripted.url,
        "--repeats",
        2,
        "--no-judge",
        "--out",
        tmp_path / "run",
    ]
    kill_at_request(scripted, 6, "-m", "evalkit", *arguments)
    assert check_collected(RunFolder.open(tmp_path / "run"), 0).missing == 3
    run = gather(*map(says, "DEF"), repeats=2)
    assert [sample.text for sample in run.samples()] == [*["London"] * 3, *"DEF"]
    assert len((run.path / SAMPLES_FILE).read_text().splitlines()) == 6


def test_a_conversation_whose_rows_were_written_in_part_goes_on_from_them(gather, scripted):
    rows = gather(*map(says, "ABC")).path / SAMPLES_FILE
    rows.write_bytes(rows.read_bytes()[:-50])
    assert [sample.text for sample in gather(says("D")).samples()] == ["A", "B", "D"]
    assert contents(scripted.bodies[-1]) == ["Where?", "A", "When?", "B", "Why?"]


def test_shards_hold_whole_conversations_and_merge_into_the_unsharded_run(gather, suite, tmp_path):
    suite.write_text(suite.read_text() + "- prompt: Alone\n")
    shards = [gather(out=f"shard{n}", shard=f"{n}/4", repeats=3, seed=1) for n in (1, 2, 3, 4)]
    assert [len(shard.samples()) for shard in shards] == [3, 4, 1, 4]
    merged = merge_shards([shard.path for shard in shards], tmp_path / "merged")
    whole = gather(repeats=3, seed=1)
    assert [(s.id, s.order, s.request) for s in merged.samples()] == [
        (s.id, s.order, s.request) for s in whole.samples()
    ]
    assert check_collected(merged, 0).complete


def test_a_replay_sends_the_recorded_turns_and_none_that_was_not_asked(gather, scripted, tmp_path):
    run = gather(says("A"), failure(400, "too long"), says("B"), repeats=2)
    recorded, scripted.bodies = scripted.bodies, []
    assert evalkit.replay(run.path, "trip-turn3-001", scripted.url, out=tmp_path / "again").matched
    assert scripted.bodies == recorded


def test_a_talker_that_takes_no_history_is_refused_before_any_request(gather, scripted):
    with pytest.raises(InputError, match=r"'trip' has `turns`.*--protocol realtime"):
        gather(protocol="vllm-omni-speech")
    assert scripted.bodies == []


def test_a_turn_is_never_sent_without_the_ones_before_it(scripted, suite, tmp_path):
    loaded = load_suite(suite)
    with pytest.raises(InputError, match="trip-turn2"):
        collect(replace(loaded, cases=loaded.cases[1:]), CollectOptions(scripted.url), tmp_path / "run")


@pytest.mark.parametrize("protocol", ["vllm-omni", "realtime"])
def test_the_sandbox_answers_each_conversations_own_turns_and_repeats_them(
    start_sandbox, suite, tmp_path, protocol
):
    suite.write_text(
        "cases:\n- turns: [France, {prompt: Its capital, expect: Paris}]\n"
        "- turns: [Italy, {prompt: Its capital, expect: Rome}]\n"
    )
    url, out = start_sandbox(suites=[load_suite(suite)]).url, tmp_path / "twice"
    assert evalkit.determinism(url, suite=suite, repeats=1, protocol=protocol, out=out).passed
    assert [sample.text for sample in RunFolder.open(out).samples()] == [
        "France",
        "Paris",
        "Italy",
        "Rome",
    ] * 2
