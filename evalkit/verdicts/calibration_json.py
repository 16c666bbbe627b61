"""Parse a calibration from JSON, and refuse one that cannot be used."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.listeners.roles import VOTERS
from evalkit.readings import require_finite
from evalkit.store.validation import first_fault
from evalkit.upgrade.mandarin_keys import calibration_with_languages
from evalkit.verdicts.calibration import FORMAT_VERSION, Calibration
from evalkit.verdicts.checks import CHECK_FEATURES
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES

_CALIBRATION: TypeAdapter[Calibration] = TypeAdapter(
    Annotated[Calibration, BeforeValidator(calibration_with_languages)]
)


def parse_calibration(stored: Mapping[str, Any] | bytes, source: str) -> Calibration:
    """Parse a calibration from a file's bytes or from parsed JSON. `source` names it in errors."""
    try:
        if isinstance(stored, bytes):
            calibration = _CALIBRATION.validate_json(stored)
        else:
            calibration = _CALIBRATION.validate_python(stored)
    except ValidationError as error:
        raise InputError(
            f"{source} is not a file from `evalkit calibrate` ({first_fault(error)})."
        ) from error
    _require_usable(calibration, source)
    return calibration


def _require_usable(calibration: Calibration, source: str) -> None:
    if calibration.format_version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format {calibration.format_version}, which is newer. Upgrade evalkit."
        )
    try:
        require_finite(calibration, "calibration")
    except FloatingPointError as error:
        raise InputError(f"{source} cannot be used: {error}.") from error
    for weights in (calibration, *calibration.languages.values()):
        fusions = [
            (weights.whisper_only, WHISPER_FEATURES),
            (weights.fused, WHISPER_FEATURES + PHONE_FEATURES),
        ]
        if unknown := set(weights.checks) - set(CHECK_FEATURES):
            raise InputError(
                f"{source} has a check {min(unknown)!r}. The checks are {', '.join(CHECK_FEATURES)}."
            )
        for fusion, known in fusions + [
            (check, CHECK_FEATURES[kind]) for kind, check in weights.checks.items()
        ]:
            if fusion is not None and not (fusion.weights and set(fusion.weights) <= set(known)):
                raise InputError(f"{source} must weigh some of {', '.join(known)}, and nothing else.")
    if not 0 < calibration.line < 1:
        raise InputError(f"{source} must have a line between 0 and 1, and has {calibration.line}.")
    if not set(calibration.deaf) < set(VOTERS):
        raise InputError(f"{source} may list some of {', '.join(VOTERS)} as deaf, but not all or any other.")
