"""Processes that fill a run folder, and are killed or run out of room on the way.

Each line of stdin lists the arguments of `write` for processes to run at once. A line of stdout lists their
exit statuses. They are forked, so that evalkit is imported once.
"""

import itertools
import json
import os
import resource
import signal
import sys
import traceback
from pathlib import Path

import httpcore  # noqa: F401  httpx would import it in every process.

from evalkit.errors import InputError
from evalkit.judges import CalibrationRecord, Judge, JudgeRecord, PanelRecord
from evalkit.workflows.collect import CollectOptions, collect

SAMPLES = 12
CONCURRENCY = 3
PANEL = PanelRecord("p", "p", {}, "transformers", False, False, 2, False, "cpu")
JUDGE = Judge(PANEL, CalibrationRecord("none", False, {}), 0.5)


def write(url, out, kill_after=None, room=None):
    """Collect, then store readings as the judge does. `room` is the size that a file cannot grow past."""
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    if kill_after is not None:
        die_after(out, *kill_after)
    options = CollectOptions(url, repeats=SAMPLES, seed=1, concurrency=CONCURRENCY, progress=False)
    run = collect("london", options, Path(out))
    run.record_judge(JudgeRecord(JUDGE, "chat"), current=True)
    heard = {row["sample"] for row in run.iter_readings("p")}
    for sample in run.samples():
        if sample.id not in heard:
            run.add_reading({"sample": sample.id, "panel": "p", "text": "x" * 9000})


def die_after(out, operations, calls):
    """SIGKILL, after this many operations on the folder and then this many calls of built-in functions."""
    operations_seen, calls_seen = itertools.count(1), itertools.count()

    def count_call(frame, event, function):
        if event == "c_call" and next(calls_seen) == calls:
            os.kill(os.getpid(), signal.SIGKILL)

    def count_operation(event, arguments):
        is_on_folder = event in ("open", "os.rename") and str(arguments[0]).startswith(out)
        if is_on_folder and next(operations_seen) == operations:
            sys.setprofile(count_call)

    sys.addaudithook(count_operation)


def start(job):
    if process := os.fork():
        return process
    try:
        write(**job)
    except InputError as error:
        print(json.dumps(str(error)), flush=True)
        os._exit(error.exit_status)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    for line in sys.stdin:
        processes = [start(job) for job in json.loads(line)]
        print([os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) for process in processes], flush=True)
