"""Stop a run whose server refuses every request."""

import threading
from collections.abc import Callable

from evalkit.endpoints.replies import Reply
from evalkit.errors import EndpointError, Mention
from evalkit.records import conversations_of
from evalkit.store.run_folder import RunFolder

FAILURES_TO_STOP = 5
CASES_TO_STOP = 3
"""The failures must come from this many cases, or from all that the run has."""


class RefusalWatch:
    """Counts the requests that fail before any is answered. Several threads may use one at once."""

    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint
        self._changed = threading.Condition()
        self._under_way = 0
        self._errors: list[str] = []
        self._failed_cases: set[str] = set()
        self._is_answered = False

    def send(self, run: RunFolder, case_id: str, request: Callable[[], Reply]) -> Reply:
        """Make the request. Raises EndpointError once too many have failed, and `run` holds only errors."""
        with self._changed:
            self._under_way += 1
        try:
            reply = request()
            if reply.error is None:
                self._is_answered = True
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()
        if reply.error is not None and not self._is_answered:
            with self._changed:
                self._errors.append(reply.error)
                self._failed_cases.add(case_id)
                self._stop_if_refused(run)
        return reply

    def _stop_if_refused(self, run: RunFolder) -> None:
        if len(self._errors) < FAILURES_TO_STOP:
            return
        if len(self._failed_cases) < min(CASES_TO_STOP, len(conversations_of(run.meta.cases))):
            return
        if any(sample.error is None for sample in run.samples()):
            self._is_answered = True
        # A refusal comes back sooner than speech, so a request that is still under way may yet succeed.
        self._changed.wait_for(lambda: self._is_answered or not self._under_way)
        if not self._is_answered:
            raise EndpointError(
                f"Every request to {self._endpoint} failed, so no more are sent. The first error was: "
                f"{self._errors[0].rstrip('.')}. Read the server's log, and make sure that its model can "
                "speak. Also check the URL, ",
                Mention("protocol"),
                ", ",
                Mention("model"),
                " and ",
                Mention("voice"),
                ".",
            )
