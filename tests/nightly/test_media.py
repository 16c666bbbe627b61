import json
from pathlib import Path

import pytest
from media_files import CHAT_SUITE, SEED_LIST, write_media
from scripted_judges import ScriptedJudges
from scripted_server import chunked, tone, wav

from evalkit.nightly.history import History
from evalkit.nightly.record import case_digest
from evalkit.store.run_folder import RunFolder


@pytest.fixture
def night(command, scripted, tmp_path, monkeypatch):
    """Collect and judge a night of this suite, and give its cases' digests."""
    ScriptedJudges(monkeypatch)
    write_media(tmp_path)

    def night(name, text, more=""):
        Path(name).write_text(text)
        config = f"suite: {name}\nendpoint: {scripted.url}\nhistory: past\nsamples: 40\npanel: small\n"
        Path("nightly.yaml").write_text(config + more)
        _, out, err = command("nightly", "nightly.yaml", "--json")
        assert json.loads(out)["outcome"], err
        return {case: count.digest for case, count in History(tmp_path / "past").nights()[-1].cases.items()}

    return night


def test_a_changed_file_changes_the_cases_that_send_it(night):
    before = night("chat.yaml", CHAT_SUITE)
    Path("a.wav").write_bytes(wav(tone(1, 440)))
    Path("c.png").rename("renamed.png")
    after = night("chat.yaml", CHAT_SUITE.replace("c.png", "renamed.png"))
    assert {case for case in before if before[case] != after[case]} == {"heard", "again"}


def test_a_seed_list_is_cloned_with_its_canary(night, scripted):
    scripted.plays = [chunked([wav(tone(0.3))])]
    assert set(night("meta.lst", SEED_LIST, "canary_seed: 5\n")) == {"u1", "u2"}
    assert set(scripted.paths) == {"/v1/audio/speech"}
    assert (scripted.bodies[-1]["seed"], scripted.bodies[-1]["ref_audio"][:11]) == (5, "data:audio/")


def test_a_case_of_the_first_release_keeps_its_digest():
    history = History(Path(__file__).parents[1] / "stored/format-1/nightly/history")
    first = history.nights()[0]
    (case,) = RunFolder.open(history.path / first.run).meta.cases
    assert case_digest(case) == first.cases[case.id].digest
