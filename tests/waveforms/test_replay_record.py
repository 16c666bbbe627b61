from scripted_judges import ScriptedJudges
from scripted_talker import GOOD

import evalkit
from evalkit.store.run_folder import RunFolder


def test_the_replay_of_a_judged_run_is_not_recorded_as_judged(tmp_path, monkeypatch):
    ScriptedJudges(monkeypatch)
    evalkit.run("london", GOOD, repeats=1, out=tmp_path / "run", progress=False)
    assert evalkit.replay(tmp_path / "run", "london-000", GOOD, out=tmp_path / "again", progress=False)
    source, again = (RunFolder.open(tmp_path / name).meta for name in ("run", "again"))
    assert source.current_panel and source.judged_at
    assert (again.panels, again.current_panel, again.judged_at) == ({}, None, None)
