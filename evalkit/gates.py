"""The one form of a gate's result, and the one function that turns gates into what a front end reports.

Every check that can turn a job red gives a `Gate`. The commands, the nightly job, pytest and the Python
results all pass their gates to `conclude`, so they cannot disagree about what counts as a pass.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, TypeVar

from evalkit.errors import EvalkitError, UndecidedError


class Status(StrEnum):
    """How a gate ended. Undecided means that the evidence supports neither a pass nor a failure."""

    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Gate:
    """The result of one check. It is true only if it passed. The fields are keys of `--json`."""

    name: str
    """What must hold, such as `garbled rate at most 10%`."""
    status: Status
    reasons: tuple[str, ...] = ()
    """Why it ended so, as clauses without a full stop. A gate that did not pass has at least one."""
    passed: bool = field(init=False)
    decided: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.status is Status.PASSED)
        object.__setattr__(self, "decided", self.status is not Status.UNDECIDED)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


AnyGate = TypeVar("AnyGate", bound=Gate)


def undecided_if(reason: str | None, gates: Iterable[AnyGate]) -> tuple[AnyGate, ...]:
    """Return the gates, all made undecided if there is a reason not to trust their evidence."""
    return tuple(
        replace(gate, status=Status.UNDECIDED, reasons=(reason,)) if reason else gate for gate in gates
    )


def gate_from_reasons(
    name: str,
    *,
    faults: Sequence[str] = (),
    missing: Sequence[str] = (),
    inconclusive: Sequence[str] = (),
    require: bool = False,
) -> Gate:
    """Decide a check from three kinds of reason. With no reason of any kind, it passes.

    A fault fails it, even if evidence is `missing`. Missing evidence says nothing about the talker, so it
    never fails. Evidence that is all there but `inconclusive` fails if a conclusion is required.
    """
    if faults:
        return Gate(name, Status.FAILED, tuple(faults))
    if missing:
        return Gate(name, Status.UNDECIDED, tuple(missing))
    if inconclusive:
        return Gate(name, Status.FAILED if require else Status.UNDECIDED, tuple(inconclusive))
    return Gate(name, Status.PASSED)


@dataclass(frozen=True)
class Conclusion:
    """What some gates amount to, in the terms of each front end."""

    status: Status
    reason: str
    """The name and the reason of each gate that decided the status. Empty for a pass."""
    exit_status: int
    junit_element: Literal["failure", "error"] | None
    """The XML element to put inside JUnit's `<testcase>`, or None for a pass."""
    exception: type[Exception] | None
    """What a test raises: pytest counts an AssertionError as a failure, and an EvalkitError as an error."""

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def test_outcome(self) -> str:
        """The status in pytest's words, in which an undecided test is an error."""
        return "error" if self.status is Status.UNDECIDED else self.status.value

    def require_pass(self, message: str | None = None, cause: type[EvalkitError] | None = None) -> None:
        """Raise `exception` unless the gates passed.

        `message` replaces the reason, to add evidence. `cause` is the kind of error that left them undecided.
        """
        __tracebackhide__ = True
        exception = cause if cause and self.status is Status.UNDECIDED else self.exception
        if exception:
            raise exception(message or self.reason)


def conclude(gates: Iterable[Gate]) -> Conclusion:
    """Combine gates. A failure stands whatever else is undecided, and no gates at all are no pass."""
    gates = list(gates) or [Gate("a gate", Status.UNDECIDED, ("nothing was checked",))]

    def reasons_of(status: Status) -> str:
        return "; ".join(f"{gate.name}: {gate.reason}" for gate in gates if gate.status is status)

    if reason := reasons_of(Status.FAILED):
        return Conclusion(Status.FAILED, reason, 1, "failure", AssertionError)
    if reason := reasons_of(Status.UNDECIDED):
        return Conclusion(Status.UNDECIDED, reason, EvalkitError.exit_status, "error", UndecidedError)
    return Conclusion(Status.PASSED, "", 0, None, None)


class Gated:
    """A base for results that have gates. Such a result is true only if they all passed."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        raise NotImplementedError

    @property
    def passed(self) -> bool:
        return conclude(self.gates).passed

    def __bool__(self) -> bool:
        return self.passed
