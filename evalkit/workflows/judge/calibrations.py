"""Calibration files, and which calibration a panel gets."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit import verdicts
from evalkit.errors import InputError
from evalkit.listeners.roles import VOTERS
from evalkit.read_log import log_read
from evalkit.readings import require_finite
from evalkit.store.cache import digest
from evalkit.store.outputs import write_output
from evalkit.verdicts.calibration import FORMAT_VERSION, Calibration, Fusion, Weights
from evalkit.verdicts.checks import ADDED, CHECK_FEATURES, CUT, LOST, SLURRED
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES

BUILT_IN = Path(verdicts.__file__).parent / "data"
"""`tools/fit_calibration.py` writes these."""

TWO_WRONG_SOUNDS = Fusion({"misfit": 0.9}, bias=-6.0, length_power=0.0)
"""Fails a long word with two clearly wrong sounds, whatever Whisper hears. Set by hand: a model that was
trained on phonemes deserves more trust than the fit gives to `small`'s little head."""

_CHECKS = (ADDED, LOST, CUT, SLURRED)
USUAL_LAYOUTS = (
    ((True, _CHECKS, 0.5), (True, _CHECKS, 0.5)),  # The built-in calibrations, and refits of them.
    *(((fused, (), 1.0), None) for fused in (True, False)),  # Format 1.
    *(((fused, _CHECKS, 1.0), (False, _CHECKS, 1.0)) for fused in (True, False)),  # The same with checks.
)
"""For English and for Mandarin, as `_layout` gives them.

Nightly histories hold the labels of these calibrations, which have a digest of the fusions alone. That is
enough, because no two of these layouts have the same number of fusions.
"""

CALIBRATION = TypeAdapter(Calibration)


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """The named file, or the built-in fit for these models, or else `small`'s weights carried over.

    Those give the CI judge no vote on a changed word, so its false alarms cannot overrule a larger model.
    """
    if file is not None:
        own = read_calibration(Path(file))
        log_read(file)
        if changed := [role for role in models if own.models.get(role) != models[role]]:
            role = changed[0]
            raise InputError(
                f"{file} was fitted with {own.models.get(role)} in the {role} role, and this panel has "
                f"{models[role]}. Judge with that panel, or run `evalkit calibrate` for this one."
            )
        return with_built_in_checks(own)
    turbo, small = (read_calibration(BUILT_IN / f"{name}.json") for name in ("turbo", "small"))
    for built_in in (turbo, small):
        if built_in.models == models:
            return built_in
    checks = {**small.checks, SLURRED: TWO_WRONG_SOUNDS}
    return replace(small, name="carried over from small", models=models, labelled=False, checks=checks)


def with_built_in_checks(own: Calibration) -> Calibration:
    """A calibration of format 1 weighs only changed words. Its weights for those stay as they are."""
    if own.checks:
        return own
    built_in = calibration_for(own.models)
    mandarin = Weights(own.whisper_only, checks=built_in.weights(mandarin=True).checks)
    return replace(own, checks=built_in.checks, mandarin=mandarin, format_version=FORMAT_VERSION)


def label_of(calibration: Calibration) -> str:
    """Return its name, with a digest of everything in it that can change a verdict, except the threshold."""
    numbers: list[object] = [[asdict(fusion) for fusion in calibration.fusions]]
    layout = _layout(calibration), calibration.mandarin and _layout(calibration.mandarin)
    if calibration.deaf or layout not in USUAL_LAYOUTS:
        numbers += [layout, sorted(calibration.deaf)]
    kit = f"{calibration.self_check.kit}, " if calibration.self_check else ""
    return f"{calibration.name} ({kit}{digest(*numbers)[:6]})"


def _layout(weights: Weights) -> tuple[bool, tuple[str, ...], float]:
    return weights.fused is not None, tuple(weights.checks), weights.guessed_share


def with_threshold(calibration: Calibration, threshold: float | None) -> Calibration:
    return calibration if threshold is None else replace(calibration, line=threshold)


def read_calibration(path: Path) -> Calibration:
    try:
        calibration = CALIBRATION.validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(f"{path} is not a file from `evalkit calibrate` ({_first_fault(error)}).") from error
    _require_usable(calibration, str(path))
    return calibration


def recorded_calibration(record: Mapping[str, Any], folder: Path) -> Calibration:
    """Read the calibration that a run folder records, and hold it to the same rules as a file."""
    source, fix = f"The calibration recorded in {folder}", "Judge the run again with --no-cache."
    try:
        calibration = CALIBRATION.validate_python(record)
        _require_usable(calibration, source)
    except ValidationError as error:
        raise InputError(f"{source} is damaged ({_first_fault(error)}). {fix}") from error
    except InputError as error:
        raise InputError(f"{error} {fix}") from error
    return calibration


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"


def _require_usable(calibration: Calibration, source: str) -> None:
    if calibration.format_version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format {calibration.format_version}, which is newer. Upgrade evalkit."
        )
    try:
        require_finite(calibration, "calibration")
    except FloatingPointError as error:
        raise InputError(f"{source} cannot be used: {error}.") from error
    for weights in (calibration, calibration.weights(mandarin=True)):
        fusions = [
            (weights.whisper_only, WHISPER_FEATURES),
            (weights.fused, WHISPER_FEATURES + PHONE_FEATURES),
        ]
        if unknown := set(weights.checks) - set(CHECK_FEATURES):
            raise InputError(
                f"{source} has a check {min(unknown)!r}. The checks are {', '.join(CHECK_FEATURES)}."
            )
        for fusion, known in fusions + [(own, CHECK_FEATURES[kind]) for kind, own in weights.checks.items()]:
            if fusion is not None and not (fusion.weights and set(fusion.weights) <= set(known)):
                raise InputError(f"{source} must weigh some of {', '.join(known)}, and nothing else.")
    if not 0 < calibration.line < 1:
        raise InputError(f"{source} must have a line between 0 and 1, and has {calibration.line}.")
    if not set(calibration.deaf) < set(VOTERS):
        raise InputError(f"{source} may list some of {', '.join(VOTERS)} as deaf, but not all or any other.")


def write_calibration(calibration: Calibration, path: Path) -> None:
    write_output(path, json.dumps(asdict(calibration), indent=2) + "\n")
