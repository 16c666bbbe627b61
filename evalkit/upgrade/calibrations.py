"""Complete a calibration of format 1, which 0.1.0 wrote, with parts of a built-in one."""

from dataclasses import replace

from evalkit.upgrade.mandarin_keys import MANDARIN
from evalkit.verdicts.calibration import Calibration, Weights


def upgrade_calibration(stored: Calibration, built_in: Calibration) -> Calibration:
    """Add the built-in checks to a calibration that weighs only changed words. Its own weights stay."""
    if stored.checks:
        return stored
    mandarin = Weights(stored.whisper_only, checks=built_in.weights(MANDARIN).checks)
    return replace(stored, checks=built_in.checks, languages={MANDARIN: mandarin})


def upgrade_for_fitting(stored: Calibration, built_in: Calibration) -> Calibration:
    """Give a fit somewhere to start from, since 0.1.0 had no weights for some phoneme models."""
    return replace(stored, fused=stored.fused or built_in.fused)
