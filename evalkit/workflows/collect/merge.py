"""The shards of a run, put together as the run that they were cut from."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalkit.endpoints.attachments import attached_files
from evalkit.errors import InputError, Mention
from evalkit.interrupts import interruptible
from evalkit.records import Sample
from evalkit.store.meta import SERVER_FIELDS, differences
from evalkit.store.run_folder import RunFolder, RunMeta, as_stored, new_run_path
from evalkit.workflows.planned import parse_shard, planned_samples

READINGS_AT_ONCE = 256


@interruptible()
def merge_shards(paths: Sequence[Path], out: Path | None = None) -> RunFolder:
    """Copy every shard's samples, audio, media and judging into `out`. A second merge resumes the first."""
    shards = _open_shards(paths)
    first = shards[0].meta
    meta = replace(
        first,
        shard=None,
        panels={},
        current_panel=None,
        created_at=min(shard.meta.created_at for shard in shards),
        inputs=tuple(dict.fromkeys(path for shard in shards for path in shard.meta.inputs)),
        **_server_of(shards),
    )
    merged = RunFolder.create(out or new_run_path(first.suite or "run"), meta)
    with merged.sole_collector():
        stored = {sample.id: sample for sample in map(as_stored, merged.samples())}
        for shard in shards:
            merged.media.copy_from(shard.media, media_of(shard.samples()))
            for sample in map(as_stored, shard.samples()):
                earlier = stored.get(sample.id)
                if earlier is None or (earlier.error and _was_resent(earlier, sample)):
                    merged.add_sample(sample, _audio(shard, sample), replaces_error=earlier is not None)
                elif replace(earlier, audio=sample.audio) != sample:
                    raise InputError(
                        f"{merged.path} holds another sample {sample.id!r}. Choose a new folder."
                    )
        _copy_judging(shards, merged)
    return merged


def _open_shards(paths: Sequence[Path]) -> list[RunFolder]:
    """Open the shards in order, and check that they are complete and make up one whole run."""
    runs = [RunFolder.open(path) for path in paths]
    if not runs:
        raise InputError("Name the shards' run folders.")
    by_number: dict[int, RunFolder] = {}
    counts = set()
    for run in runs:
        meta = run.meta
        if meta.shard is None:
            raise InputError(
                f"{run.path} is a whole run, not a shard. Only runs made with ",
                Mention("shard"),
                " are merged.",
            )
        if changes := differences(_shared_part(meta), _shared_part(runs[0].meta)):
            raise InputError(f"{run.path} is not of the same run as {runs[0].path}: {'; '.join(changes)}.")
        number, count = parse_shard(meta.shard)
        counts.add(count)
        if len(counts) > 1:
            raise InputError(f"{run.path} is shard {meta.shard}, but {runs[0].path} is {runs[0].meta.shard}.")
        if number in by_number:
            raise InputError(
                f"{run.path} and {by_number[number].path} are both shard {meta.shard}. Drop one."
            )
        _require_complete(run)
        by_number[number] = run
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in by_number]:
        raise InputError(f"Missing shard {', '.join(missing)}. Collect it, and name every shard.")
    return [by_number[number] for number in sorted(by_number)]


def _shared_part(meta: RunMeta) -> RunMeta:
    """Drop what may differ between shards, since each job of a CI matrix has its own server."""
    return replace(meta, shard=None, endpoint=None, model_root=None, server_version=None)


def _server_of(shards: Sequence[RunFolder]) -> dict[str, Any]:
    """Find the checkpoint and the version, on which all the shards that recorded them must agree."""
    metas, agreed = {shard.path: shard.meta for shard in shards}, {}
    for name, word in SERVER_FIELDS.items():
        paths = {value: path for path, meta in metas.items() if (value := getattr(meta, name))}
        if len(paths) > 1:
            listed = " and ".join(f"{value!r} in {path}" for value, path in paths.items())
            raise InputError(f"The server's {word} is {listed}. Collect every shard from one {word}.")
        agreed[name] = next(iter(paths), None)
    return agreed


def _require_complete(shard: RunFolder) -> None:
    planned, stored = sum(planned_samples(shard.meta).values()), len(shard.samples())
    if stored < planned:
        raise InputError(f"{shard.path} has {stored} of its {planned} samples. Resume it with `evalkit run`.")


def _was_resent(error: Sample, sample: Sample) -> bool:
    count = len(error.attempts)
    return len(sample.attempts) > count and sample.attempts[:count] == error.attempts


def media_of(samples: Sequence[Sample]) -> list[str]:
    """List the stored files that these samples were sent, or are compared with."""
    return [file for one in samples for file in (*attached_files(one.request), one.ref_audio) if file]


def _audio(shard: RunFolder, sample: Sample) -> bytes | None:
    if sample.audio is None:
        return None
    path = shard.audio_path(sample)
    wav = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(wav).hexdigest() != sample.audio_sha256:
        raise InputError(
            f"{path} is missing or has changed. Copy the shard's folder again, whole, or collect that sample "
            "again with `evalkit run --resend-errors`."
        )
    return wav


def _fingerprint(row: dict[str, Any]) -> bytes:
    return hashlib.sha256(json.dumps(row).encode()).digest()


def _copy_judging(shards: list[RunFolder], merged: RunFolder) -> None:
    """Copy the readings, the verdicts and the judges' records that the merged run does not have yet."""
    stored = {_fingerprint(row) for row in chain(merged.iter_readings(), merged.iter_verdicts())}
    for shard in shards:
        readings = (row for row in shard.iter_readings() if _fingerprint(row) not in stored)
        while batch := list(islice(readings, READINGS_AT_ONCE)):
            merged.add_readings(batch)
        merged.add_verdicts([row for row in shard.iter_verdicts() if _fingerprint(row) not in stored])
    each = [shard.judges() for shard in shards]
    records = {key: record for known in each for key, record in known.items()}
    # The last one recorded stays current: a panel that has judged every shard, if possible the first's own.
    current = shards[0].meta.current_panel
    for key in sorted(records, key=lambda key: (all(key in known for known in each), key == current)):
        merged.record_judge(records[key], current=True)
