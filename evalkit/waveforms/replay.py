"""The plan of a replay: send a run's recorded requests again, one at a time and each just once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Unpack

from evalkit.endpoints.function import Speak
from evalkit.endpoints.server import with_secrets
from evalkit.errors import EndpointError, InputError, UndecidedError
from evalkit.keywords import ReplayKeywords
from evalkit.options import CALLING, COLLECTING, PROGRESS, Calling, Collecting
from evalkit.records import Sample
from evalkit.spelling import takes
from evalkit.store.run_folder import RunFolder, RunMeta, new_run_path
from evalkit.waveforms.determinism.function import as_talker
from evalkit.waveforms.diff.check import diff_samples
from evalkit.waveforms.replay_result import Replay
from evalkit.waveforms.resuming import RESUMED_AND_DIFFERENT, require_resumable, resume_notes
from evalkit.waveforms.runs import Location, Source, order_notes, require_as_recorded, resolve
from evalkit.waveforms.speechless import speechless_in
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.merge import media_of
from evalkit.workflows.collect.request import Request
from evalkit.workflows.collect.sampler import Batch, Plan, collecting_into, run_plan
from evalkit.workflows.collect.sendable import require_sendable
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.planned import resume_points

__all__ = ["Replay", "replay"]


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
    plan, folder = f"replay of {sample_id}", None if out is None else Path(out)
    require_resumable(plan, folder)
    return _compare(recorded, samples, run_plan(plan, _replay_plan(recorded, samples, options, folder)))


def _replay_plan(
    recorded: RunFolder, samples: Sequence[Sample], options: CollectOptions, out: Path | None
) -> Plan[RunFolder]:
    with replay_batch(recorded, samples, options, out) as batch:
        yield batch
    return batch.run


@contextmanager
def replay_batch(
    recorded: RunFolder, samples: Sequence[Sample], options: CollectOptions, out: Path | None
) -> Iterator[Batch]:
    """Connect to the talker, create or reopen the new run, and give the batch of the samples' requests."""
    _require_replayable(recorded, samples, options)
    meta = recorded.meta
    options = replace(
        options,
        model=meta.model,
        retries=0,
        protocol=meta.settings.get("protocol", CollectOptions.protocol),
        timeout=meta.settings.get("timeout_s", options.timeout),
        as_deployed=meta.settings.get("as_deployed", False),
    )
    with Sender(options, replays=True) as sender:
        now = RunMeta()
        meta = replace(
            meta,
            format_version=now.format_version,
            created_at=now.created_at,
            versions=now.versions,
            endpoint=sender.endpoint,
            model_root=sender.identity.checkpoint,
            server_version=sender.identity.version,
            settings={**meta.settings, "concurrency": 1, "bursts": False},
            panels={},
            current_panel=None,
            judged_at=None,
        )
        run = RunFolder.create(out or new_run_path("replay"), meta)
        with collecting_into(run, sender, run.path):
            run.media.copy_from(recorded.media, dict.fromkeys(media_of(samples)))
            yield Batch(sender, run, recorded_requests(recorded, samples))


def recorded_requests(run: RunFolder, samples: Sequence[Sample]) -> list[Request]:
    """List the requests that gave these samples, exactly as they were sent."""
    cases = run.cases()
    return [
        Request(
            one.id, cases[one.case or ""], one.repeat, one.seed, one.order, extra=one.extra, body=one.request
        )
        for one in samples
    ]


def _require_replayable(recorded: RunFolder, samples: Sequence[Sample], options: CollectOptions) -> None:
    """Refuse whatever would stop the replay midway, before a request is spent on the fresh server."""
    meta, abilities = recorded.meta, options.abilities
    if any(sample.request is None for sample in samples):
        raise InputError(f"{recorded.path} holds imported audio, so there are no requests to send again.")
    if str(meta.endpoint).startswith("python:") == abilities.is_server:
        raise InputError(f"{recorded.path} came from {meta.endpoint}. Replay it on that kind of endpoint.")
    if not abilities.is_server:
        asked = {sample.case for sample in samples}
        require_sendable((case for case in meta.cases if case.id in asked), abilities, {})
    for sample in samples:
        with_secrets(sample.request or {}, options.extra_body)
    for file in set(media_of(samples)):
        recorded.media.read(file)


def _compare(recorded: RunFolder, samples: Sequence[Sample], again: RunFolder) -> Replay:
    """Compare the last of the recorded samples with its replay."""
    replayed = again.samples()
    pairs = list(zip(samples, replayed, strict=True))
    before, now = pairs[-1]
    if now.error:
        raise EndpointError(f"The replay of {now.id} into {again.path} failed: {now.error}")
    mismatches = [a.id for a, b in pairs if a.audio_sha256 != b.audio_sha256]
    matched, speechless = now.id not in mismatches, speechless_in(again, [now]).get(now.id)
    if resume_points(again) and not (matched or speechless):
        raise UndecidedError(
            f"The hash of {now.id} did not match in {again.path}, but ", *RESUMED_AND_DIFFERENT, "."
        )
    notes = [*order_notes(recorded, samples), *order_notes(again, replayed)]
    if samples[0].id in mismatches:
        notes.append(
            "Even the first request gave other audio. Either the server was not fresh, now or for the "
            "run, or it does not repeat its audio: `evalkit determinism --endpoint URL` tells more."
        )
    return Replay(
        sample=now.id,
        matched=matched,
        recorded_sha256=before.audio_sha256,
        replayed_sha256=now.audio_sha256,
        requests=len(samples),
        first_mismatch=mismatches[0] if mismatches else None,
        diff=diff_samples(recorded, before, again, now) if before.audio and now.audio else None,
        run=again.path,
        notes=tuple(resume_notes([again]) if matched else notes),
        speechless=speechless,
        new_errors=sum(bool(b.error or len(b.attempts) > 1) for a, b in pairs if not a.error),
    )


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
