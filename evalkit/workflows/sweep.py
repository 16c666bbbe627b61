"""Collect one suite under several settings, each into its own run folder and all with the same seeds."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any

from evalkit.endpoints.address import used_together
from evalkit.endpoints.function import Speak
from evalkit.endpoints.protocols import endpoint_name
from evalkit.errors import EndpointError, InputError, Mention
from evalkit.inputs.deploy import NUMBERS, WHOLE_NUMBERS
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.options import COLLECTING, Gating
from evalkit.records import JudgedRun, Rate
from evalkit.reporting.commands import command
from evalkit.secrets import blank_fields, field_secrets, remember
from evalkit.stats.best_setting import RankedComparison, best_setting
from evalkit.store.names import file_name
from evalkit.store.run_folder import RunFolder, new_run_path
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.begun_suite import suite_as_begun
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.request import shared_seed
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.compare import compare_sides
from evalkit.workflows.extending import repeats_to_reach

Varied = Mapping[str, Sequence[Any]]
"""The values to try for each key."""
VARIED_OPTIONS = COLLECTING.only(
    "voice", "model", "system_prompt", "talker_temperature", "stream", "concurrency"
)
"""The keys that are options of evalkit's own. Any other is a stage setting or a field of the request."""
TALKER_SETTINGS = (*NUMBERS, *WHOLE_NUMBERS)
"""At the top of a request with stages these do nothing, so there they mean the talker's."""
UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Setting:
    """One point of a sweep, named for the values that vary."""

    name: str
    options: CollectOptions

    @property
    def folder_name(self) -> str:
        if "=" in self.name:  # Any value can be varied, and 1 and -1 must not share a folder.
            return file_name(self.name)
        return re.sub(r"[^\w.]+", "-", self.name.lower()).strip("-.")


def read_varied(written: Sequence[str]) -> dict[str, list[Any]]:
    """Parse KEY=VALUE texts. A value is read as JSON if it is valid, unless its key takes only text."""
    varied: dict[str, list[Any]] = {}
    for pair in written:
        key, equals, _ = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise InputError(Mention("vary"), f" takes KEY=VALUE, not {pair!r}.")
        is_text = key in VARIED_OPTIONS.by_name() and VARIED_OPTIONS[key].kind is str
        varied.setdefault(key, []).append(
            COLLECTING["tags" if is_text else "extra_body"].read_pairs([pair])[key]
        )
    return varied


def plan_sweep(
    base: CollectOptions,
    *,
    endpoints: Sequence[str | Speak] = (),
    voices: Sequence[str] = (),
    temperatures: Sequence[float] = (),
    vary: Varied | None = None,
    with_unchanged: bool = False,
) -> list[Setting]:
    """List every combination of the values given. What is not given stays as in `base`.

    `with_unchanged` puts `base` itself first, so that one value is enough to compare.
    """
    axes: list[tuple[str, list[tuple[str, Any]]]] = [
        ("endpoint", [(endpoint_name(url).rpartition("://")[2], url) for url in endpoints]),
        ("voice", [(voice, voice) for voice in voices]),
        ("talker_temperature", [(f"temperature {value:g}", value) for value in temperatures]),
        *(_axis(base, key, values) for key, values in (vary or {}).items()),
    ]
    axes = [(key, values) for key, values in axes if values]
    keys = [key for key, _ in axes]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(
            f"{repeated[0]} is given in two ways. Give all its values with ", Mention("vary"), "."
        )
    settings = [Setting(UNCHANGED, base)] if with_unchanged else []
    for point in product(*(values for _, values in axes)):
        options, parts = base, []
        for (key, values), (name, value) in zip(axes, point, strict=True):
            options = _with_value(options, key, value)
            parts += [name] if len(values) > 1 or with_unchanged else []
        settings.append(Setting(", ".join(parts), options))
    if len(settings) < 2:
        raise InputError(
            "A sweep needs two values or more. Give ",
            Mention("vary"),
            " one key with several values, or give several endpoints.",
        )
    if len({setting.folder_name for setting in settings}) < len(settings):
        raise InputError("A value is given twice in this sweep. Give each once.")
    return settings


