from dataclasses import replace
from pathlib import Path

import pytest
from heard_runs import script_judge
from old_instructions import write_old_and_new_suite
from scripted_server import DONE, Play, ScriptedServer, failure, kill_at_request, london, text_event

from evalkit.errors import EndpointError, InputError
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.sweep import collect_sweep, plan_sweep, read_varied


def base(url):
    return CollectOptions(url, repeats=2, retries=0, progress=False)


def seeds(run):
    return [sample.seed for sample in run.samples()]


def test_every_combination_is_sent_on_the_same_seeds(scripted, tmp_path):
    settings = plan_sweep(
        base(scripted.url), endpoints=[scripted.url], voices=["ethan", "aiden"], temperatures=[0, 0.7]
    )
    runs = collect_sweep("london", settings, tmp_path)
    assert list(runs)[:2] == ["ethan, temperature 0", "ethan, temperature 0.7"]
    sent = [(body["speaker"], body["sampling_params_list"][1]["temperature"]) for body in scripted.bodies]
    assert sent[::2] == sent[1::2] == [("ethan", 0), ("ethan", 0.7), ("aiden", 0), ("aiden", 0.7)]
    assert len({tuple(seeds(run)) for run in runs.values()}) == 1


def test_a_sweep_can_be_widened_without_sending_anything_twice(scripted, tmp_path):
    first = collect_sweep("london", plan_sweep(base(scripted.url), temperatures=[0.5, 0.7]), tmp_path)
    again = collect_sweep("london", plan_sweep(base(scripted.url), temperatures=[0.3, 0.5, 0.7]), tmp_path)
    assert len(scripted.bodies) == 6
    assert seeds(again["temperature 0.3"]) == seeds(first["temperature 0.5"])


def test_endpoints_are_named_without_their_passwords(scripted, tmp_path):
    with ScriptedServer() as other:
        urls = [scripted.url.replace("//", "//me:hunter2@"), f"{other.url}/v1"]
        runs = collect_sweep("london", plan_sweep(base(urls[0]), endpoints=urls), tmp_path)
    assert list(runs) == [f"127.0.0.1:{server.server_port}" for server in (scripted, other)]
    assert (len(scripted.bodies), len(other.bodies)) == (2, 2)
    assert not any("hunter2" in str(path) for path in tmp_path.rglob("*"))


def test_a_dead_endpoint_is_found_before_anything_is_sent(scripted, dead_url, tmp_path):
    with pytest.raises(EndpointError):
        collect_sweep("london", plan_sweep(base(scripted.url), endpoints=[scripted.url, dead_url]), tmp_path)
    assert scripted.bodies == []


ERROR, MUTE = failure(500, "died"), Play([text_event("London"), DONE])


@pytest.mark.parametrize("flags", [["--no-judge"], ["--no-judge", "--json"], [], ["--json"]])
@pytest.mark.parametrize(
    ("first", "second", "status"),
    [(ERROR, ERROR, 3), (MUTE, MUTE, 3), (MUTE, ERROR, 3), (london(), ERROR, 3), (london(), MUTE, 0)],
)
def test_a_sweep_with_nothing_to_compare_exits_3(
    command, scripted, monkeypatch, flags, first, second, status
):
    script_judge(monkeypatch, lambda sample: None)
    scripted.plays = [first, first, second]
    voices = ["--voice", "ethan", "--voice", "aiden"]
    sending = ["--endpoint", scripted.url, "--repeats", 2, "--retries", 0]
    assert command("sweep", "london", *voices, *sending, *flags)[0] == status


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({}, "two values"),
        ({"voices": ["a"]}, "two values"),
        ({"voices": ["a", "A"]}, "twice"),
        ({"temperatures": [1, -1]}, "0 or more"),
    ],
)
def test_a_sweep_that_makes_no_sense_is_refused(scripted, axes, message):
    with pytest.raises(InputError, match=message):
        plan_sweep(base(scripted.url), **axes)


