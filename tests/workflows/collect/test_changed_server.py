"""A run holds the audio of one server, and says when that is not the server as it is now."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from scripted_server import Play, ScriptedServer, failure, london, whole
from scripted_talker import GOOD

from evalkit.errors import EndpointError, InputError
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards

SNAPSHOT = "/home/someone/.cache/huggingface/hub/models--someone--their-talker/snapshots/"
BEFORE = (f"{SNAPSHOT}aaa", "0.28.0")
CHANGES = [((f"{SNAPSHOT}bbb", "0.28.0"), "aaa.*bbb"), ((f"{SNAPSHOT}aaa", "0.30.0"), "0.28.0.*0.30.0")]


def gather(url, out, suite="london", **options):
    return collect(suite, CollectOptions(url, repeats=3, seed=1, progress=False, **options), out)


def begin(server, out):
    server.identify(*BEFORE)
    server.plays = [london(), failure(401, "expired"), london()]
    with pytest.raises(EndpointError):
        gather(server.url, out)


def forget_server(out):
    stored = json.loads((out / "run.json").read_text())
    del stored["model_root"], stored["server_version"]
    (out / "run.json").write_text(json.dumps(stored))


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize(("after", "named"), [*CHANGES, ((BEFORE[0], None), "0.28.0")])
def test_a_run_is_not_resumed_on_another_server(scripted, tmp_path, is_finished, after, named):
    begin(scripted, tmp_path)
    if is_finished:
        gather(scripted.url, tmp_path)
    sent = len(scripted.bodies)
    scripted.identify(*after)
    with pytest.raises(InputError, match=named):
        gather(scripted.url, tmp_path)
    assert len(scripted.bodies) == sent
    scripted.identify(*BEFORE)
    assert len(gather(scripted.url, tmp_path).samples()) == 3


def test_a_run_that_recorded_no_server_resumes(scripted, tmp_path):
    begin(scripted, tmp_path)
    forget_server(tmp_path)
    assert gather(scripted.url, tmp_path).sent == 2


def test_a_run_keeps_the_voice_and_stop_token_that_an_earlier_release_sent(scripted, tmp_path):
    begin(scripted, tmp_path)
    stored = json.loads((tmp_path / "run.json").read_text())
    stored["settings"]["voice"] = "chelsie"
    stored["settings"]["stages"]["talker"] |= {"stop_token_ids": [2150], "detokenize": False}
    (tmp_path / "run.json").write_text(json.dumps(stored))
    assert gather(scripted.url, tmp_path).sent == 2
    last = scripted.bodies[-1]
    assert (last["speaker"], last["sampling_params_list"][1]["stop_token_ids"]) == ("chelsie", [2150])


@pytest.mark.parametrize(("after", "named"), CHANGES)
def test_a_run_stops_when_its_server_restarts_as_another(scripted, tmp_path, after, named):
    scripted.identify(*BEFORE)
    scripted.plays = [london(), Play([lambda: scripted.identify(*after)]), london()]
    with pytest.raises(EndpointError, match=named):
        gather(scripted.url, tmp_path)
    assert len(RunFolder.open(tmp_path).samples()) == 1


@pytest.mark.parametrize(("after", "named"), CHANGES)
def test_shards_of_different_servers_are_not_merged(scripted, tmp_path, after, named):
    paths = [tmp_path / str(number) for number in (1, 2, 3)]
    for path, identity in zip(paths, [BEFORE, BEFORE, after], strict=True):
        scripted.identify(*identity)
        gather(scripted.url, path, shard=f"{path.name}/3")
    forget_server(paths[0])
    with pytest.raises(InputError, match=named):
        merge_shards(paths, tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
    forget_server(paths[2])
    merged = merge_shards(paths, tmp_path / "merged").meta
    assert (merged.model_root, merged.server_version) == BEFORE


def test_a_finished_run_is_stale_once_its_server_is_gone(command, tmp_path):
    with ScriptedServer() as server:
        assert gather(server.url, tmp_path / "run").stale is None
        assert gather(server.url, tmp_path / "run").stale is None
        server.pages["/health"] = whole({}, 503)
        run = gather(server.url, tmp_path / "run")
        assert run.kept_at[:10] in run.stale
    assert gather(server.url, tmp_path / "run").stale == run.stale
    status, out, _ = command(
        "run", "london", "--endpoint", server.url, "--repeats=3", "--no-judge", "--out=run"
    )
    assert status == 0 and run.kept_at[:10] in out


@pytest.mark.parametrize(("hours", "is_stale"), [(11, False), (13, True)])
def test_a_finished_run_is_stale_after_twelve_hours(tmp_path, hours, is_stale):
    gather(GOOD, tmp_path)
    then = datetime.now(UTC) - timedelta(hours=hours)
    rows = [json.loads(line) for line in (tmp_path / "samples.jsonl").read_text().splitlines()]
    for row in rows:
        row["attempts"][0]["started_at"] = then.isoformat()
    (tmp_path / "samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert (f"{then:%Y-%m-%d %H:%M}" in (gather(GOOD, tmp_path).stale or "")) == is_stale


def test_the_suites_path_is_recorded_and_is_no_part_of_the_runs_identity(tmp_path):
    first, second = tmp_path / "a/suite.yaml", tmp_path / "b/suite.yaml"
    first.parent.mkdir()
    first.write_text("cases: [{read: Hello}]")
    shutil.copytree(first.parent, second.parent)
    shards = [
        gather(GOOD, tmp_path / "1", first, shard="1/2"),
        gather(GOOD, tmp_path / "2", second, shard="2/2"),
    ]
    assert gather(GOOD, tmp_path / "1", second, shard="1/2").meta.inputs == (str(first),)
    merged = merge_shards([shard.path for shard in shards], tmp_path / "merged")
    assert merged.meta.inputs == (str(first), str(second))
