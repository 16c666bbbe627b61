"""TEMPORARY: the former name of `recorded_session`."""

from evalkit.workflows.judge.recorded_session import session_as_recorded as judge_as_recorded

__all__ = ["judge_as_recorded"]
