"""Send a run's recorded requests again, one at a time and each just once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.attachments import attached
from evalkit.endpoints.function import FunctionTalker, Speak
from evalkit.endpoints.protocols import PROTOCOLS
from evalkit.endpoints.replies import Reply
from evalkit.endpoints.server import with_secrets
from evalkit.endpoints.transport import Transport
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.options import CALLING, COLLECTING, PROGRESS, Calling, Collecting, ReplayKeywords
from evalkit.records import Sample
from evalkit.spelling import takes
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta, new_run_path
from evalkit.waveforms.determinism.function import as_talker
from evalkit.waveforms.diff.check import diff_samples
from evalkit.waveforms.replay_result import Replay
from evalkit.waveforms.runs import (
    Location,
    Source,
    order_notes,
    require_as_recorded,
    require_new,
    resolve,
)
from evalkit.waveforms.speechless import speechless_in
from evalkit.workflows.collect.job import CollectOptions, wait_for_health
from evalkit.workflows.collect.merge import media_of
from evalkit.workflows.collect.plan import endpoint_name
from evalkit.workflows.collect.progress import progress
from evalkit.workflows.collect.sendable import require_sendable

__all__ = ["Replay", "replay"]

AGAIN = "-again"
"""Ends the id of a sample that was sent once more at the end of its own run."""


@takes(*COLLECTING, PROGRESS, CALLING["rate"])
def replay(
    run: Source,
    sample_id: str,
    endpoint: str | Speak,
    *,
    out: Location | None = None,
    rate: int = Calling.rate,
    **collecting: Unpack[ReplayKeywords],
) -> Replay:
    """Send a run's requests up to this sample to a freshly started server, and compare the hashes.

    The result is true only if the sample came back the same, and is speech.
    """
    recorded = resolve(run)
    if not isinstance(recorded, RunFolder):
        raise InputError("A replay needs the run folder first, and then the endpoint.")
    require_as_recorded(collecting)
    samples = _up_to(recorded, sample_id)
    options = CollectOptions(as_talker(endpoint, rate), **Collecting.options().pick(collecting))
    again = replay_samples(recorded, samples, options, out)
    replayed = again.samples()
    ours, theirs = samples[-1], replayed[-1]
    if theirs.error:
        raise EndpointError(f"The replay of {sample_id} into {again.path} failed: {theirs.error}")
    parted = [a.id for a, b in zip(samples, replayed, strict=True) if a.audio_sha256 != b.audio_sha256]
    matched = sample_id not in parted
    notes = [*order_notes(recorded, samples), *order_notes(again, replayed)]
    if parted[:1] == [samples[0].id]:
        notes.append(
            "Even the first request came back otherwise. Either the server was not fresh, now or for the "
            "run, or it does not repeat its audio: `evalkit determinism --endpoint URL` tells more."
        )
    return Replay(
        sample=sample_id,
        matched=matched,
        recorded_sha256=ours.audio_sha256,
        replayed_sha256=theirs.audio_sha256,
        requests=len(samples),
        first_mismatch=parted[0] if parted else None,
        diff=diff_samples(recorded, ours, again, theirs) if ours.audio and theirs.audio else None,
        run=again.path,
        notes=() if matched else tuple(notes),
        speechless=speechless_in(again, [theirs]).get(sample_id),
        new_errors=sum(bool(b.error and not a.error) for a, b in zip(samples, replayed, strict=True)),
    )


def replay_samples(
    recorded: RunFolder, samples: Sequence[Sample], options: CollectOptions, out: Location | None
) -> RunFolder:
    """A new run folder with the replies to these samples' requests. Of `options`, it uses the endpoint."""
    if any(sample.request is None for sample in samples):
        raise InputError(f"{recorded.path} holds imported audio, so there are no requests to send again.")
    if str(recorded.meta.endpoint).startswith("python:") != (options.function is not None):
        raise InputError(
            f"{recorded.path} came from {recorded.meta.endpoint}. Replay it on that kind of endpoint."
        )
    if options.function is not None:
        asked = {sample.case for sample in samples}
        require_sendable((case for case in recorded.meta.cases if case.id in asked), options.abilities, {})
    for sample in samples:
        with_secrets(sample.request or {}, options.extra_body)  # A missing secret is refused first.
    files = dict.fromkeys(media_of(samples))
    for file in files:
        recorded.media.read(file)  # A changed file is refused while the server is still fresh.
    wait_for_health(options.endpoint, options.wait_s)
    folder = new_run_path("replay") if out is None else Path(out)
    require_new(folder)
    now = RunMeta()
    meta = replace(
        recorded.meta,
        created_at=now.created_at,
        versions=now.versions,
        endpoint=endpoint_name(options.endpoint),
        server_version=None,
        settings={**recorded.meta.settings, "concurrency": 1, "bursts": False},
        panels={},
    )
    run = RunFolder.create(folder, meta)
    run.media.copy_from(recorded.media, files)
    resend(samples, run, options)
    return run


def repeated(samples: Sequence[Sample]) -> list[Sample]:
    """These samples, to be sent once more at the end of their own run."""
    return [replace(sample, id=f"{sample.id}{AGAIN}", order=NEXT_ORDER) for sample in samples]


def resend(samples: Sequence[Sample], run: RunFolder, options: CollectOptions) -> None:
    """Send each sample's recorded request, and add the reply to `run` under that sample's id."""
    meta, total = run.meta, len(run.samples()) + len(samples)
    options = replace(
        options,
        protocol=meta.settings.get("protocol", CollectOptions.protocol),
        timeout_s=meta.settings.get("timeout_s", options.timeout_s),
        as_deployed=meta.settings.get("as_deployed", False),
    )
    with (
        _sending(options) as send,
        run.sole_collector(),
        progress(run, Suite(meta.suite or "", meta.cases), options, total) as advance,
    ):
        for sample in samples:
            reply = send(attached(with_secrets(sample.request or {}, options.extra_body), run.media))
            received = {name: value for name, value in vars(reply).items() if name != "wav"}
            if not options.abilities.has_thinker:
                del received["text"]
            run.add_sample(replace(sample, audio=None, audio_sha256=None, burst=None, **received), reply.wav)
            advance()


@contextmanager
def _sending(options: CollectOptions) -> Iterator[Callable[[Mapping[str, Any]], Reply]]:
    if (function := options.function) is not None:
        with closing(FunctionTalker(function, options.timeout_s)) as talker:
            yield talker.send
    else:
        address = parse_address(str(options.endpoint))
        with closing(Transport(address, timeout_s=options.timeout_s, retries=0)) as transport:
            yield partial(transport.send, PROTOCOLS[options.protocol])


def _up_to(run: RunFolder, sample_id: str) -> list[Sample]:
    samples = run.samples()
    ids = [sample.id for sample in samples]
    if sample_id not in ids:
        near = ", ".join(get_close_matches(sample_id, ids, cutoff=0))
        raise InputError(f"{run.path} has no sample {sample_id!r}. The nearest ids are: {near}.")
    position = ids.index(sample_id)
    if error := samples[position].error:
        raise InputError(f"{sample_id} is an error ({error}), so it has no hash. Choose another sample.")
    return samples[: position + 1]
