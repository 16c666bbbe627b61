"""A program that runs a shell command, and ends all of that command's processes once its own input closes.

Its input closes however evalkit ends, so not even `kill -9` leaves a server behind. It must be started in a
session of its own. It exits, with the command's status, only when the processes are gone.

    python supervisor.py COMMAND GRACE_SECONDS
"""

import os
import select
import subprocess
import sys
import time
from contextlib import suppress

import psutil

POLL_S = 0.05
WATCH_S = 0.5
KILL_WAIT_S = 60.0
"""A killed process can take a while to leave a GPU's driver."""


def supervise(command: str, grace_s: float) -> int:
    # In a group of its own, a script's `kill 0` does not reach this process.
    shell = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, process_group=0)
    processes = _alive(set())
    # A shell that ends well may have left its server in the background.
    while processes and not shell.poll() and not select.select([sys.stdin], [], [], WATCH_S)[0]:
        processes = _alive(processes)
    for process in (processes := _alive(processes)):
        with suppress(psutil.Error):
            process.terminate()
    kill_at = time.monotonic() + grace_s
    while (processes := _alive(processes)) and time.monotonic() < kill_at + KILL_WAIT_S:
        for process in processes if time.monotonic() > kill_at else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(POLL_S)
    status = shell.poll() or 0
    return status if status >= 0 else 128 - status


def _alive(known: set[psutil.Process]) -> set[psutil.Process]:
    """Return the living among the known processes, the others of this session, and all their descendants."""
    family = {process for process in known if process.is_running()}
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid != os.getpid() and os.getsid(pid) == os.getpid():
                family.add(psutil.Process(pid))
    pids = {process.pid for process in family}
    for process in list(family):
        with suppress(psutil.Error):
            if process.ppid() not in pids:
                family.update(process.children(recursive=True))
    alive = set()
    for process in family:
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.add(process)
    return alive


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1], float(sys.argv[2])))
