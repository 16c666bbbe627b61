"""A suite and an endpoint in, a run folder out."""

import secrets
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Self

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.function import FunctionTalker, Speak
from evalkit.endpoints.loading import names_function
from evalkit.endpoints.protocols import PROTOCOLS
from evalkit.endpoints.server import ServerTalker
from evalkit.endpoints.settings import TalkerSettings
from evalkit.endpoints.transport import PROBE_TIMEOUT_S, Transport
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.records import Case, Sample
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta, new_run_path
from evalkit.workflows.collect.plan import (
    SEED_RANGE,
    CollectOptions,
    Request,
    endpoint_name,
    plan_requests,
    sample_seed,
    text_to_speak,
)
from evalkit.workflows.collect.progress import progress
from evalkit.workflows.collect.result import CollectedRun

__all__ = [
    "CollectOptions",
    "CollectedRun",
    "Sender",
    "collect",
    "draw_seed",
    "sample_seed",
    "wait_for_health",
]


class Sender:
    """Sends single requests, from any number of threads, and adds what comes back to a run folder.

    Making one checks the server's health, the key and the model, and raises EndpointError if one fails.
    """

    def __init__(self, options: CollectOptions) -> None:
        self._has_thinker, self._sends_seed = options.abilities.has_thinker, options.sends_seed
        self.endpoint = endpoint_name(options.endpoint)
        self.server_version: str | None = None
        self._talker: FunctionTalker | ServerTalker
        if (function := options.function) is not None:
            self._talker = FunctionTalker(function, options.timeout_s)
            self.model = options.model or self.endpoint.rpartition(":")[2]
        else:
            self._talker, self.server_version = _connect(options)
            self.model = self._talker.settings.model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._talker.close()

    def send(
        self,
        run: RunFolder,
        case: Case,
        *,
        sample_id: str,
        seed: int,
        repeat: int = 0,
        order: int = NEXT_ORDER,
        burst: int | None = None,
        extra: Mapping[str, str] | None = None,
    ) -> Sample:
        """A failed request becomes an error sample. The case must be in the run: see `RunFolder.add_case`."""
        text = case.prompt if self._has_thinker else text_to_speak(case)
        sent_seed = seed if self._sends_seed else None
        body, reply = self._talker.speak(text, sent_seed)
        sample = Sample(
            id=sample_id,
            text=reply.text if self._has_thinker else text,
            audio=None,
            case=case.id,
            repeat=repeat,
            order=order,
            burst=burst,
            seed=sent_seed,
            language=case.language,
            pronunciations=case.pronunciations,
            error=reply.error,
            talker_fault=reply.talker_fault,
            request=body,
            attempts=reply.attempts,
            chunk_samples=reply.chunk_samples,
            first_audio_s=reply.first_audio_s,
            total_s=reply.total_s,
            extra=extra or {},
        )
        return run.add_sample(sample, reply.wav)


def draw_seed() -> int:
    return secrets.randbelow(SEED_RANGE)


def wait_for_health(endpoint: str | Speak, wait_s: float) -> None:
    """Return once the server is up, and at once for a function. Raises EndpointError after `wait_s`."""
    if isinstance(endpoint, str) and not names_function(endpoint):
        with closing(Transport(parse_address(endpoint), timeout_s=PROBE_TIMEOUT_S, retries=0)) as transport:
            transport.wait_until_healthy(wait_s)


def collect(suite: Suite | str | Path, options: CollectOptions, out: Path | None = None) -> CollectedRun:
    """Collect into `out`, or a new folder under reports/. If `out` holds part of this run, finish it."""
    suite = suite if isinstance(suite, Suite) else load_suite(suite)
    run = CollectedRun.open(out) if out is not None and RunFolder.exists(out) else None
    options = _settle(options.with_suite(suite), run.meta if run else None)
    groups = plan_requests(suite, options, options.seed or 0)
    meta = _describe(suite, options)
    if run is not None:
        run.require_same(meta)
        if not _unsent(groups, run):
            return run.counted(0, run.samples())
    with Sender(options) as sender:
        meta = replace(meta, model=sender.model, server_version=sender.server_version)
        run = CollectedRun.create(out or new_run_path(suite.name), meta)
        with (
            run.sole_collector(),
            progress(run, suite, options, sum(map(len, groups))) as advance,
        ):
            unsent = _unsent(groups, run)
            run.counted(sum(map(len, unsent)), run.samples())
            try:
                _send_all(sender, run, unsent, options, advance)
            except EndpointError as error:
                if kept := len(run.samples()):
                    raise EndpointError(
                        f'{error} {kept} samples are kept: resume with --out "{run.path}".'
                    ) from error
                raise
    return run


def _connect(options: CollectOptions) -> tuple[ServerTalker, str | None]:
    """The server, once it is healthy, and its version."""
    protocol, stages = PROTOCOLS[options.protocol], options.stages()
    address = parse_address(str(options.endpoint))
    transport = Transport(address, timeout_s=options.timeout_s, retries=options.retries)
    try:
        transport.wait_until_healthy(options.wait_s)
        model = transport.choose_model(protocol, options.model)
        version = None if protocol.is_hosted else transport.version()
    except BaseException:
        transport.close()
        raise
    voice = options.voice or protocol.abilities.default_voice
    settings = TalkerSettings(model, voice, options.system_prompt, options.stream, stages)
    return ServerTalker(transport, protocol, settings, options.extra_body), version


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


def _describe(suite: Suite, options: CollectOptions) -> RunMeta:
    # Left out at their defaults, so that earlier runs and nights keep equal settings.
    later = {
        "protocol": options.protocol != CollectOptions.protocol and options.protocol,
        "extra_body": dict(options.extra_body),
    }
    return RunMeta(
        suite=suite.name,
        seed=options.seed,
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
            "stages": options.stages() or {},
            **{name: value for name, value in later.items() if value},
        },
        seeded=options.abilities.seed != "none",
    )


def _unsent(groups: list[list[Request]], run: RunFolder) -> list[list[Request]]:
    """What the folder lacks. The rest of a burst that a kill cut in two is no part of that burst."""
    stored = {sample.id for sample in run.samples()}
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
    options: CollectOptions,
    advance: Callable[[], None],
) -> None:
    stopped = threading.Event()

    def send(request: Request) -> None:
        if stopped.is_set():
            return
        try:
            sender.send(
                run,
                request.case,
                sample_id=request.id,
                seed=request.seed,
                repeat=request.repeat,
                order=request.order,
                burst=request.burst,
            )
        except BaseException:
            stopped.set()
            raise
        advance()

    if options.concurrency == 1:  # In the caller's thread, whose state a Python function may need.
        for request in chain.from_iterable(groups):
            send(request)
        return
    with ThreadPoolExecutor(options.concurrency) as pool:
        try:
            for wave in groups if options.bursts else [list(chain.from_iterable(groups))]:
                for future in as_completed([pool.submit(send, request) for request in wave]):
                    future.result()
        finally:
            stopped.set()
