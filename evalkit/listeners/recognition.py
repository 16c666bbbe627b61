"""Match the options that name a panel with a run's records, without torch, a model or the hub."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from evalkit.judges import PanelRecord
from evalkit.listeners.checkpoints import HEAD_MARK, find, head_revision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.listeners.roles import ROLES

UNLOADED_KEY = "unloaded"
"""The key of a panel that was never loaded, because the run had no clip for it to hear."""


def recognise(panels: Iterable[PanelRecord], options: JudgeOptions) -> PanelRecord | None:
    """Return the last of these panels that hears as the options ask, if any does.

    A hub model counts by its name, so the revision that heard the run stands. Files count by their content.
    """
    matching = [panel for panel in panels if _matches(panel, options)]
    return matching[-1] if matching else None


def _matches(panel: PanelRecord, options: JudgeOptions) -> bool:
    is_rounded = any(listener.get("dtype") in ("bfloat16", "int8") for listener in panel.roles.values())
    return (
        panel.key != UNLOADED_KEY
        and has_todays_readings(panel)
        and panel.settings == options.settings
        and not (is_rounded and options.precision == "float32")
        and all(same_model(panel.roles[role], name) for role, name in options.models.items())
    )


def has_todays_readings(panel: PanelRecord) -> bool:
    """Tell whether a panel made its readings in the way that evalkit does now, with the same phoneme head."""
    revisions = (listener["revision"] for listener in panel.roles.values())
    return panel.readings_version == READINGS_VERSION and all(
        revision.endswith(head_revision()) for revision in revisions if HEAD_MARK in revision
    )


def unloaded_panel(options: JudgeOptions) -> PanelRecord:
    """Describe the panel that the options name, for a run that gives it nothing to hear."""
    return PanelRecord(
        key=UNLOADED_KEY,
        name=options.name,
        roles={role: {"model": model, "revision": ""} for role, model in options.models.items()},
        readings_version=READINGS_VERSION,
        ci_exact=False,
        device="no device (nothing to hear)",
        **options.settings,
    )


def options_naming(panel: PanelRecord) -> dict[str, Any]:
    """Return the options that name a recorded panel."""
    return {ROLES[role].option: model for role, model in panel.models.items()} | panel.settings


def same_model(identity: Mapping[str, Any], name: str) -> bool:
    """Tell whether `name` still stands for the model that a listener's record describes."""
    revision = identity["revision"].partition(HEAD_MARK)[0]
    return identity["model"] == name and (not Path(name).exists() or find(name).revision == revision)
