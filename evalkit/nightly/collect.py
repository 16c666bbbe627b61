"""Get a night's run folder: from the server, or from an earlier step or the shards of a matrix."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalkit.endpoints.protocols import endpoint_name
from evalkit.errors import EndpointError, EvalkitError, InputError, Mention
from evalkit.inputs.suites.suite import Suite
from evalkit.nightly.config import DEFAULT_WAIT_S, NightlyConfig
from evalkit.nightly.history import RUNS_FOLDER, History
from evalkit.nightly.record import (
    BUILD_TAG,
    CANARY_FOLDER,
    case_digest,
    case_digests,
    collected_night,
    date_phrase,
    independent,
    sending_times,
    shortfalls,
)
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.begun_suite import suite_as_asked
from evalkit.workflows.collect.collected_run import CollectedRun, is_stale
from evalkit.workflows.collect.merge import merge_shards
from evalkit.workflows.collect.repeats import finished_run, fixed_repeats
from evalkit.workflows.collect.sampler import Plan, run_plan
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.planned import check_collected, recorded_plans

PLAN = "night"
CANARY_CASES = 3
CANARY_REPEATS = 2
"""How often each canary request is sent. Two clips show whether the server repeats its audio at all."""


def collect_options(config: NightlyConfig, seed: int | None, shard: str | None) -> CollectOptions:
    if config.endpoint is None:
        raise InputError(
            "There is no endpoint. Put `endpoint: URL` in the config, or give ", Mention("endpoint"), "."
        )
    with config.explaining("endpoint"):
        endpoint_name(config.endpoint)
    tags = {**config.tags, **({BUILD_TAG: config.build} if config.build else {})}
    settings = {"wait": DEFAULT_WAIT_S, "repeats": config.repeats, "tags": tags, **config.collecting}
    with config.explaining():
        options = CollectOptions(config.endpoint, seed=seed, shard=shard, **settings).with_suite(config.suite)
    with config.explaining("deploy_config"):
        options.staging()
    if config.canary_seed is not None and not options.sends_seed:
        raise config.explain(_no_canary(options.abilities.name), "canary_seed")
    return options


def _no_canary(talker: str) -> InputError:
    return InputError(
        f"No seed reaches this talker ({talker}), so `canary_seed` would do nothing. Delete it."
    )


def refuse_old_audio(out: Path, history: History) -> None:
    """Refuse a judged or old night, so that a script which reuses one folder cannot pass on old audio."""
    if not RunFolder.exists(out) or not (sent := sending_times(run := RunFolder.open(out))):
        return
    name, judged = collected_night(run, {}, history).id, False
    with suppress(InputError):  # The night's report names a damaged history.
        judged = any(night.id == name and not night.problems for night in history.nights())
    if judged or is_stale(sent[-1]):
        state = "is already judged" if judged else "is too old to resume"
        raise _old_night_error(
            f"Nothing was sent: {out} holds night {name}, which {state}. Its audio dates from "
            f"{date_phrase(sent[-1])}.",
            out,
        )


def _old_night_error(finding: str, out: Path) -> InputError:
    return InputError(
        f"{finding} Choose a new folder, or judge that night with: evalkit nightly CONFIG {out}"
    )


def collect_night(config: NightlyConfig, options: CollectOptions, out: Path) -> CollectedRun:
    """Wait for the server, and collect the night. The first shard also collects the canary."""
    config = replace(config, suite=_suite_of_history(config))
    if config.canary_seed is not None and options.abilities.is_server and not RunFolder.exists(out):
        with Sender(options) as sender:  # Whether a seed is sent depends on the model that is served.
            if not sender.sends_seed:
                raise config.explain(_no_canary(sender.identity.model), "canary_seed")
    if RunFolder.exists(out):
        record = recorded_plans(RunFolder.open(out)).get(PLAN)
        with config.explaining():
            run = finished_run(config.suite, options, out) if record is None or record.finished else None
        if run is not None:
            raise _old_night_error(run.note or "", out)
    with config.explaining():
        return run_plan(PLAN, _night_plan(config, options, out))


def _suite_of_history(config: NightlyConfig) -> Suite:
    """Return the suite as the baseline asked it, or else the last valid night, to keep them comparable."""
    history, asked = History(config.history), set[tuple[str, str]]()
    with suppress(InputError):  # The night's report names a damaged history.
        baseline = history.baseline(config.tags)
        for night in baseline.nights if baseline else independent(history.nights(config.tags))[-1:]:
            asked |= case_digests(night)
    way_out = "give the job a new tag, and pin a baseline for it"
    return suite_as_asked(
        config.suite, lambda case: (case.id, case_digest(case)) in asked, "this history", way_out
    )


def _night_plan(config: NightlyConfig, options: CollectOptions, out: Path) -> Plan[CollectedRun]:
    """Ask for the suite, and then collect the canary. A night that is killed in either can resume."""
    run = yield from fixed_repeats(config.suite, options, out)
    samples = run.samples()
    if all(sample.error for sample in samples):
        raise EndpointError(f"Every request failed. The first error was: {samples[0].error}")
    if config.canary_seed is not None and (options.shard or "1/").startswith("1/"):
        suite = replace(config.suite, cases=config.suite.cases[:CANARY_CASES])
        fixed = replace(options, fixed_seed=config.canary_seed, seed=None, repeats=CANARY_REPEATS)
        # The canary never gates. The report says when it is missing.
        with suppress(EvalkitError):
            collect(
                suite,
                replace(fixed, shard=None, concurrency=1, wait=0, progress=False),
                out / CANARY_FOLDER,
            )
    return run


def collection_problems(run: RunFolder, config: NightlyConfig) -> list[str]:
    """Say what makes a run, or a shard, unusable before anyone has listened to it."""
    completeness = check_collected(run, config.max_errors)
    problems = list(
        shortfalls(completeness, completeness.usable, 0 if run.meta.shard else config.fewest_trials)
    )
    if not any(sample.audio for sample in run.samples()):
        problems.append("No reply had any audio. Check that the endpoint serves speech.")
    return problems


def open_collected(paths: Sequence[Path], history: History, out: Path | None) -> RunFolder:
    """Open a whole run, or merge its shards. A missing folder is blamed on the infrastructure."""
    try:
        runs = sorted((RunFolder.open(path) for path in paths), key=lambda run: run.meta.shard or "")
        if len(runs) == 1 and runs[0].meta.shard is None:
            return runs[0]
        name = min(collected_night(run, {}, history).id for run in runs)
        merged = merge_shards(paths, out or history.path / RUNS_FOLDER / name)
    except (InputError, OSError) as error:
        raise EvalkitError(error) from error
    if RunFolder.exists(canary := runs[0].path / CANARY_FOLDER):
        with suppress(OSError):  # The report says that it is missing.
            shutil.copytree(canary, merged.path / CANARY_FOLDER, dirs_exist_ok=True)
    return merged
