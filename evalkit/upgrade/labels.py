"""The label of a calibration. Nightly histories hold these, so they must never change."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from evalkit.upgrade.mandarin_keys import MANDARIN, calibration_with_languages

_CHECKS = ("added", "lost", "cut", "slurred")
RELEASED_LAYOUTS = (
    ((True, _CHECKS, 0.5), (True, _CHECKS, 0.5)),  # The built-in calibrations, and refits of them.
    *(((fused, (), 1.0), None) for fused in (True, False)),  # Format 1.
    *(((fused, _CHECKS, 1.0), (False, _CHECKS, 1.0)) for fused in (True, False)),  # The same with checks.
)
"""The layouts, for English and for Mandarin, of the calibrations that the releases made.

Their labels digest only the fusions. That is enough, because no two have the same number of fusions.
"""


def calibration_label(stored: Mapping[str, Any]) -> str:
    """Return its name, with a digest of everything in it that can change a verdict, except the threshold."""
    languages, excluded = calibration_with_languages(stored)["languages"], stored.get("deaf", ())
    mandarin = languages.get(MANDARIN)
    if mandarin and _fusions(mandarin) == [stored["whisper_only"]]:
        mandarin = None  # The upgrade adds these weights to a calibration that had none for Mandarin.
    digested: list[object] = [_fusions(stored) + (_fusions(mandarin) if mandarin else [])]
    layout = _layout(stored), mandarin and _layout(mandarin)
    if excluded or layout not in RELEASED_LAYOUTS:
        digested += [layout, sorted(excluded)]
    if set(languages) != {MANDARIN}:
        digested.append(languages)
    digest = hashlib.sha256(json.dumps(digested, sort_keys=True).encode()).hexdigest()
    kit = f"{stored['self_check']['kit']}, " if stored.get("self_check") else ""
    return f"{stored['name']} ({kit}{digest[:6]})"


def _fusions(weights: Mapping[str, Any]) -> list[object]:
    fusions = (weights["whisper_only"], weights.get("fused"), *weights.get("checks", {}).values())
    return [fusion for fusion in fusions if fusion]


def _layout(weights: Mapping[str, Any]) -> tuple[bool, tuple[str, ...], float]:
    checks = tuple(weights.get("checks", ()))
    return weights.get("fused") is not None, checks, weights.get("guessed_share", 1.0)
