"""Confine an exception to the clip that caused it, so that one bad clip costs one row."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from evalkit.errors import EvalkitError, ModelError
from evalkit.records import Judgement, Sample, Verdict
from evalkit.secrets import blank_message
from evalkit.store.cache import CacheError

ENDS_THE_RUN = (ModelError, CacheError, BrokenExecutor)
"""A model that cannot run, a cache that cannot be written and a killed worker are no clip's fault."""
LONGEST_MESSAGE = 300

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Out = TypeVar("Out")


@dataclass(frozen=True)
class Failure:
    """Why one clip could not be judged. Unlike some exceptions, it can be sent between processes."""

    cause: str

    def judgement(self, sample: Sample, thinker_fault: str | None = None) -> Judgement:
        return Judgement(Verdict.ERROR, self.cause, sample.text, thinker_fault=thinker_fault)


def attempt(
    step: str, work: Callable[Arguments, Out], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Out | Failure:
    """Call `work`, and return a Failure if it raises. `step` names the work in the cause."""
    try:
        return work(*args, **kwargs)
    except ENDS_THE_RUN:
        raise
    except EvalkitError as error:
        return Failure(str(error))
    except Exception as error:
        if os.environ.get("EVALKIT_DEBUG"):
            sys.stderr.write(blank_message(traceback.format_exc()))
        message = " ".join(blank_message(str(error)).split())[:LONGEST_MESSAGE]
        return Failure(f"{step} failed with {type(error).__name__}" + (f": {message}" if message else ""))


def attempt_each(
    step: str, work: Callable[[Sequence[Item]], Iterable[Out]], items: Sequence[Item]
) -> list[Out | Failure]:
    """Return `work`'s result for each item. A batch that raises is halved until the bad items are alone."""
    if not items:
        return []
    results = attempt(step, lambda: list(work(items)))
    if not isinstance(results, Failure):
        return [*results]
    if len(items) == 1:
        return [results]
    middle = len(items) // 2
    return attempt_each(step, work, items[:middle]) + attempt_each(step, work, items[middle:])
