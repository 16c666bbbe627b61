"""The other columns of a suite's table, which become tags."""

import json
from pathlib import Path

from scripted_talker import GOOD

RUN = ("run", "suite.csv", "--endpoint", GOOD, "--repeats", 2, "--no-judge")


def test_a_column_that_is_sliced_by_gets_no_warning(command, recwarn):
    Path("suite.csv").write_text("read,genre,remark\nwindow,house,none\n")
    status, _, err = command(*RUN, "--by", "Genre")
    warned = err + "".join(str(one.message) for one in recwarn)
    assert status == 0 and "'remark'" in warned and "'genre'" not in warned


def test_a_tag_cannot_stand_in_for_a_measure(command, recwarn):
    Path("suite.csv").write_text("read,duration_s,mos\nwindow,9,5\n")
    assert command(*RUN, "--min-mean", "duration_s=1", "--out", "run")[0] == 1
    assert command(*RUN, "--min-mean", "mos=4")[0] == 2
    row = json.loads(command("export", "run")[1].splitlines()[0])
    assert (row["duration_s"], row["extra_duration_s"], row["mos"]) == (0.25, "9", None)
