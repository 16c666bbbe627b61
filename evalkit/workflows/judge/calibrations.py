"""Calibration files, and which calibration a panel gets."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evalkit import verdicts
from evalkit.errors import InputError
from evalkit.store.files import write_atomically
from evalkit.verdicts.calibration import FORMAT_VERSION, Calibration
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES

BUILT_IN = Path(verdicts.__file__).parent / "data"
"""`tools/fit_calibration.py` writes these."""

_CALIBRATION = TypeAdapter(Calibration)


def calibration_for(models: Mapping[str, str], file: str | Path | None = None) -> Calibration:
    """The named file, or the built-in fit for these models, or else the safest carry-over.

    The carry-over keeps only the weights that `small` has for its one Whisper, and gives them to the forced
    seat. Likelihoods from Whispers are on one scale, and those from phoneme models are not. The CI judge gets
    no vote, so that its false alarms cannot overrule a larger model.
    """
    if file is not None:
        own = read_calibration(Path(file))
        if changed := [seat for seat in models if own.models.get(seat) != models[seat]]:
            seat = changed[0]
            raise InputError(
                f"{file} was fitted with {own.models.get(seat)} in the {seat} seat, and this panel has "
                f"{models[seat]}. Judge with that panel, or run `evalkit calibrate` for this one."
            )
        return own
    turbo, small = (read_calibration(BUILT_IN / f"{name}.json") for name in ("turbo", "small"))
    for built_in in (turbo, small):
        if built_in.models == models:
            return built_in
    return replace(small, name="carried over from small", models=models, fused=None)


def with_threshold(calibration: Calibration, threshold: float | None) -> Calibration:
    return calibration if threshold is None else replace(calibration, line=threshold)


def read_calibration(path: Path) -> Calibration:
    try:
        calibration = _CALIBRATION.validate_json(path.read_bytes())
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
    for fusion, known in (
        (calibration.whisper_only, WHISPER_FEATURES),
        (calibration.fused, WHISPER_FEATURES + PHONE_FEATURES),
    ):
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
