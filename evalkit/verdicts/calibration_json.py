"""Parse a calibration from JSON, and refuse one that cannot be used."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.judges import SECOND_OPINION
from evalkit.readings import require_finite
from evalkit.store.validation import first_fault
from evalkit.verdicts.calibration import FORMAT_VERSION, KIND_GROUPS, Calibration

REQUIRED_KEYS = ("name", "models", "network")


class _HasThreshold(Protocol):
    @property
    def line(self) -> float: ...


Parsed = TypeVar("Parsed", bound=_HasThreshold)


def parse_calibration(stored: Mapping[str, Any], source: str) -> Calibration:
    """Parse a calibration of today's format. `source` names it in errors."""
    if isinstance(version := stored.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(f"{source} has format {version}, which is newer. Upgrade evalkit.")
    if missing := [key for key in REQUIRED_KEYS if key not in stored]:
        raise not_a_calibration(source, f"{missing[0]}: Field required")
    calibration = parse_fields(Calibration, stored, source)
    if unknown := set(calibration.group_shifts) - set(KIND_GROUPS):
        raise InputError(f"{source} shifts {min(unknown)!r}. The groups are {', '.join(KIND_GROUPS)}.")
    if bool(calibration.second_opinion_weight) != (SECOND_OPINION in calibration.models):
        raise InputError(f"{source} must have both a {SECOND_OPINION} model and its weight, or neither.")
    return calibration


def parse_fields(kind: type[Parsed], stored: Mapping[str, Any], source: str) -> Parsed:
    """Parse a calibration of any format, whose numbers must be finite and whose threshold a probability."""
    try:
        calibration = TypeAdapter(kind).validate_python(stored)
        require_finite(calibration, "calibration")
    except ValidationError as error:
        raise not_a_calibration(source, first_fault(error)) from error
    except FloatingPointError as error:
        raise InputError(f"{source} cannot be used: {error}.") from error
    if not 0 < calibration.line < 1:
        raise InputError(f"{source} must have a line between 0 and 1, and has {calibration.line}.")
    return calibration


def not_a_calibration(source: str, fault: str) -> InputError:
    return InputError(f"{source} is not a file from `evalkit calibrate` ({fault}).")
