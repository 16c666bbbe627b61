"""Getting a night's run folder: from the server, or from an earlier step or the shards of a matrix."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalkit.errors import EndpointError, EvalkitError, InputError
from evalkit.nightly.config import DEFAULT_WAIT_S, NightlyConfig
from evalkit.nightly.history import RUNS_FOLDER, History
from evalkit.nightly.record import CANARY_FOLDER, collected_night
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.job import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards
from evalkit.workflows.collect.plan import endpoint_name

CANARY_CASES = 3
CANARY_REPEATS = 2
"""Two clips show whether this server repeats its audio at all."""


def collect_options(config: NightlyConfig, seed: int | None, shard: str | None) -> CollectOptions:
    if config.endpoint is None:
        raise InputError("There is no endpoint. Put `endpoint: URL` in the config, or give --endpoint.")
    with config.explaining("endpoint"):
        endpoint_name(config.endpoint)
    settings = {"wait_s": DEFAULT_WAIT_S, "repeats": config.repeats, "tags": config.tags, **config.collecting}
    with config.explaining():
        options = CollectOptions(config.endpoint, seed=seed, shard=shard, **settings)
    with config.explaining("deploy_config"):
        options.stages()
    return options


def collect_night(config: NightlyConfig, options: CollectOptions, out: Path) -> RunFolder:
    """Wait for the server, and collect. The first shard takes the canary along."""
    run = collect(config.suite, options, out)
    samples = run.samples()
    if all(sample.error for sample in samples):
        raise EndpointError(f"Every request failed. The first: {samples[0].error}")
    if config.canary_seed is not None and (options.shard or "1/").startswith("1/"):
        suite = replace(config.suite, cases=config.suite.cases[:CANARY_CASES])
        fixed = replace(options, fixed_seed=config.canary_seed, seed=None, repeats=CANARY_REPEATS)
        # The canary never gates. The report says when it is missing.
        with suppress(EndpointError):
            collect(
                suite,
                replace(fixed, shard=None, concurrency=1, wait_s=0, progress=False),
                out / CANARY_FOLDER,
            )
    return run


def open_collected(paths: Sequence[Path], history: History, out: Path | None) -> RunFolder:
    """A whole run, or its shards merged. A folder or shard that is missing is the infrastructure's fault."""
    try:
        runs = sorted((RunFolder.open(path) for path in paths), key=lambda run: run.meta.shard or "")
        if len(runs) == 1 and runs[0].meta.shard is None:
            return runs[0]
        name = min(collected_night(run, {}, history).id for run in runs)
        merged = merge_shards(paths, out or history.path / RUNS_FOLDER / name)
    except InputError as error:
        raise EvalkitError(str(error)) from error
    if RunFolder.exists(canary := runs[0].path / CANARY_FOLDER):
        shutil.copytree(canary, merged.path / CANARY_FOLDER, dirs_exist_ok=True)
    return merged
