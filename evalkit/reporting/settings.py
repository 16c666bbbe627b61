"""List what produced a run, as names and values."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalkit.records import PanelInfo
from evalkit.reporting.document import Details, Section, Table
from evalkit.secrets import blank_message
from evalkit.store.meta import RunMeta
from evalkit.wording import NOTHING, panel_phrase

SHOWN_RUNS = 6
LONGEST_SETTING = 300


def flat_settings(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield a name and a value for each setting that is set, and one for each stage."""
    for key, value in settings.items():
        if key == "stages":
            for stage, stage_settings in value.items():
                yield stage, ", ".join(map(" ".join, flat_settings(stage_settings)))
        elif value is not None:
            yield key, str(value)


def settings_of(meta: RunMeta, panel: PanelInfo | None = None) -> dict[str, str]:
    """Return a run's settings in a form that is safe to publish."""
    settings = {
        "suite": meta.suite,
        "endpoint": meta.endpoint,
        "model": meta.model,
        "server version": meta.server_version,
        "seed": meta.seed,
        "shard": meta.shard,
        "collected": meta.created_at,
        **{f"tag {name}": value for name, value in meta.tags.items()},
        **{name: value for name, value in meta.settings.items() if name != "rows_digest"},
    }
    if panel:
        settings |= {"panel": panel_phrase(panel), "CI rule": panel.ci_rule}
        settings |= {f"{role} model": model for role, model in panel.models.items()}
    # A system prompt is stored as it was written, but a URL in it is not for publishing.
    return {name: blank_message(value) for name, value in flat_settings(settings)}


def settings_section(by_run: Mapping[str, Mapping[str, str]]) -> Details:
    """Tabulate the settings of runs, given by their names. What all of them share is listed once."""
    runs = dict(list(by_run.items())[:SHOWN_RUNS])
    names = dict.fromkeys(name for settings in runs.values() for name in settings)
    rows = [[name, *(settings.get(name, NOTHING) for settings in runs.values())] for name in names]
    shared = [row[:2] for row in rows if len(set(row[1:])) == 1]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    tables = [
        Table(["differs", *runs], differing, longest_cell=LONGEST_SETTING),
        Table(["setting", "value"], shared, longest_cell=LONGEST_SETTING),
    ]
    title = f"Settings of the first {len(runs)} runs" if len(runs) < len(by_run) else "Settings"
    return Details([Section(title, tables)])
