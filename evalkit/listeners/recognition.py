"""Whether a run was heard by the panel that some options name, told without torch, a model or the hub."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalkit.listeners.checkpoints import HEAD_MARK, find, head_revision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.listeners.roles import ROLES
from evalkit.text.upstream import FIRST_RULE

UNLOADED_KEY = "unloaded"
"""The key of a panel that was never loaded, because the run had no clip for it to hear."""


def recorded_key(panels: Mapping[str, Mapping[str, Any]], options: JudgeOptions) -> str | None:
    """The key of the latest such panel among a run's records.

    A hub model counts by its name, so the revision that heard the run stands. Files count by their content.
    """
    settings = options.settings | {"readings_version": READINGS_VERSION}
    for key, record in reversed(list(panels.items())):
        seats = record.get("seats", {}).values()
        if options.precision == "float32" and any(
            seat.get("dtype") in ("bfloat16", "int8") for seat in seats
        ):
            continue
        same_settings = all(record.get(name) == value for name, value in settings.items())
        if same_settings and all(
            same_model(record["seats"][role], name) for role, name in options.models.items()
        ):
            return key
    return None


def unloaded_record(options: JudgeOptions) -> dict[str, Any]:
    """Describe a panel that was never loaded. With no `readings_version`, `recorded_key` skips it."""
    seats = {role: {"model": model, "revision": ""} for role, model in options.models.items()}
    device = "no device (nothing to hear)"
    return {"name": options.name, "seats": seats, **options.settings, "ci_exact": False, "device": device}


def recorded_options(record: Mapping[str, Any]) -> dict[str, Any]:
    """The options that name the panel of a run's record."""
    models = {ROLES[role].option: identity["model"] for role, identity in record["seats"].items()}
    return (
        models | {name: record[name] for name in JudgeOptions().settings} | {"ci_rule": recorded_rule(record)}
    )


def recorded_rule(record: Mapping[str, Any]) -> str:
    """The CI judge's rule. The first release had one, and did not record it."""
    return str(record.get("ci_rule", FIRST_RULE))


def same_model(identity: Mapping[str, Any], name: str) -> bool:
    revision, mark, head = identity["revision"].partition(HEAD_MARK)
    if identity["model"] != name or (mark and mark + head != head_revision()):
        return False
    return not Path(name).exists() or find(name).revision == revision
