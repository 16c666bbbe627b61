"""The plan of fixed repeats: every case of a suite, a set number of times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import cast

from evalkit.endpoints.protocols import endpoint_name
from evalkit.endpoints.stages import Staging
from evalkit.endpoints.talker import Identity
from evalkit.errors import InputError, Mention
from evalkit.inputs.suites.suite import MAX_SAMPLES, Suite, load_suite
from evalkit.interrupts import interruptible
from evalkit.records import Case, Sample, conversations_of
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.upgrade.staging import staging_to_resume
from evalkit.workflows.collect.begun_suite import suite_as_begun
from evalkit.workflows.collect.collect_options import CollectOptions
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.lost_audio import is_lost, known_failures, set_aside
from evalkit.workflows.collect.progress import suite_notes
from evalkit.workflows.collect.request import Request, sample_id, sample_seed, shared_seed
from evalkit.workflows.collect.sampler import Batch, Plan, collecting_into, run_plan
from evalkit.workflows.collect.sender import Sender, is_up
from evalkit.workflows.extending import FIXED_REPEATS, record_repeats, require_extendable
from evalkit.workflows.planned import send_order, shard_slice


@interruptible()
def collect(suite: Suite | str | Path, options: CollectOptions, out: Path | None = None) -> CollectedRun:
    """Collect a suite into `out`, or a new folder under reports/. A run in `out` is finished or extended."""
    suite = suite if isinstance(suite, Suite) else load_suite(suite, options.media_root)
    if out is not None and RunFolder.exists(out):
        _extend(suite, options, RunFolder.open(out))
        if run := finished_run(suite, options, out):
            return run
    return run_plan(FIXED_REPEATS, fixed_repeats(suite, options, out))


def _extend(suite: Suite, options: CollectOptions, run: RunFolder) -> None:
    """Give the run the number of repeats that was asked for, once all else is known to be the same."""
    repeats, before = options.repeats, run.meta.settings.get("repeats")
    if not (repeats and before) or repeats == before:
        return
    suite = suite_as_begun(suite, run.path)
    as_begun, recorded = with_recorded(suite, replace(options, repeats=before), run.path)
    require_extendable(run, repeats)
    suite_requests(suite, replace(as_begun, repeats=repeats))  # Refuses a run that would be too large.
    with Sender(as_begun, recorded.settings.get("stages")) as sender:
        run.require_same(_describe(suite, as_begun, sender.staging, sender.identity))
    record_repeats(run, repeats)


def fixed_repeats(
    suite: Suite, options: CollectOptions, out: Path | None, resume_with: Path | None = None
) -> Plan[CollectedRun]:
    """Ask for every repeat of every case, and return the run."""
    with suite_batch(suite, options, out, resume_with) as batch:
        replaced = {request.id for request in batch.requests if request.replaces}
        kept = [sample for sample in batch.run.samples() if sample.id not in replaced]
        sent = len({request.id for request in batch.requests} - {sample.id for sample in kept})
        yield batch
    return cast(CollectedRun, batch.run).counted(sent, kept)


@contextmanager
def suite_batch(
    suite: Suite, options: CollectOptions, out: Path | None, resume_with: Path | None = None
) -> Iterator[Batch]:
    """Connect to the talker, create or reopen the run, and give the batch of all the suite's requests.

    `resume_with` is the folder that the user should name to resume, if that is not `out` itself.
    """
    suite = suite_as_begun(suite, resume_with or out)
    options, recorded = with_recorded(suite, options, out)
    requests = suite_requests(suite, options)
    with Sender(options, recorded.settings.get("stages")) as sender:
        meta = _describe(suite, options, sender.staging, sender.identity)
        run = CollectedRun.create(out or new_run_path(suite.name), meta)
        with collecting_into(run, sender, resume_with or run.path):
            run.media.add_cases(_cases_of(requests))
            resent = _to_resend(run, options)
            lost = [sample for sample in resent.values() if not sample.error]
            set_aside(run, lost)
            run.irreplaceable = known_failures(run, lost)
            requests = [
                replace(one, replaces=resent[one.id]) if one.id in resent else one for one in requests
            ]
            yield Batch(sender, run, requests, options.concurrency, notes=suite_notes(suite, options))


def suite_requests(suite: Suite, options: CollectOptions) -> list[Request]:
    """List the requests of the run, or of its shard, in send order."""
    repeats = options.repeats or suite.repeats
    if (total := repeats * len(suite.cases)) > MAX_SAMPLES:
        raise InputError(
            f"This run has {total:,} samples, and the limit is {MAX_SAMPLES:,}. Lower ",
            Mention("repeats"),
            ".",
        )
    orders = count()

    def request(case: Case, repeat: int, burst: int) -> Request:
        seed = options.fixed_seed
        if seed is None:
            seed = sample_seed(options.seed or 0, case.id, repeat)
        return Request(
            sample_id(case, repeat), case, repeat, seed, next(orders), burst if options.bursts else None
        )

    order = send_order(conversations_of(suite.cases), repeats, options.concurrency if options.bursts else 1)
    bursts = [
        [request(case, repeat, burst) for repeat in numbers for case in turns]
        for burst, (turns, numbers) in enumerate(order)
    ]
    return list(chain.from_iterable(bursts[shard_slice(len(bursts), options.shard)]))


def finished_run(suite: Suite, options: CollectOptions, out: Path) -> CollectedRun | None:
    """Return the run in `out` if nothing is left to send. It can be judged even while its talker is down."""
    suite = suite_as_begun(suite, out)
    options, recorded = with_recorded(suite, options, out)
    run, requests = CollectedRun.open(out), suite_requests(suite, options)
    samples = run.samples()
    missing = {request.id for request in requests} - {sample.id for sample in samples}
    if missing or _to_resend(run, options):
        return None
    if is_talker_up := is_up(options):
        with Sender(options, recorded.settings.get("stages")) as sender:
            run.require_same(_describe(suite, options, sender.staging, sender.identity))
    run.media.add_cases(_cases_of(requests))
    return run.counted(0, samples, is_talker_up=is_talker_up)


def with_recorded(suite: Suite, options: CollectOptions, out: Path | None) -> tuple[CollectOptions, RunMeta]:
    """Fill in what the options leave open, from the suite and then from the run that is being resumed.

    Returns that run's description too. One with other settings is refused before the talker is contacted.
    """
    options = options.with_suite(suite)
    if out is None or not RunFolder.exists(out):
        return replace(options, seed=_run_seed(options, None)), RunMeta()
    run = RunFolder.open(out)
    recorded = run.meta
    voice = options.voice
    if voice is None and options.abilities.is_server:
        voice = recorded.settings.get("voice")
    options = replace(
        options, seed=_run_seed(options, recorded), model=options.model or recorded.model, voice=voice
    )
    identity = Identity(options.model or "", recorded.model_root, recorded.server_version)
    staging = options.staging(identity.model, identity.checkpoint)
    staging = staging_to_resume(staging, recorded.settings.get("stages", {}))
    run.require_same(_describe(suite, options, staging, identity))
    return options, recorded


def _run_seed(options: CollectOptions, recorded: RunMeta | None) -> int | None:
    if options.abilities.seed == "none":
        return None
    if options.seed is not None:
        return options.seed
    if recorded is not None:
        return recorded.seed
    if options.fixed_seed is not None or options.as_deployed:
        return options.fixed_seed
    if options.shard is not None:
        raise InputError("The shards of a run must share a seed. Give each the same ", Mention("seed"), ".")
    return shared_seed()


def _describe(suite: Suite, options: CollectOptions, staging: Staging, identity: Identity) -> RunMeta:
    seeded = options.takes_seed(staging)
    # These are left out at their defaults, so that runs and nights from before they existed compare equal.
    optional = {
        "protocol": options.protocol != CollectOptions.protocol and options.protocol,
        "extra_body": dict(options.extra_body),
    }
    return RunMeta(
        suite=suite.name,
        seed=options.seed if seeded else None,
        endpoint=endpoint_name(options.endpoint),
        model=identity.model,
        model_root=identity.checkpoint,
        server_version=identity.version,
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
            "timeout_s": options.timeout,
            "as_deployed": options.as_deployed,
            "stages": staging.stages or {},
            **{name: value for name, value in optional.items() if value},
        },
        seeded=seeded,
        notes=(*staging.notes, *suite.notes),
        benchmark=suite.benchmark,
        inputs=(str(suite.path),) if suite.path else (),
    )


def _to_resend(run: RunFolder, options: CollectOptions) -> dict[str, Sample]:
    """Find the errors and the samples with lost audio, if the user asked for that or every request failed."""
    samples = run.samples()
    if not (options.resend_errors or all(sample.error for sample in samples)):
        return {}
    return {sample.id: sample for sample in samples if sample.error or is_lost(run, sample)}


def _cases_of(requests: list[Request]) -> list[Case]:
    return list({request.case.id: request.case for request in requests}.values())
