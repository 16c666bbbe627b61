import pytest
from heard_runs import script_judge
from scripted_server import ScriptedServer, failure, london, tone, wav

import evalkit
from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case, Sample
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards

PAIR = Suite("pair", (Case("a", "Say: left"), Case("b", "Say: right")), repeats=5)


def gather(server, out, seed=3, **options):
    return collect(PAIR, CollectOptions(server.url, seed=seed, progress=False, **options), out)


def facts(run):
    return [
        (s.id, s.order, s.burst, s.seed, s.request, run.audio_path(s).read_bytes()) for s in run.samples()
    ]


@pytest.fixture
def halves(scripted, tmp_path):
    with ScriptedServer() as other:
        return [gather(scripted, tmp_path / "1", shard="1/2"), gather(other, tmp_path / "2", shard="2/2")]


@pytest.mark.parametrize("options", [{}, {"concurrency": 2, "bursts": True}])
def test_merged_shards_are_the_unsharded_run(sandbox, tmp_path, options):
    whole = gather(sandbox, tmp_path / "whole", **options)
    shards = [gather(sandbox, tmp_path / str(n), shard=f"{n}/3", **options) for n in (3, 1, 2)]
    merged = merge_shards([shard.path for shard in shards], tmp_path / "merged")
    assert facts(merged) == facts(whole)
    assert all({sample.case for sample in shard.samples()} == {"a", "b"} for shard in shards)
    merged.require_same(whole.meta)


def test_judging_comes_along_once_and_a_panel_of_every_shard_is_current(halves, tmp_path, monkeypatch):
    for shard in halves:
        script_judge(monkeypatch, lambda sample: ["Monday"] if sample.repeat % 2 else None, key="both")
        evalkit.judge(shard.path)
    script_judge(monkeypatch, lambda sample: None, key="one")
    evalkit.judge(halves[1].path)
    for _ in range(2):
        merged = merge_shards([shard.path for shard in halves], tmp_path / "merged")
    assert merged.readings() == halves[0].readings() + halves[1].readings()
    assert len(list(merged.iter_verdicts())) == 15
    monkeypatch.setattr("evalkit.workflows.judge.deciding._decide", None)  # The stored verdicts suffice.
    summary = evalkit.load(merged.path).summary
    assert (summary.panel.key, summary.wrong.failures, summary.wrong.trials) == ("both", 4, 10)


def test_shards_that_do_not_make_one_run_are_refused(halves, scripted, tmp_path):
    first, second = (shard.path for shard in halves)
    for paths, message in [
        ([first], "Missing shard 2/2"),
        ([first, first], "both shard 1/2"),
        ([first, gather(scripted, tmp_path / "seed", seed=4, shard="2/2").path], "seed is 4, not 3"),
        ([first, gather(scripted, tmp_path / "third", shard="2/3").path], "is shard 2/3"),
        ([gather(scripted, tmp_path / "whole").path], "not a shard"),
    ]:
        with pytest.raises(InputError, match=message):
            merge_shards(paths, tmp_path / "merged")
    lines = (second / "samples.jsonl").read_text().splitlines(keepends=True)
    (second / "samples.jsonl").write_text("".join(lines[:-1]))
    with pytest.raises(InputError, match="4 of its 5 samples"):
        merge_shards([first, second], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()


def test_lost_audio_is_noticed(halves, tmp_path):
    halves[1].audio_path(halves[1].samples()[0]).unlink()
    with pytest.raises(InputError, match="missing or has changed"):
        merge_shards([shard.path for shard in halves], tmp_path / "merged")


def test_shards_need_a_seed(scripted, tmp_path):
    with pytest.raises(InputError, match="same --seed"):
        gather(scripted, tmp_path, seed=None, shard="1/2")


def test_errors_that_a_shard_sent_again_are_replaced_by_a_second_merge(scripted, tmp_path):
    scripted.plays = [failure(400, "not yet"), london()]
    paths = [gather(scripted, tmp_path / str(n), shard=f"{n}/2").path for n in (1, 2)]
    assert merge_shards(paths, tmp_path / "merged").samples()[0].error
    gather(scripted, paths[0], shard="1/2", resend_errors=True)
    for out in ("merged", "merged", "fresh", "fresh"):
        assert [sample.error for sample in merge_shards(paths, tmp_path / out).samples()] == [None] * 10


def test_reference_clips_come_along(halves, tmp_path):
    name = halves[1].add_reference(wav(tone(1)))
    halves[1].add_sample(Sample("cloned", "left", None, ref_audio=name), wav(tone(0.1)))
    merged = merge_shards([shard.path for shard in halves], tmp_path / "merged")
    assert (merged.path / name).read_bytes() == wav(tone(1))
