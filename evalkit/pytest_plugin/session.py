"""Keep one pytest session's state through its hooks. Slow imports wait until a test asserts."""

import os
import random
import re
import time
from collections import Counter
from collections.abc import Generator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from evalkit.errors import EvalkitError, InputError
from evalkit.pytest_plugin.options import as_setting, read_settings
from evalkit.secrets import blank_message

if TYPE_CHECKING:
    from evalkit.pytest_plugin.attempt import Attempt
    from evalkit.pytest_plugin.workbench import Workbench

SEED_RANGE = 2**31
XDIST_GROUP = "speech"
PROPERTY_PREFIX = "speech_"
_OLD_XDIST_SUFFIX = re.compile(r"@[^@\]/:]+$")
"""Under loadgroup, earlier releases of xdist add the group to a test's id, which would change its seeds."""


class SpeechSession:
    """The plugin's state in one process. Under xdist, the controller picks the seed and the folder."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.settings, from_ini = read_settings(config)
        self.spelling = partial(as_setting, from_ini=from_ini)
        worker = getattr(config, "workerinput", {})
        self.worker: str | None = worker.get("workerid")
        self._shared: dict[str, Any] = worker.get("speech") or self._choose_shared_values()
        self.path = Path(self._shared["path"])
        self._attempts: Counter[str] = Counter()
        self._running: dict[pytest.Item, Attempt] = {}
        self._records: list[dict[str, Any]] = []
        self._had_errors = False
        self._was_cut_short = False

    @cached_property
    def workbench(self) -> "Workbench":
        from evalkit.pytest_plugin.workbench import Workbench

        shared = self._shared
        bench = Workbench(self.settings, self.spelling, shared["seed"], self.path, shared["resumed_as"])
        self._config.add_cleanup(bench.cleanup.close)
        return bench

    def begin(self, item: pytest.Item) -> "Attempt":
        """Start a test's first run, or a rerun."""
        from evalkit.pytest_plugin.attempt import Attempt

        test, dist = item.nodeid, self._shared["dist"]
        if dist == "loadgroup":
            test = _OLD_XDIST_SUFFIX.sub("", test)
        elif dist == "each":
            test = f"{test}@{self.worker}"
        # pytest-rerunfailures' count also covers the attempts of a worker that crashed.
        self._attempts[test] = max(self._attempts[test] + 1, getattr(item, "execution_count", 1))
        item.user_properties[:] = [
            pair for pair in item.user_properties if not str(pair[0]).startswith(PROPERTY_PREFIX)
        ]
        self._running[item] = Attempt(test, self._attempts[test], self.worker)
        return self._running[item]

    def _choose_shared_values(self) -> dict[str, Any]:
        name = _unique_name("pytest")
        return {
            "seed": self.settings.get("seed", random.SystemRandom().randrange(SEED_RANGE)),
            "path": str(self.settings.get("out", self._config.invocation_params.dir / "reports" / name)),
            "dist": None,
            "resumed_as": None,
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self.worker is not None or not (self.path.is_file() or any(self.path.glob("[!.]*"))):
            return
        from evalkit.pytest_plugin.resuming import seed_to_resume

        try:
            seed = seed_to_resume(self.path, self.settings.get("seed"))
        except InputError as error:
            raise pytest.UsageError(f"--speech-out: {error}") from None
        self._shared |= {"seed": seed, "resumed_as": _unique_name("resumed")}

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest also comes here for --maxfail and pytest.exit, which end a session on purpose.
        self._was_cut_short |= excinfo.type is KeyboardInterrupt

    def pytest_internalerror(self) -> None:
        self._was_cut_short = True

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        """Notice a Ctrl-C that reached a worker of xdist, and not the controller."""
        self._was_cut_short |= error == "keyboard-interrupt"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["speech"] = self._shared | {"dist": self._config.getoption("dist")}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """Mark the speech tests. Under `--dist loadgroup`, keep them and their models on one worker."""
        if "speech" in getattr(item, "fixturenames", ()):
            item.add_marker("speech")
            if self._shared["dist"] == "loadgroup" and not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(XDIST_GROUP))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        """Put the test's records on its report, which xdist carries to the controller."""
        attempt = self._running.pop(item, None) if call.when == "teardown" else self._running.get(item)
        if attempt is None:
            return (yield)
        from evalkit.pytest_plugin.suites import point_at_suite

        records, properties = attempt.take()
        item.user_properties += [(PROPERTY_PREFIX + name, value) for name, value in properties]
        report = yield
        point_at_suite(item, call, report)
        if report.failed and (blanked := blank_message(report.longreprtext)) != report.longreprtext:
            report.longrepr = blanked  # A traceback shows arguments, such as an endpoint with its password.
        report.speech_records = records
        report.speech_error = call.excinfo is not None and call.excinfo.errisinstance(EvalkitError)
        expects_an_error = any("raises" in mark.kwargs for mark in item.iter_markers("xfail"))
        if report.speech_error and hasattr(report, "wasxfail") and not expects_an_error:
            del report.wasxfail  # A bare xfail is for a weak talker, and must not hide a dead server.
            report.outcome = "failed"
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Count a test that could not judge the talker as an error, like one whose fixture failed."""
        return ("error", "E", "ERROR") if _is_error(report) else None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._records += getattr(report, "speech_records", ())
        self._had_errors |= _is_error(report)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        # A resumed session that meets a dead server has not collected what was missing.
        is_unfinished = self._was_cut_short or (self._shared["resumed_as"] and self._had_errors)
        if self._records and self.worker is None and not is_unfinished:
            from evalkit.pytest_plugin.resuming import finish_session

            finish_session(self.path)
        xml_path = self._config.getoption("xmlpath", None)
        if xml_path and self._had_errors and self.worker is None:
            from evalkit.pytest_plugin.junit import mark_errors

            mark_errors(self._config.invocation_params.dir / Path(os.path.expandvars(xml_path)).expanduser())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._records and self.worker is None:
            from evalkit.pytest_plugin.summary import summary_lines

            terminalreporter.section("speech")
            verbose = self._config.getoption("verbose") > 0
            for line in summary_lines(self._records, self._shared["seed"], self.path, verbose=verbose):
                terminalreporter.line(line)
            if self._shared["resumed_as"]:
                terminalreporter.line(
                    "This session was resumed, so the gates also counted the audio that was already in "
                    f"{self.path}."
                )


def _unique_name(prefix: str) -> str:
    return f"{prefix}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def _is_error(report: pytest.TestReport) -> bool:
    return report.failed and getattr(report, "speech_error", False)


SESSION = pytest.StashKey[SpeechSession]()