def _axis(base: CollectOptions, key: str, values: Sequence[Any]) -> tuple[str, list[tuple[str, Any]]]:
    """Return the full name of a key, and each of its values with the name of that setting."""
    if isinstance(values, str | Mapping) or not isinstance(values, Collection):
        raise InputError(Mention("vary"), f" takes a list of values for {key}.")
    if key == "endpoint":
        raise InputError(
            Mention("vary"), " does not take endpoints. Give several as ", Mention("endpoint"), "."
        )
    if base.abilities.has_stages and key in TALKER_SETTINGS:
        key = f"talker.{key}"
    for value in values:
        remember(field_secrets({key: value}))
        if blank_fields(value, key) != value:
            raise InputError(
                f"{key} holds a secret, which a sweep would show in its settings' names. Give it with ",
                Mention("extra_body"),
                ".",
            )
    named = [
        (f"{key}={one if isinstance(one, str) else json.dumps(one, default=str)}", one) for one in values
    ]
    return "talker_temperature" if key == "talker.temperature" else key, named


def _with_value(options: CollectOptions, key: str, value: Any) -> CollectOptions:
    if key in VARIED_OPTIONS.by_name():
        kind = VARIED_OPTIONS[key].kind
        if not isinstance(value, Real if kind is float else kind):
            raise InputError(
                Mention("vary"),
                f" cannot give {key} the value {value!r}. Give one value at a time, of type {kind.__name__}.",
            )
    elif key != "endpoint":
        group = "stage_settings" if "." in key else "extra_body"
        key, value = group, {**getattr(options, group), key: value}
    return replace(options, **{key: value})


def rank_settings(
    runs: Mapping[str, JudgedRun],
    on: Rate | None = None,
    max_errors: float = Gating.max_errors,
    notes: Sequence[str] = (),
    by: str | None = None,
) -> RankedComparison:
    """Compare the judged runs of a sweep, and choose the best."""
    comparison = compare_sides(runs, on, max_errors=max_errors, notes=notes, by=by)
    best, first = best_setting(comparison), next(iter(runs.values())).path
    if best and best.not_told_from and (repeats := repeats_to_reach(first, best.samples_needed)):
        flags = command("--out", Path(first).parent, "--repeats", str(repeats))
        note = f"To extend every setting to {best.samples_needed:,} samples, repeat the sweep with: {flags}"
        comparison = replace(comparison, notes=(*comparison.notes, note))
    return RankedComparison(**vars(comparison), best=best)


def collect_sweep(
    suite: Suite | str | Path, settings: Sequence[Setting], out: Path | None = None
) -> dict[str, CollectedRun]:
    """Collect each setting into a folder under `out`. The same `out` resumes, with the recorded seed."""
    loaded = suite if isinstance(suite, Suite) else load_suite(suite, settings[0].options.media_root)
    loaded = suite_as_begun(loaded, out)
    if out is not None and RunFolder.exists(out):
        raise InputError(
            f"{out} is a run folder, and a sweep makes one for each setting. Choose a new folder."
        )
    with used_together(setting.options.endpoint for setting in settings):
        for setting in settings:
            if out is None or not RunFolder.exists(out / setting.folder_name):
                Sender(setting.options.with_suite(loaded)).close()  # A refusal comes before any run.
        return _collect_each(loaded, settings, out or new_run_path(f"{loaded.name}-sweep"))


def require_answers(runs: Mapping[str, RunFolder]) -> None:
    """Raise EndpointError if no request gave audio, or if every request of one setting was an error.

    A setting at which the talker is silent, while it speaks at others, is a result.
    """
    samples = [sample for run in runs.values() for sample in run.samples()]
    if all(sample.error or sample.audio is None for sample in samples):
        cause = samples[0].error or samples[0].talker_fault
        raise EndpointError(f"Every request of the sweep failed. The first error was: {cause}")
    for name, run in runs.items():
        errors = [sample.error for sample in run.samples()]
        if all(errors):
            raise EndpointError(
                f"Every request for {name} failed, so it cannot be compared. The first error was: {errors[0]}"
            )


def _collect_each(suite: Suite, settings: Sequence[Setting], out: Path) -> dict[str, CollectedRun]:
    seed = settings[0].options.seed
    if seed is None and not settings[0].options.as_deployed:
        seed = shared_seed(sorted(out.glob("*")))
    runs = {}
    for setting in settings:
        try:
            runs[setting.name] = collect(
                suite, replace(setting.options, seed=seed), out / setting.folder_name
            )
        except EndpointError as error:
            raise EndpointError(
                f"The sweep stopped at {setting.name}: ",
                error,
                "\nTo resume the whole sweep, use ",
                Mention("out", str(out)),
                ".",
            ) from error
    return runs
