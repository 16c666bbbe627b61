"""Runs that stop, and what a later call does with their folder."""

import json

import pytest
from scripted_server import failure, london

from evalkit.errors import EndpointError
from evalkit.workflows.collect.job import CollectOptions, collect


def gather(url, out, repeats=4, **options):
    return collect("london", CollectOptions(url, repeats=repeats, progress=False, **options), out)


def test_the_result_tells_what_was_sent_from_what_was_there(scripted, tmp_path):
    fresh = gather(scripted.url, tmp_path / "fresh")
    assert (fresh.sent, fresh.kept, fresh.kept_at, fresh.note) == (4, 0, None, None)

    out = tmp_path / "resumed"
    scripted.plays = [london(), failure(401, "expired"), london()]
    with pytest.raises(EndpointError):
        gather(scripted.url, out)
    row = json.loads((out / "samples.jsonl").read_text())
    row["attempts"][0]["started_at"] = "2020-02-03T04:05:06.789+00:00"
    (out / "samples.jsonl").write_text(json.dumps(row) + "\n")
    resumed = gather(scripted.url, out)
    assert (resumed.sent, resumed.kept, resumed.kept_at) == (3, 1, "2020-02-03T04:05:06+00:00")
    assert (
        resumed.note == f"Sent 3 samples: {out} already held 1 sample, collected up to 2020-02-03 04:05 UTC."
    )

    finished = gather(scripted.url, out)
    assert (finished.sent, finished.kept) == (0, 4)
    assert finished.note.startswith("Nothing was sent")
    assert finished.kept_at > resumed.kept_at
