import threading
from dataclasses import replace

import pytest
from scripted_server import Play, b64, failure, london, text_event, whole

from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.request import sample_seed

PAIR = Suite("pair", (Case("a", "Say: left"), Case("b", "Say: right")), repeats=2, voice="ethan")


def gather(server, out, suite=PAIR, **options):
    return collect(suite, CollectOptions(server.url, progress=False, **options), out)


def test_the_request_carries_three_whole_entries_and_the_talkers_seed(scripted, tmp_path):
    scripted.identify("Qwen/Qwen3-Omni-30B-A3B-Instruct", "0.30.0")
    run = gather(scripted, tmp_path, seed=5, talker_temperature=0.5, system_prompt="Be brief.")
    seed = sample_seed(5, "a", 0)
    assert scripted.bodies[0] == {
        "model": "omni",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say: left"}],
        "modalities": ["text", "audio"],
        "speaker": "ethan",
        "stream": True,
        "sampling_params_list": [
            {"temperature": 0.0, "max_tokens": 2048},
            {"seed": seed, "temperature": 0.5, "top_k": 50, "max_tokens": 4096, "repetition_penalty": 1.05}
            | {"stop_token_ids": [2150], "detokenize": False},
            {"temperature": 0.0, "top_p": 1.0, "top_k": -1, "max_tokens": 65536, "repetition_penalty": 1.1},
        ],
    }
    assert [sample.request for sample in run.samples()] == scripted.bodies
    assert [sample.id for sample in run.samples()] == ["a-000", "b-000", "a-001", "b-001"]
    assert len({sample.seed for sample in run.samples()}) == 4


def test_seeds_are_the_same_in_every_release():
    assert sample_seed(1, "london", 0) == 1219829559


def test_a_deploy_file_is_sent_with_the_seed_changed(scripted, tmp_path):
    scripted.identify("Qwen/Qwen3-Omni-30B-A3B-Instruct", "0.30.0")
    stages = [
        f"- {{stage_id: {n}, default_sampling_params: {{max_tokens: 9{n}, seed: 42}}}}" for n in range(3)
    ]
    (tmp_path / "d.yaml").write_text("\n".join(["stages:", *stages]))
    run = gather(scripted, tmp_path / "run", deploy_config=tmp_path / "d.yaml", fixed_seed=0)
    assert {sample.seed for sample in run.samples()} == {0}
    assert scripted.bodies[-1]["sampling_params_list"] == [
        {"max_tokens": 90, "seed": 42},
        {"max_tokens": 91, "seed": 0, "stop_token_ids": [2150], "detokenize": False},
        {"max_tokens": 92, "seed": 42},
    ]


def test_as_deployed_sends_and_records_no_seed(scripted, tmp_path):
    run = gather(scripted, tmp_path, as_deployed=True)
    assert not {"seed", "sampling_params_list"} & scripted.bodies[0].keys()
    assert {sample.seed for sample in run.samples()} == {None}


def test_a_seed_gives_the_same_audio_however_it_is_collected(garbling_sandbox, start_sandbox, tmp_path):
    old = start_sandbox(garble_rate=0.5, release="0.20")
    runs = [
        gather(garbling_sandbox, tmp_path / "a", seed=1, repeats=4),
        gather(old, tmp_path / "b", seed=1, repeats=4, stream=False, concurrency=4),
    ]
    first, second = ([(s.id, s.text, s.audio_sha256) for s in run.samples()] for run in runs)
    assert first == second
    kinds = {garbling_sandbox.injection(sample).kind for sample in runs[0].samples()}
    assert None in kinds
    assert len(kinds) > 1
    stored = (tmp_path / "a/samples.jsonl").read_text() + (tmp_path / "a/run.json").read_text()
    assert not any(kind in stored for kind in kinds - {None})


@pytest.mark.parametrize("stream", [True, False])
def test_the_sandboxs_missing_audio_is_a_talker_fault(start_sandbox, tmp_path, stream):
    run = gather(start_sandbox(garble_rate=1, faults=["no-audio"]), tmp_path, stream=stream)
    assert {(s.talker_fault, s.error, len(s.attempts)) for s in run.samples()} == {
        ("the server sent no audio", None, 1)
    }


def test_a_burst_is_one_case_in_flight_together(scripted, tmp_path):
    together, arrived = threading.Barrier(3), []
    scripted.plays = [london(lambda: together.wait(20), lambda: arrived.append(len(scripted.bodies)))]
    run = gather(scripted, tmp_path, repeats=6, concurrency=3, bursts=True)
    assert arrived == [3] * 3 + [6] * 3 + [9] * 3 + [12] * 3
    assert [(s.burst, s.case) for s in run.samples()] == [p for p in enumerate("abab") for _ in range(3)]


def test_a_stopped_run_resumes_with_its_seed_and_a_cut_burst_is_not_completed(scripted, tmp_path):
    scripted.plays = [london(), whole({"error": "Unauthorized"}, 401), london()]
    with pytest.raises(EndpointError, match="1 samples are kept"):
        gather(scripted, tmp_path, concurrency=2, bursts=True)
    run = gather(scripted, tmp_path, concurrency=2, bursts=True)
    assert [s.seed for s in run.samples()] == [sample_seed(run.meta.seed, c, r) for c in "ab" for r in (0, 1)]
    assert sorted(str(sample.burst) for sample in run.samples()) == ["0", "1", "1", "None"]
    assert len(scripted.bodies) == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed is 1, not 2"),
        ({"voice": "aiden"}, "voice is 'ethan', not 'aiden'"),
        ({"talker_temperature": 0.1}, "talker.temperature is 0.9, not 0.1"),
        ({"tags": {"gpu": "h100"}}, "tag gpu is unset"),
        ({"suite": replace(PAIR, cases=(PAIR.cases[0], Case("b", "Other")))}, r"cases differ \(b\)"),
    ],
)
def test_resuming_with_other_settings_names_the_difference(scripted, tmp_path, change, message):
    gather(scripted, tmp_path, seed=1)
    with pytest.raises(InputError, match=message):
        gather(scripted, tmp_path, **change)
    assert len(scripted.bodies) == 4


def test_a_second_collector_is_refused(scripted, tmp_path):
    refusals = []

    def intrude():
        try:
            gather(scripted, tmp_path)
        except InputError as error:
            refusals.append(str(error))

    scripted.plays = [london(intrude), london()]
    assert len(gather(scripted, tmp_path).samples()) == len(scripted.bodies) == 4
    assert "Another evalkit is collecting" in refusals[0]


def test_secrets_are_written_nowhere_even_when_echoed(scripted, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-very-secret\n")
    echo = "x" * 290 + "sk-very-secret"
    scripted.plays = [
        failure(400, echo),
        failure(400, "hunter2 or q-token"),
        Play([text_event(echo)]),
        london(),
    ]
    url = scripted.url.replace("//", "//me:hunter2@") + "/v1?key=q-token"
    run = collect(PAIR, CollectOptions(url, retries=0), tmp_path)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    written += "".join(capsys.readouterr()).encode()
    assert scripted.authorizations[0] == f"Basic {b64(b'me:hunter2')}"
    assert run.meta.endpoint == scripted.url
    assert [secret for secret in (b"sk-very", b"hunter2", b"q-token") if secret in written] == []


@pytest.mark.parametrize(
    "options",
    [{"repeats": 0}, {"timeout": float("nan")}, {"shard": "3/2"}, {"as_deployed": True, "fixed_seed": 0}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="--"):
        CollectOptions("", **options)
