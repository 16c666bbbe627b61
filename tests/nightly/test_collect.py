"""Collecting a night."""

from pathlib import Path

import pytest
from scripted_server import kill_at_request

from evalkit.store.run_folder import RunFolder


@pytest.mark.process
def test_a_night_that_is_killed_in_its_canary_resumes_once(command, scripted):
    Path("n.yaml").write_text("suite: london\nsamples: 8\nhistory: h\ncanary_seed: 3\n")
    night = ("nightly", "n.yaml", "--endpoint", scripted.url, "--no-judge", "--out", "night")
    kill_at_request(scripted, 10, "-m", "evalkit", *night)
    command(*night)
    assert [len(RunFolder.open(path).samples()) for path in ("night", "night/canary")] == [8, 2]
    assert (command(*night)[0], len(scripted.bodies)) == (2, 11)
