"""Open the sources of parity, determinism and replay, and pair two runs' samples by position."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit.endpoints.function import Speak
from evalkit.endpoints.loading import names_function
from evalkit.errors import EndpointError, InputError, Mention, UndecidedError, listed
from evalkit.options import COLLECTING
from evalkit.records import Sample
from evalkit.store.meta import changed_media
from evalkit.store.run_folder import RunFolder
from evalkit.waveforms.diff.difference import AudioDiff, Kind
from evalkit.waveforms.resuming import resume_notes
from evalkit.wording import count_of

Location = str | os.PathLike[str]
Source = Location | Speak
"""A run folder, a URL, or a function: itself, or as `python:MODULE:FUNCTION`."""

NOISE_MARGIN = 3.0
"""A difference counts as noise up to this many times the worst that repeating a request gave."""
_URL = re.compile(r".*://.*|[^/\\]+:\d+(/.*)?")


def is_endpoint(source: Source) -> bool:
    """Tell an endpoint from a folder. A URL needs a scheme or a port, so a mistyped folder is not one."""
    if not isinstance(source, str):
        return callable(source)
    return names_function(source) or bool(_URL.fullmatch(source))


def resolve(source: Source) -> RunFolder | str | Speak:
    """Open the run that `source` names, or else return the endpoint that it is."""
    if isinstance(source, RunFolder) or callable(source):
        return source
    if isinstance(source, str) and is_endpoint(source):
        return source
    if not isinstance(source, str | os.PathLike) or not RunFolder.exists(Path(source)):
        shown = source if isinstance(source, os.PathLike) or "@" not in str(source) else "A source"
        raise InputError(
            f"{shown} is not a run folder, a URL such as http://localhost:8091, or python:MODULE:FUNCTION."
        )
    return RunFolder.open(Path(source))


def require_as_recorded(collecting: Mapping[str, Any], suite: object = None) -> None:
    """Refuse the options that would do nothing, since a run's own requests are used."""
    fixed = COLLECTING.without("wait", "extra_body")
    if changed := [one.mention for one in fixed if collecting.get(one.name, one.default) != one.default]:
        raise InputError("A run's requests are used as recorded. Drop ", *listed(changed), ".")
    if suite is not None:
        raise InputError("A run's requests are used as recorded. Drop the suite.")


def answered(run: RunFolder) -> list[Sample]:
    """Return the run's samples. Raises an error if there are none, or if every request failed."""
    samples = run.samples()
    if not samples:
        raise UndecidedError(f"{run.path} holds no samples, so there is nothing to compare.")
    if all(sample.error for sample in samples):
        raise EndpointError(f"Every request in {run.path} failed. The first: {samples[0].error}")
    return samples


def by_position(run_a: RunFolder, run_b: RunFolder) -> list[tuple[Sample, Sample]]:
    """Pair the samples that were sent first, second and so on, as far as both runs go."""
    pairs = list(zip(answered(run_a), answered(run_b), strict=False))
    for position, (a, b) in enumerate(pairs):
        if (a.case, a.seed) != (b.case, b.seed):
            raise InputError(
                f"At position {position}, {run_a.path} asked {a.case} with seed {a.seed}, and "
                f"{run_b.path} asked {b.case} with seed {b.seed}. Collect both from one suite with "
                "one ",
                Mention("seed"),
                ".",
            )
    before, after = run_a.cases(), run_b.cases()
    for name in dict.fromkeys(a.case or "" for a, _ in pairs):
        if name in before and name in after and before[name].media != after[name].media:
            changed = "".join(f" {file} has changed." for file in changed_media(run_a.meta, run_b.meta)[:1])
            raise InputError(
                f"{run_a.path} and {run_b.path} sent other files for the case {name}.{changed} "
                "Collect both from the same files."
            )
    return pairs


def differing_fields(pairs: Sequence[tuple[Sample, Sample]]) -> set[str]:
    """Name the fields in which the two sides' requests differ."""
    bodies = [(a.request or {}, b.request or {}) for a, b in pairs]
    return {name for a, b in bodies for name in {*a, *b} if a.get(name) != b.get(name)}


def order_notes(run: RunFolder, samples: Sequence[Sample]) -> list[str]:
    """Say why the server may not have received these requests just once each, in their recorded order."""
    notes = resume_notes([run])
    if run.meta.settings.get("concurrency", 1) > 1:
        notes.append(f"{run.path} was sent concurrently, so the server's own order is not known.")
    if unsure := [sample for sample in samples if sample.error or len(sample.attempts) > 1]:
        notes.append(
            f"{count_of(len(unsure), 'request')} of {run.path} failed or took several attempts, from "
            f"{unsure[0].id} on. That can change all later audio."
        )
    return notes


def is_same_take(diff: AudioDiff) -> bool:
    """Tell whether two clips are one rendition, however damaged.

    Two renditions can begin alike and then diverge, when a token is drawn differently. They then end at
    different lengths, with no slip at a seam to explain that.
    """
    if diff.kind is Kind.DISTORTED and diff.tail_surplus:
        return any(slip.seam is not None for slip in diff.slips)
    return diff.kind not in (Kind.DIFFERENT_TAKES, Kind.INCOMPARABLE)
