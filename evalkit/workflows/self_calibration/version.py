"""Name a self-calibration. Judging a run again needs this name, and neither the kit nor SciPy."""

from dataclasses import asdict

from evalkit.store.cache import digest
from evalkit.verdicts.calibration import Calibration

KIT_VERSION = 5
"""Raise it with any change to the kit's files, to the trials that are made from them, or to their fit."""


def kit_name(start: Calibration) -> str:
    """Name the kit and the weights that a self-calibration starts from."""
    return f"kit {KIT_VERSION}, {digest([asdict(fusion) for fusion in start.fusions])[:6]}"
