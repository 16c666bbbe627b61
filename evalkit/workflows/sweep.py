"""Collect one suite under several settings, each into its own run folder and all with the same seeds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from evalkit.endpoints.address import used_together
from evalkit.endpoints.protocols import endpoint_name
from evalkit.errors import EndpointError, InputError, Mention
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.store.run_folder import RunFolder, new_run_path
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.begun_suite import suite_as_begun
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.request import shared_seed
from evalkit.workflows.collect.sender import Sender


@dataclass(frozen=True)
class Setting:
    """One point of a sweep, named for the values that vary."""

    name: str
    options: CollectOptions

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w.]+", "-", self.name.lower()).strip("-.")


def plan_sweep(
    base: CollectOptions,
    *,
    endpoints: Sequence[str] = (),
    voices: Sequence[str] = (),
    temperatures: Sequence[float] = (),
) -> list[Setting]:
    """List every combination of the values given. What is not given stays as in `base`."""
    axes: tuple[list[tuple[str, dict[str, Any]]], ...] = (
        [(endpoint_name(url).rpartition("://")[2], {"endpoint": url}) for url in endpoints],
        [(voice, {"voice": voice}) for voice in voices],
        [(f"temperature {value:g}", {"talker_temperature": value}) for value in temperatures],
    )
    settings = []
    for point in product(*(axis if len(axis) > 1 else [("", axis[0][1])] for axis in axes if axis)):
        changes = {field: value for _, change in point for field, value in change.items()}
        settings.append(Setting(", ".join(name for name, _ in point if name), replace(base, **changes)))
    if len(settings) < 2:
        raise InputError(
            "A sweep needs two values or more. Repeat --talker-temperature, --voice or --endpoint."
        )
    if len({setting.folder_name for setting in settings}) < len(settings):
        raise InputError("A value is given twice in this sweep. Give each once.")
    return settings


def collect_sweep(
    suite: str | Path, settings: Sequence[Setting], out: Path | None = None
) -> dict[str, CollectedRun]:
    """Collect each setting into a folder under `out`. The same `out` resumes, with the recorded seed."""
    loaded = suite_as_begun(load_suite(suite, settings[0].options.media_root), out)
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
        raise EndpointError(f"Every request of the sweep failed. The first: {cause}")
    for name, run in runs.items():
        errors = [sample.error for sample in run.samples()]
        if all(errors):
            raise EndpointError(
                f"Every request for {name} failed, so it cannot be compared. The first: {errors[0]}"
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
