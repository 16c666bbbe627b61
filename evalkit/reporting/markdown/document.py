"""What every pasted result ends with, and its limit in size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from evalkit.records import PanelInfo
from evalkit.reporting.blocks import Table
from evalkit.reporting.markdown.text import SHOWN_ROWS, bullets, fenced, folded, prose, table
from evalkit.reporting.settings import flat_settings
from evalkit.secrets import blank_message
from evalkit.store.meta import RunMeta
from evalkit.wording import NOTHING, panel_phrase

MAX_CHARACTERS = 60_000
"""GitHub takes 65,536 in a comment."""
SHOWN_RUNS = 6
LONGEST_SETTING = 300
LEFT_OUT = "Some parts are left out for length. `--json` has them all."

Settings = Mapping[str, Mapping[str, str]]
"""Each run's, by its name."""


@dataclass(frozen=True)
class Repeat:
    """Lines for a shell, and what to know before running them."""

    script: str
    notes: Sequence[str] = ()


def document(blocks: Iterable[str], settings: Settings, repeat: Repeat) -> str:
    """A block that does not fit is left out whole, so that none is cut open."""
    ending = ["### To repeat", fenced(repeat.script, "sh"), *map(prose, repeat.notes)]
    ending.append(prose(f"evalkit {version('evalkit')}"))
    room = MAX_CHARACTERS - len("\n\n".join([LEFT_OUT, *ending]))
    every, kept = [*filter(None, blocks), *_settings(settings)], list[str]()
    for block in every:
        if len(block) + 2 <= room or not kept:
            kept.append(block)
            room -= len(block) + 2
    return "\n\n".join([*kept, *[LEFT_OUT] * (len(kept) < len(every)), *ending]) + "\n"


def table_blocks(found: Table) -> list[str]:
    return [table(found.header, found.rows), prose(found.footnote)] if found.rows else []


def remarks(lines: Sequence[str]) -> str:
    more = len(lines) - SHOWN_ROWS
    return bullets([*lines[:SHOWN_ROWS], *[f"and {more:,} more"] * (more > 0)])


def settings_of(meta: RunMeta, panel: PanelInfo | None = None) -> dict[str, str]:
    found = {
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
        found |= {"panel": panel_phrase(panel), "CI rule": panel.ci_rule}
        found |= {f"{role} model": model for role, model in panel.models.items()}
    # A system prompt is stored as it was written, but a URL in it is not for publishing.
    return {name: blank_message(value) for name, value in flat_settings(found)}


def _settings(settings: Settings) -> list[str]:
    """What all runs share is said once."""
    runs = dict(list(settings.items())[:SHOWN_RUNS])
    names = dict.fromkeys(name for own in runs.values() for name in own)
    rows = [[name, *(own.get(name, NOTHING) for own in runs.values())] for name in names]
    shared = [row[:2] for row in rows if len(set(row[1:])) == 1]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    parts = [table(["differs", *runs], differing, LONGEST_SETTING)] * bool(differing)
    parts += [table(["setting", "value"], shared, LONGEST_SETTING)] * bool(shared)
    title = "Settings" + f" of the first {len(runs)} runs" * (len(runs) < len(settings))
    return [folded(title, "\n\n".join(parts))] if parts else []
