"""Bring a build up with the user's command, wait until it is healthy, and end it afterwards."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten

from evalkit.endpoints.protocols import endpoint_name
from evalkit.errors import EndpointError, InputError, Mention
from evalkit.secrets import blank_message
from evalkit.store.files import write_atomically, writing
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.sender import is_up

BUILD_VARIABLE = "EVALKIT_BUILD"
SUPERVISOR = Path(__file__).with_name("supervisor.py")
START_WAIT_S = 1800.0
"""How long a build may take to become healthy, unless the option `wait` says."""
STOP_WAIT_S = 30.0
"""How long a server gets to end by itself, before it is killed."""
POLL_S = 0.2
MAX_QUOTED_LENGTH = 200


@contextmanager
def started_server(command: str, build: str, options: CollectOptions, log: Path) -> Iterator[None]:
    """Run a shell command while the block lasts, and add its output to `log`.

    The block begins once `options.endpoint` is healthy. Raises EndpointError if that does not happen.
    """
    with writing(log):
        output = log.open("ab")
    with output, _exiting_on_signals():
        supervisor = subprocess.Popen(
            [sys.executable, "-P", SUPERVISOR, command, str(STOP_WAIT_S)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env={**os.environ, BUILD_VARIABLE: build},
            start_new_session=True,
        )
        try:
            _wait_until_healthy(supervisor, options, log)
            yield
        finally:
            # A forked worker may hold the pipe open, so closing it is not enough.
            supervisor.communicate(b"\n")
            with writing(log):  # Servers print their arguments, the key among them.
                write_atomically(log, _read_log(log).encode())


def require_free(options: CollectOptions, *, was_started: bool) -> None:
    """Refuse to start a build at an address that answers already, since that server would be measured."""
    deadline = time.monotonic() + STOP_WAIT_S * was_started
    while is_up(options):
        if time.monotonic() >= deadline:
            cause = (
                "still answers after its command was ended. Keep the server in the foreground of "
                if was_started
                else "answers before any build was started. Stop that server, or give another port to "
            )
            raise InputError(f"{endpoint_name(options.endpoint)} {cause}", Mention("start"), ".")
        time.sleep(POLL_S)


def _wait_until_healthy(supervisor: "subprocess.Popen[bytes]", options: CollectOptions, log: Path) -> None:
    wait_s = options.wait or START_WAIT_S
    deadline = time.monotonic() + wait_s
    while not is_up(options):
        if (status := supervisor.poll()) is not None:
            last_line = shorten(_read_log(log).strip().rpartition("\n")[2], MAX_QUOTED_LENGTH)
            said = f" ({last_line})" if last_line else ""
            raise EndpointError(
                f"The command ended with status {status} before the server was healthy{said}. See {log}."
            )
        if time.monotonic() >= deadline:
            raise EndpointError(
                f"{endpoint_name(options.endpoint)} was not healthy after {wait_s:g} s. See {log}. ",
                Mention("wait"),
                " gives it more time.",
            )
        time.sleep(POLL_S)


def _read_log(log: Path) -> str:
    return blank_message(log.read_text("utf-8", errors="replace"))


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn signals that would end the process at once into SystemExit, so that it waits for the server."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [
        one for one in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(one) is signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
