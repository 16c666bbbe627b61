"""TEMPORARY: the former name of `judging_session`."""

from evalkit.workflows.judge.judging_session import JudgeOptions
from evalkit.workflows.judge.judging_session import JudgingSession as Judge

__all__ = ["Judge", "JudgeOptions"]
