"""`run`, `serve` and `merge`. No listener is loaded."""

import json
import re
import subprocess
import sys
import threading

import pytest
from scripted_server import chunked, failure, london, tone, wav

from evalkit.cli.run import judge_collected
from evalkit.errors import ModelError
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.request import sample_seed

EVALKIT = [sys.executable, "-m", "evalkit"]


@pytest.mark.process
def test_a_killed_run_resumes_with_nothing_lost_or_doubled(command, scripted, tmp_path):
    reached, killed = threading.Event(), threading.Event()
    scripted.plays = [london()] * 3 + [london(reached.set, lambda: killed.wait(60)), london()]
    arguments = [
        "run",
        "london",
        "--endpoint",
        scripted.url,
        "--repeats",
        "8",
        "--no-judge",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen([*EVALKIT, *arguments]) as process:
        was_reached = reached.wait(60)
        process.kill()
    killed.set()
    assert was_reached
    run = RunFolder.open(tmp_path)
    before = run.samples()
    with (tmp_path / "samples.jsonl").open("a") as file:
        file.write('{"id": "london-003", "te')
    assert command(*arguments)[0] == 0
    assert (len(before), run.samples()[:3]) == (3, before)
    assert [s.seed for s in run.samples()] == [sample_seed(run.meta.seed, "london", n) for n in range(8)]
    assert len(scripted.bodies) == 9


@pytest.mark.model
def test_serve_shards_and_merge_without_torch(command, tmp_path):
    serve = [*EVALKIT, "serve", "--port", "0", "--garble-rate", "0.2"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            run = [
                sys.executable,
                "-X",
                "importtime",
                "-m",
                "evalkit",
                "run",
                "london",
                "--endpoint",
                f"{url}/v1",
            ]
            run += ["--repeats", "4", "--seed", "1", "--tag", "gpu=none", "--no-judge", "--json", "--shard"]
            shards = [
                subprocess.run([*run, n], capture_output=True, text=True, cwd=tmp_path)
                for n in ("1/2", "2/2")
            ]
        finally:
            server.terminate()
    imported = {line.rpartition("|")[2].strip() for line in shards[0].stderr.splitlines()}
    assert "httpx" in imported
    assert "torch" not in imported
    paths = [json.loads(shard.stdout)["path"] for shard in shards]
    assert all(path.startswith("reports/london-") for path in paths)
    assert command("merge", *paths, "--out", "all")[0] == 0
    merged = RunFolder.open(tmp_path / "all")
    assert ([sample.text for sample in merged.samples()], merged.meta.tags) == (
        ["London"] * 4,
        {"gpu": "none"},
    )


def test_a_server_that_cannot_be_used_gets_one_message(
    command, dead_url, sandbox, start_sandbox, tmp_path, monkeypatch
):
    monkeypatch.setenv("EVALKIT_API_KEY", "wrong-key")
    for options, message in [
        ([dead_url], "Cannot reach"),
        ([start_sandbox(api_key="right").url], "refused the key"),
        ([sandbox.url, "--model", "other"], "has no model 'other'"),
    ]:
        status, _, err = command("run", "london", "--no-judge", "--endpoint", *options)
        assert (status, err.count("\n")) == (3, 1)
        assert message in err
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_of_voices_on_a_speech_endpoint_sends_its_further_fields(command, scripted, tmp_path):
    scripted.plays = [chunked([wav(tone(0.1))])]
    options = "--protocol openai-speech --model m --voice ash --voice nova --repeats 1 --no-judge --json"
    options += " --extra-body speed=1.5 --extra-body stream_format=sse"
    url = f"{scripted.url}/v1/audio/speech"
    _, out, _ = command("sweep", "london", "--endpoint", url, *options.split(), "--out", tmp_path)
    assert [RunFolder.open(path).meta.seed for path in json.loads(out)["runs"].values()] == [None] * 2
    assert scripted.paths == ["/v1/audio/speech"] * 2
    sent = [(body["voice"], body["speed"], body["stream_format"]) for body in scripted.bodies]
    assert sent == [("ash", 1.5, "sse"), ("nova", 1.5, "sse")]


@pytest.mark.parametrize(("last", "status"), [(london(), 0), (failure(400, "bad speaker"), 3)])
def test_only_a_run_of_nothing_but_errors_fails(command, scripted, tmp_path, last, status):
    scripted.plays = [failure(400, "bad speaker"), last]
    ended, out, err = command(
        "run", "london", "--endpoint", scripted.url, "--repeats", 2, "--no-judge", "--out", tmp_path
    )
    assert ended == status
    assert "bad speaker" in out + err


@pytest.mark.parametrize(
    "options",
    [["--panel", "huge"], ["--max-wrong", "20"], ["--no-judge", "--max-garbled", "0.2"], ["--tag", "gpu"]],
)
def test_bad_options_are_refused_before_any_request(command, scripted, options):
    status, _, err = command("run", "london", "--endpoint", scripted.url, *options)
    assert (status, scripted.bodies) == (2, [])
    assert options[-1] in err or options[-2] in err


def test_a_model_that_fails_after_collecting_leaves_the_audio(scripted, tmp_path):
    class Unloadable:
        def judge(self, run):
            raise ModelError("Cannot load the model.")

    run = collect("london", CollectOptions(scripted.url, repeats=1), tmp_path)
    with pytest.raises(ModelError, match=f"The audio is kept.*evalkit judge {re.escape(str(tmp_path))}"):
        judge_collected(Unloadable(), run)
