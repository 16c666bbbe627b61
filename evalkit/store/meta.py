"""run.json: what a run is, and what made it."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from evalkit.records import INPUT_KEYS, Case
from evalkit.secrets import blank_fields

FORMAT_VERSION = 2
LIBRARIES = ("evalkit", "httpx", "numpy", "soundfile")
MAX_SHOWN_CHARACTERS = 60
SERVER_FIELDS = {"model_root": "checkpoint", "server_version": "version"}
"""What a server says that it is, and the word for each in messages."""


@cache
def library_versions() -> Mapping[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@dataclass(frozen=True)
class RunMeta:
    """The content of run.json. A field may be added with a default, and never renamed or removed."""

    format_version: int = FORMAT_VERSION
    created_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    suite: str | None = None
    """The name of the suite or the manifest."""
    seed: int | None = None
    endpoint: str | None = None
    """The server's root without credentials, or `python:MODULE:FUNCTION`. None for imported audio."""
    model: str | None = None
    server_version: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    shard: str | None = None
    """The part of the suite that the run holds, such as `2/4`. None for a whole run."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else decides the samples. A run resumes only with equal settings."""
    versions: Mapping[str, str] = field(default_factory=library_versions)
    cases: tuple[Case, ...] = ()
    panels: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """The record of each panel that has judged the run, by its key. `RunFolder.judges` parses these."""
    current_panel: str | None = None
    """The key of the panel whose verdicts the run opens with."""
    seeded: bool = True
    """False when the endpoint takes no seed. The run and its samples then record none."""
    judged_at: str | None = None
    """When the current panel last judged the run."""
    model_root: str | None = None
    """What the server loaded under the name `model`, if it says."""
    notes: tuple[str, ...] = ()
    """Which stage settings were withheld from this model, or assumed for it."""
    benchmark: str | None = None
    """`seed-tts-eval` when the suite or the manifest is a list in that benchmark's form."""
    inputs: tuple[str, ...] = ()
    """The absolute paths of the suite or the manifest that it was made from, which no output may replace."""
    judged_at_repeats: tuple[int, ...] = ()
    """The earlier numbers of repeats at which the run had been judged when it was extended."""


def meta_json(meta: RunMeta) -> dict[str, Any]:
    stored = asdict(replace(meta, cases=())) | {"cases": list(map(case_json, meta.cases))}
    return {
        key: value for key, value in stored.items() if value or key not in ("benchmark", "judged_at_repeats")
    }


def without_secrets(stored: dict[str, Any]) -> dict[str, Any]:
    """Blank the secrets in run.json's content. The cases are the user's own text, and stay as they are."""
    exposed = ("tags", "settings", "model", "notes", *SERVER_FIELDS)
    return stored | blank_fields({key: stored[key] for key in exposed if key in stored})


def case_json(case: Case) -> dict[str, Any]:
    """Return a case as JSON, without the inputs that it does not use."""
    always = {key: value for key, value in vars(case).items() if key not in INPUT_KEYS and value is not None}
    return always | case.inputs(lambda medium: {"file": medium.file, "name": medium.name})


def differences(recorded: RunMeta, other: RunMeta) -> list[str]:
    """List how two runs differ in what decides their samples, in phrases such as `seed is 1, not 2`."""
    ours, theirs = _identity(recorded), _identity(other)
    phrases = [
        f"{key} is {_show(ours.get(key))}, not {_show(theirs.get(key))}"
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
    ]
    for name, word in SERVER_FIELDS.items():
        was, now = getattr(recorded, name), getattr(other, name)
        if was not in (None, now):  # None means that nothing was recorded to compare with.
            phrases.append(f"the server's {word} is {was!r}, not {repr(now) if now else 'unknown'}")
    if recorded.cases != other.cases:
        before, after = ({case.id: case for case in meta.cases} for meta in (recorded, other))
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        phrases.append(f"the cases differ ({', '.join(changed[:5]) or 'in order'})")
        phrases += [f"{name} has changed" for name in changed_media(recorded, other)[:5]]
    return phrases


def changed_media(recorded: RunMeta, other: RunMeta) -> list[str]:
    """Return the names of the media files whose bytes differ between two runs."""
    before, after = (
        {medium.name: medium for case in meta.cases for medium in case.media} for meta in (recorded, other)
    )
    return [name for name, medium in after.items() if before.get(name, medium) != medium]


def _identity(meta: RunMeta) -> dict[str, Any]:
    identity = {name: getattr(meta, name) for name in ("suite", "seed", "endpoint", "model", "shard")}
    identity |= {f"tag {key}": value for key, value in meta.tags.items()}
    for key, value in meta.settings.items():
        identity |= _flatten(key, value)
    return identity


def _flatten(key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {key: value}
    return {name: leaf for inner in value for name, leaf in _flatten(f"{key}.{inner}", value[inner]).items()}


def _show(value: Any) -> str:
    shown = "unset" if value is None else repr(value)
    return shown if len(shown) <= MAX_SHOWN_CHARACTERS else f"{shown[:MAX_SHOWN_CHARACTERS]}..."
