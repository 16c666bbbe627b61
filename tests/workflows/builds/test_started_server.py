import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest
from build_jobs import free_port, job

from evalkit.errors import EndpointError, InputError
from evalkit.gates import Status
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.builds import started_server as starting
from evalkit.workflows.builds.build_list import builds_at
from evalkit.workflows.builds.first_bad import bisect
from evalkit.workflows.builds.started_server import started_server
from evalkit.workflows.builds.until_no_worse import compare_builds
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.sender import is_up

pytestmark = pytest.mark.process
PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def port(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return free_port()


def serve(port):
    return f"{PYTHON} -u -m http.server --bind 127.0.0.1 {port}"


def at(port, **options):
    return CollectOptions(f"http://127.0.0.1:{port}", **options)


def living(pid_file):
    """Return the processes that wrote their ids to this file, and still run."""
    pids = list(map(int, pid_file.read_text().split()))
    assert pids
    return [pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"]


def test_the_name_is_only_in_the_environment_and_the_log_keeps_no_key(port, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-4f9a8b7c6d5e")
    name, log = "v1; touch made $(touch made)", tmp_path / "log"
    with started_server(
        f'echo "$EVALKIT_BUILD" {{build}} $EVALKIT_API_KEY; {serve(port)}', name, at(port), log
    ):
        assert is_up(at(port))
    assert not is_up(at(port)) and not (tmp_path / "made").exists()
    assert f"{name} {{build}}" in log.read_text() and "sk-4f9a" not in log.read_text()


def test_background_detached_and_stubborn_children_all_end(port, tmp_path, monkeypatch):
    monkeypatch.setattr(starting, "STOP_WAIT_S", 0.3)
    detached = (
        "import subprocess as s; p = s.Popen(['sleep', '60'], start_new_session=True); print(p.pid); p.wait()"
    )
    command = f"""
        (trap '' TERM; exec sleep 60) & echo $! >> pids
        {PYTHON} -u -c {shlex.quote(detached)} > detached &
        until [ -s detached ]; do sleep 0.05; done; cat detached >> pids
        {serve(port)} & echo $! >> pids
    """
    with started_server(command, "v1", at(port), tmp_path / "log"):
        assert len(living(tmp_path / "pids")) == 3
    assert living(tmp_path / "pids") == []


@pytest.mark.parametrize(
    ("ending", "wait", "said"), [("echo out of memory; exit 7", 0, r"7.*out of memory"), ("wait", 1, "1 s")]
)
def test_a_command_that_never_serves_is_reported_and_ended(port, tmp_path, ending, wait, said):
    command = f"sleep 60 & echo $! > pids; {ending}"
    with (
        pytest.raises(EndpointError, match=said),
        started_server(command, "v1", at(port, wait=wait), tmp_path / "log"),
    ):
        pass
    assert living(tmp_path / "pids") == []


HOLDER = """
import sys, time, pathlib
from evalkit.workflows.builds.started_server import started_server
from evalkit.workflows.collect import CollectOptions
with started_server(sys.argv[1], "v1", CollectOptions(sys.argv[2]), pathlib.Path("log")):
    print("up", flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_server_ends_however_evalkit_does(port, tmp_path, number):
    arguments = [sys.executable, "-c", HOLDER, f"{serve(port)} & echo $$ $! > pids; wait", at(port).endpoint]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as holder:
        assert holder.stdout.readline() == b"up\n"
        os.kill(holder.pid, number)
    deadline = time.monotonic() + 30
    while number == signal.SIGKILL and living(tmp_path / "pids") and time.monotonic() < deadline:
        time.sleep(0.05)  # Only here can evalkit not wait for the end itself.
    assert holder.returncode != 0 and living(tmp_path / "pids") == []


def test_a_server_that_is_there_already_is_not_taken_for_a_build(talkers, scripted, tmp_path):
    with pytest.raises(InputError):
        bisect(job(builds_at(scripted.url, ["a", "b"]), tmp_path, start=f"touch {tmp_path}/started"))
    assert scripted.bodies == [] and not (tmp_path / "started").exists()


def sandbox_command(port):
    """Serve the release that the build names. From 0.30 on it is silent, and `broken` does not start."""
    return (
        'echo "$EVALKIT_BUILD" >> starts; '
        "case $EVALKIT_BUILD in 0.3*) rate=1;; broken) exit 1;; *) rate=0;; esac; "
        f'{PYTHON} -m evalkit serve --port {port} --release "$EVALKIT_BUILD" '
        "--fault silence --garble-rate $rate"
    )


def test_a_bisection_starts_sandboxes_one_at_a_time_and_none_to_resume(port, tmp_path, small_judge):
    builds = builds_at(at(port).endpoint, ["broken", "0.28", "0.30", "0.32"])
    search = job(builds, tmp_path / "out", judge=small_judge, start=sandbox_command(port))
    result = bisect(search)
    assert result.first_bad == "0.30" and result.builds[0].skipped and not is_up(at(port))
    assert all(RunFolder.open(row.run).meta.server_version.startswith(row.build) for row in result.builds[1:])
    starts = (tmp_path / "starts").read_text().split()
    assert starts == ["broken", "0.28", "0.32", "0.30"] and result.starts == 4
    assert bisect(search).first_bad == "0.30"
    assert (tmp_path / "starts").read_text().split() == [*starts, "broken"]


def test_a_comparison_starts_each_sandbox_once(port, tmp_path, small_judge):
    builds = builds_at(at(port).endpoint, ["0.28", "0.30"])
    result = compare_builds(
        job(builds, tmp_path / "out", judge=small_judge, start=sandbox_command(port)), 0.5
    )
    assert result.gate.status is Status.FAILED and not is_up(at(port))
    assert (tmp_path / "starts").read_text().split() == ["0.28", "0.30"]
