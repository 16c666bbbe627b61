"""Each flaw of the sandbox is found as itself, through a real server and the real listeners."""

from evalkit.records import FlawKind
from evalkit.workflows.collect import CollectOptions, collect

SENTENCE = "The ferry leaves the harbour at noon, and most of the passengers stay on deck."


def test_the_flaws_of_one_clip_are_found(start_sandbox, small_judge, tmp_path):
    (suite := tmp_path / "suite.yaml").write_text(f"repeats: 1\ncases:\n- read: {SENTENCE}\n")
    for kind in (FlawKind.VOICE_CHANGE, FlawKind.PAUSE, FlawKind.PACE, FlawKind.BACKGROUND, FlawKind.STALL):
        sandbox = start_sandbox(garble_rate=1, faults=[kind.value])
        run = collect(suite, CollectOptions(sandbox.url, seed=1, progress=False), tmp_path / kind)
        (result,) = small_judge.judge(run).results
        assert sandbox.injection(result.sample).kind == kind
        assert [flaw.kind for flaw in result.judgement.flaws] == [kind]
