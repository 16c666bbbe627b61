"""Whether a run was heard by the panel that some options name, told without torch, a model or the hub."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalkit.listeners.checkpoints import HEAD_MARK, find, head_revision
from evalkit.listeners.options import JudgeOptions


def recorded_key(panels: Mapping[str, Mapping[str, Any]], options: JudgeOptions) -> str | None:
    """The key of the latest such panel among a run's records.

    A hub model counts by its name, so the revision that heard the run stands. Files count by their content.
    """
    for key, record in reversed(list(panels.items())):
        same_settings = all(record[name] == value for name, value in options.settings.items())
        if same_settings and all(_is(record["seats"][seat], name) for seat, name in options.models.items()):
            return key
    return None


def _is(seat: Mapping[str, Any], name: str) -> bool:
    revision, mark, head = seat["revision"].partition(HEAD_MARK)
    if seat["model"] != name or (mark and mark + head != head_revision()):
        return False
    return not Path(name).exists() or find(name).revision == revision
