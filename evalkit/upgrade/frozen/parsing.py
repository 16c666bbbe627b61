"""Parse a calibration of format 1 or 2, and complete one of format 1 as 0.2.0 did."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from evalkit.errors import InputError
from evalkit.upgrade.frozen.check_features import CHECK_FEATURES, SLURRED
from evalkit.upgrade.frozen.weights import Calibration, Fusion, Weights
from evalkit.upgrade.frozen.word_features import PHONE_FEATURES, WHISPER_FEATURES
from evalkit.verdicts.calibration_json import parse_fields

BUILT_IN_CHECKS = Path(__file__).with_name("built_in_checks.json")
"""The checks of 0.2.0's built-in calibration for each panel, in English and in Mandarin."""
TWO_WRONG_SOUNDS = Fusion({"misfit": 0.9}, bias=-6.0, length_power=0.0)
"""The check for slurring in a panel that had no built-in calibration."""
ROLES = ("ci", "forced", "phonemes")


def parse_weights(stored: Mapping[str, Any], source: str) -> Calibration:
    """Parse a calibration's JSON, and refuse one that cannot be used. `source` names it in errors."""
    calibration = parse_fields(Calibration, stored, source)
    for weights in filter(None, (calibration, calibration.mandarin)):
        _require_known_features(weights, source)
    if not set(calibration.deaf) < set(ROLES):
        raise InputError(f"{source} may list some of {', '.join(ROLES)} as deaf, but not all or any other.")
    return calibration


def _require_known_features(weights: Weights, source: str) -> None:
    if unknown := set(weights.checks) - set(CHECK_FEATURES):
        raise InputError(
            f"{source} has a check {min(unknown)!r}. The checks are {', '.join(CHECK_FEATURES)}."
        )
    changes = [(weights.whisper_only, WHISPER_FEATURES), (weights.fused, WHISPER_FEATURES + PHONE_FEATURES)]
    checks = [(check, CHECK_FEATURES[kind]) for kind, check in weights.checks.items()]
    for fusion, known in changes + checks:
        if fusion is not None and not (fusion.weights and set(fusion.weights) <= set(known)):
            raise InputError(f"{source} must weigh some of {', '.join(known)}, and nothing else.")


def with_built_in_checks(calibration: Calibration) -> Calibration:
    """Add the built-in checks to a calibration that weighs only changed words. Its own weights stay."""
    if calibration.checks:
        return calibration
    by_panel = TypeAdapter(dict[str, dict[str, dict[str, Fusion]]]).validate_json(
        BUILT_IN_CHECKS.read_bytes()
    )
    panel = _panel_with(calibration.models)
    english, mandarin = (by_panel[panel or "small"][language] for language in ("en", "zh"))
    if panel is None:
        english[SLURRED] = TWO_WRONG_SOUNDS
    return replace(calibration, checks=english, mandarin=Weights(calibration.whisper_only, checks=mandarin))


def _panel_with(models: Mapping[str, str]) -> str | None:
    """Return the name of the panel with a built-in calibration for these models, if there was one."""
    if (models.get("ci"), models.get("phonemes")) != ("openai/whisper-small", "facebook/wav2vec2-base-960h"):
        return None
    return {"openai/whisper-small": "small", "openai/whisper-large-v3-turbo": "turbo"}.get(models["forced"])