@pytest.mark.process
def test_a_killed_sweep_resumes_with_the_seed_that_it_drew(scripted, tmp_path):
    script = f"""
from pathlib import Path
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.sweep import collect_sweep, plan_sweep
settings = plan_sweep(CollectOptions("{scripted.url}", repeats=2), voices=["a", "b"])
collect_sweep("london", settings, Path(r"{tmp_path}"))
"""
    kill_at_request(scripted, 2, "-c", script)
    settings = plan_sweep(CollectOptions(scripted.url, repeats=2, progress=False), voices=["a", "b"])
    first, second = collect_sweep("london", settings, tmp_path).values()
    assert [sample.seed for sample in first.samples()] == [sample.seed for sample in second.samples()]
    assert (first.sent, second.sent, len(scripted.bodies)) == (1, 2, 5)


def test_a_sweep_that_began_with_the_english_instruction_is_widened_with_it(scripted, tmp_path):
    old, new = write_old_and_new_suite(tmp_path)
    collect_sweep(old, plan_sweep(base(scripted.url), temperatures=[0.5, 0.7]), tmp_path / "sweep")
    runs = collect_sweep(new, plan_sweep(base(scripted.url), temperatures=[0.3, 0.5]), tmp_path / "sweep")
    assert len(scripted.bodies) == 6
    assert all(body["messages"] == scripted.bodies[0]["messages"] for body in scripted.bodies)
    assert runs["temperature 0.3"].meta.notes


def swept(server, *pairs, **options):
    """Return the names of the settings, and the first request that each one sent."""
    settings = plan_sweep(replace(base(server.url), **options), vary=read_varied(pairs))
    runs = collect_sweep("london", settings, Path("sweep"))
    return list(runs), [run.samples()[0].request for run in runs.values()]


def test_a_varied_key_reaches_its_stage_its_option_or_the_request(scripted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixed = ("temperature=0.5", "thinker.max_tokens=9", "voice=7", "style=calm")
    names, bodies = swept(scripted, "top_k=1", "top_k=-1", "speed=1", "speed=1.5", *fixed)
    assert names[:2] == ["talker.top_k=1, speed=1", "talker.top_k=1, speed=1.5"]
    sent = [(body["sampling_params_list"][1]["top_k"], body["speed"]) for body in bodies]
    assert sent == [(1, 1), (1, 1.5), (-1, 1), (-1, 1.5)]
    for body in bodies:
        thinker, talker, _ = body["sampling_params_list"]
        assert (thinker["max_tokens"], talker["temperature"], talker["max_tokens"]) == (9, 0.5, 4096)
        assert (body["speaker"], body["style"]) == ("7", "calm") and "top_k" not in body


def test_without_stages_a_sampling_setting_is_a_field_of_the_request(scripted):
    settings = plan_sweep(replace(base(scripted.url), protocol="openai-chat"), vary={"temperature": [0, 1]})
    assert [setting.options.extra_body for setting in settings] == [{"temperature": 0}, {"temperature": 1}]


@pytest.mark.parametrize(
    "pairs",
    [
        ["speed"],
        ["speed=1", "speed=1"],
        ["seed=1", "seed=2"],
        ["vocoder.top_k=1", "vocoder.top_k=2"],
        ["temperature=0.3,0.5", "temperature=1"],
        ["temperature=0.3", "talker_temperature=1", "talker_temperature=0.5"],
        ["stream=no", "stream=true"],
        ["talker.top_p=NaN", "talker.top_p=1"],
        ["api_key=first-key-1", "api_key=second-key-2"],
    ],
)
def test_values_that_cannot_be_varied_are_refused_before_any_request(scripted, pairs):
    with pytest.raises(InputError) as refused:
        swept(scripted, *pairs)
    assert scripted.bodies == [] and "first-key-1" not in str(refused.value)
