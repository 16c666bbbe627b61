"""A suite and an endpoint in, a run folder out."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from evalkit.endpoints.stages import QWEN3_TALKER, Staging
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.interrupts import interruptible
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.workflows.collect.lost_audio import is_lost, known_failures, set_aside
from evalkit.workflows.collect.plan import (
    QWEN_VOICE,
    SEED_RANGE,
    CollectOptions,
    Request,
    endpoint_name,
    plan_requests,
    sample_seed,
)
from evalkit.workflows.collect.progress import progress
from evalkit.workflows.collect.result import CollectedRun
from evalkit.workflows.collect.sender import Sender, wait_for_health
from evalkit.workflows.collect.threads import in_threads

__all__ = [
    "CollectOptions",
    "CollectedRun",
    "Sender",
    "collect",
    "draw_seed",
    "sample_seed",
    "wait_for_health",
]


def draw_seed() -> int:
    return secrets.randbelow(SEED_RANGE)


@interruptible()
def collect(suite: Suite | str | Path, options: CollectOptions, out: Path | None = None) -> CollectedRun:
    """Collect into `out`, or a new folder under reports/. If `out` holds part of this run, finish it."""
    suite = suite if isinstance(suite, Suite) else load_suite(suite, options.media_root)
    run = CollectedRun.open(out) if out is not None and RunFolder.exists(out) else None
    options = _settle(options.with_suite(suite), run.meta if run else None)
    groups = plan_requests(suite, options, options.seed or 0)
    cases = list({request.case.id: request.case for group in groups for request in group}.values())
    if run is not None:
        recorded = run.meta
        options = _with_earlier_defaults(options, recorded)
        meta = _describe(suite, options, options.staging(options.model, recorded.model_root))
        run.require_same(
            replace(meta, model_root=recorded.model_root, server_version=recorded.server_version)
        )
        kept, _ = _stored(run, options)
        if not _unsent(groups, kept):
            if is_up := _is_up(options):
                with Sender(options) as sender:
                    run.require_same(_describe_served(suite, options, sender))
            run.media.add_cases(cases)
            return run.counted(0, kept, is_talker_up=is_up)
    with Sender(options) as sender:
        run = CollectedRun.create(out or new_run_path(suite.name), _describe_served(suite, options, sender))
        # The sender closes first, so that nothing is written once the folder is free.
        with run.sole_collector(), closing(sender):
            run.media.add_cases(cases)
            kept, resent = _stored(run, options)
            lost = [sample for sample in resent.values() if not sample.error]
            set_aside(run, lost)
            run.irreplaceable = known_failures(run, lost)
            unsent = _unsent(groups, kept)
            try:
                with progress(run, suite, options, sum(map(len, groups)), len(resent)) as advance:
                    _send_all(sender, run, unsent, resent, options, advance)
            except EndpointError as error:
                if count := len(run.samples()):
                    raise EndpointError(
                        f'{error} {count} samples are kept: resume with --out "{run.path}".'
                    ) from error
                raise
    return run.counted(sum(map(len, unsent)), kept)


def _is_up(options: CollectOptions) -> bool:
    try:
        wait_for_health(options.endpoint, 0)
    except EndpointError:
        return False
    return True


def _settle(options: CollectOptions, recorded: RunMeta | None) -> CollectOptions:
    """Fill in the seed and the model, from the record if there is one."""
    seed = options.seed
    if options.abilities.seed == "none":
        seed = None
    elif seed is None and recorded is not None:
        seed = recorded.seed
    elif seed is None and options.fixed_seed is not None:
        seed = options.fixed_seed
    elif seed is None and not options.as_deployed:
        if options.shard is not None:
            raise InputError("The shards of a run must share a seed. Give each the same --seed.")
        seed = draw_seed()
    return replace(options, seed=seed, model=options.model or (recorded.model if recorded else None))


def _with_earlier_defaults(options: CollectOptions, recorded: RunMeta) -> CollectOptions:
    """Go on sending what an earlier release sent by default, if the run began with that."""
    if recorded.suite == "london" and options.voice is None and recorded.settings.get("voice") == QWEN_VOICE:
        options = replace(options, voice=QWEN_VOICE)
    talker = recorded.settings.get("stages", {}).get("talker", {})
    return replace(options, keeps_stop_token=talker.items() >= QWEN3_TALKER.items())


def _describe(suite: Suite, options: CollectOptions, staging: Staging) -> RunMeta:
    seeded = options.takes_seed(staging)
    # Left out at their defaults, so that earlier runs and nights keep equal settings.
    later = {
        "protocol": options.protocol != CollectOptions.protocol and options.protocol,
        "extra_body": dict(options.extra_body),
    }
    return RunMeta(
        suite=suite.name,
        seed=options.seed if seeded else None,
        endpoint=endpoint_name(options.endpoint),
        model=options.model,
        tags=dict(options.tags),
        shard=options.shard,
        cases=suite.cases,
        settings={
            "repeats": options.repeats,
            "fixed_seed": options.fixed_seed,
            "voice": options.voice,
            "system_prompt": options.system_prompt or None,
            "stream": options.stream,
            "concurrency": options.concurrency,
            "bursts": options.bursts,
            "timeout_s": options.timeout_s,
            "as_deployed": options.as_deployed,
            "stages": staging.stages or {},
            **{name: value for name, value in later.items() if value},
        },
        seeded=seeded,
        notes=(*staging.notes, *suite.notes),
        benchmark=suite.benchmark,
        inputs=(str(suite.path),) if suite.path else (),
    )


def _describe_served(suite: Suite, options: CollectOptions, sender: Sender) -> RunMeta:
    """Describe the run, with what the talker says that it is."""
    return replace(
        _describe(suite, options, sender.staging),
        model=sender.model,
        model_root=sender.model_root,
        server_version=sender.server_version,
    )


def _stored(run: RunFolder, options: CollectOptions) -> tuple[list[Sample], dict[str, Sample]]:
    """Find the samples that stay, and by id those to send again: the errors, and those with lost audio."""
    samples = run.samples()
    resends = options.resend_errors or all(sample.error for sample in samples)
    resent = {one.id: one for one in samples if resends and (one.error or is_lost(run, one))}
    return [sample for sample in samples if sample.id not in resent], resent


def _unsent(groups: list[list[Request]], kept: list[Sample]) -> list[list[Request]]:
    """What the folder lacks. The rest of a burst that a kill cut in two is no part of that burst."""
    stored = {sample.id for sample in kept}
    unsent = []
    for group in groups:
        rest = [request for request in group if request.id not in stored]
        if rest:
            unsent.append(rest if rest == group else [replace(request, burst=None) for request in rest])
    return unsent


def _send_all(
    sender: Sender,
    run: RunFolder,
    groups: list[list[Request]],
    resent: Mapping[str, Sample],
    options: CollectOptions,
    advance: Callable[[], None],
) -> None:
    def send(request: Request) -> None:
        sender.send(
            run,
            request.case,
            sample_id=request.id,
            seed=request.seed,
            repeat=request.repeat,
            order=request.order,
            burst=request.burst,
            replacing=resent.get(request.id),
        )
        advance()

    for wave in groups if options.bursts else [list(chain.from_iterable(groups))]:
        in_threads(send, wave, options.concurrency)
