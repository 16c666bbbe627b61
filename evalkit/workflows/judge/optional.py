# mypy: ignore-errors
# ruff: noqa: ANN001, ANN201
"""TEMPORARY: the former interface of `optional_listening`."""

from evalkit.workflows.judge import optional_listening
from evalkit.workflows.judge.run_readings import RunReadings

RECORDS = "optional"


class OptionalListeners(optional_listening.OptionalListeners):
    def listen(self, run, samples, recorded):
        return super().listen(RunReadings(run, saving=True), samples, recorded)
