"""Calibration files, and which calibration a panel gets."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evalkit import verdicts
from evalkit.errors import InputError
from evalkit.store.cache import digest
from evalkit.store.files import write_atomically
from evalkit.verdicts.calibration import FORMAT_VERSION, Calibration, Fusion, Weights
from evalkit.verdicts.checks import CHECK_FEATURES, SLURRED
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES

BUILT_IN = Path(verdicts.__file__).parent / "data"
"""`tools/fit_calibration.py` writes these."""

TWO_WRONG_SOUNDS = Fusion({"misfit": 0.9}, bias=-6.0, length_power=0.0)
"""Fails a long word with two clearly wrong sounds, whatever Whisper hears. Set by hand: a model that was
trained on phonemes deserves more trust than the fit gives to `small`'s little head."""

CALIBRATION = TypeAdapter(Calibration)


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """The named file, or the built-in fit for these models, or else `small`'s weights carried over.

    Those give the CI judge no vote on a changed word, so its false alarms cannot overrule a larger model.
    """
    if file is not None:
        own = read_calibration(Path(file))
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
    """Its name, and a digest of its weights."""
    check = calibration.self_check
    numbers = check.kit if check else digest([asdict(fusion) for fusion in calibration.fusions])[:6]
    return f"{calibration.name} ({numbers})"


def with_threshold(calibration: Calibration, threshold: float | None) -> Calibration:
    return calibration if threshold is None else replace(calibration, line=threshold)


def read_calibration(path: Path) -> Calibration:
    try:
        calibration = CALIBRATION.validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{path} is not a file from `evalkit calibrate` ({where}: {fault['msg']})."
        ) from error
    if calibration.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has format {calibration.format_version}, which is newer. Upgrade evalkit.")
    for weights in (calibration, calibration.weights(mandarin=True)):
        fusions = [
            (weights.whisper_only, WHISPER_FEATURES),
            (weights.fused, WHISPER_FEATURES + PHONE_FEATURES),
        ]
        if unknown := set(weights.checks) - set(CHECK_FEATURES):
            raise InputError(
                f"{path} has a check {min(unknown)!r}. The checks are {', '.join(CHECK_FEATURES)}."
            )
        for fusion, known in fusions + [(own, CHECK_FEATURES[kind]) for kind, own in weights.checks.items()]:
            if fusion is not None and not (fusion.weights and set(fusion.weights) <= set(known)):
                raise InputError(f"{path} must weigh some of {', '.join(known)}, and nothing else.")
    if not 0 < calibration.line < 1:
        raise InputError(f"{path} must have a line between 0 and 1, and has {calibration.line}.")
    return calibration


def write_calibration(calibration: Calibration, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (json.dumps(asdict(calibration), indent=2) + "\n").encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
