"""Flaws and measures from the readings that a run folder holds. No model is loaded, and no audio read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.listeners.roles import ROLES
from evalkit.readings import SignalReading, require_finite
from evalkit.records import JudgedRun, Result, Verdict
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.flaws.evidence import Evidence, RunEvidence
from evalkit.verdicts.flaws.find import Findings, find_flaws, run_profile
from evalkit.verdicts.flaws.usual import Profile
from evalkit.workflows.judge.failures import Failure, attempt, attempt_each
from evalkit.workflows.judge.optional import RECORDS, SIGNAL

VOICE = "voice"
CHECKING = "Checking for flaws"
Stored = dict[str, dict[str, tuple[Any, Any]]]
"""By role and then by sample: its reading and its reference clip's, either of which may be None."""


def with_flaws(
    run: RunFolder,
    panel: Mapping[str, Any],
    results: Sequence[Result],
    *,
    whole: bool,
    profile: Profile | None = None,
) -> tuple[Result, ...]:
    """The results with their flaws and measures. Only the `whole` run has those that are relative to it.

    With a `profile`, they are relative to that instead.
    """
    records = panel.get(RECORDS, {})
    only = None if whole else [result.sample.id for result in results]
    stored, failures = _stored(run, records, only)
    evidence = _evidence(run, records, results, stored)
    usable = [clip for clip in evidence.clips if clip.sample.id not in failures]
    if profile is None and whole:
        profile = run_profile(replace(evidence, clips=usable))

    def find(clips: Sequence[Evidence]) -> list[Findings]:
        return find_flaws(replace(evidence, clips=clips), relative=False, profile=profile)

    found = zip((clip.sample.id for clip in usable), attempt_each(CHECKING, find, usable), strict=True)
    outcomes = failures | dict(found)
    return tuple(_with_findings(result, outcomes[result.sample.id], stored) for result in results)


def _with_findings(result: Result, found: Findings | Failure, stored: Stored) -> Result:
    sample, judgement = result.sample, result.judgement
    if isinstance(found, Failure):
        is_error = judgement.verdict is Verdict.ERROR
        return result if is_error else Result(sample, found.judgement(sample, judgement.thinker_fault))
    measures = dict(found.measures)
    for name in stored.keys() & ROLES.keys():
        reading, _ = stored[name].get(sample.id, (None, None))
        measures |= {column: getattr(reading, column) for column in ROLES[name].columns if reading}
    return Result(
        sample,
        replace(
            judgement, flaws=found.flaws, unchecked=found.unchecked, lacking=found.lacking, measures=measures
        ),
    )


def profile_of(run: RunFolder, judged: JudgedRun) -> Profile:
    """The run's usual voices and loudness, to compare another run's with."""
    records = run.panels()[judged.panel.key].get(RECORDS, {})
    stored, _ = _stored(run, records, None)
    return run_profile(_evidence(run, records, judged.results, stored))


def _evidence(
    run: RunFolder, records: Mapping[str, Any], results: Sequence[Result], stored: Stored
) -> RunEvidence:
    voice = records.get(VOICE, {})
    clips = [
        Evidence(
            result.sample,
            result.judgement.verdict,
            stored[SIGNAL].get(result.sample.id, (None,))[0],
            *stored[VOICE].get(result.sample.id, (None, None)),
        )
        for result in results
    ]
    imported = run.meta.endpoint is None
    return RunEvidence(clips, imported, voice.get("model"), voice.get("revision"), voice.get("error"))


def _stored(
    run: RunFolder, records: Mapping[str, Any], only: Collection[str] | None
) -> tuple[Stored, dict[str, Failure]]:
    """Read the readings that have no vote, and by sample, why any of them failed or cannot be used."""
    kinds = {SIGNAL: SignalReading} | {name: role.reading for name, role in ROLES.items() if role.optional}
    stored: Stored = {name: {} for name in kinds}
    failures: dict[str, Failure] = {}
    for name, kind in kinds.items():
        record = records.get(name, {})
        rows = run.iter_readings(record["key"], only) if "key" in record else ()
        for sample, row in {row["sample"]: row for row in rows}.items():
            readings = _parse(run, kind, row)
            failure = (
                Failure(row["error"]) if "error" in row else attempt(CHECKING, require_finite, readings, name)
            )
            if failure is None:
                stored[name][sample] = readings
            elif not record.get("off"):
                failures[sample] = failure
    return stored, failures


def _parse(run: RunFolder, kind: Any, row: Mapping[str, Any]) -> Any:
    try:
        return _adapter(tuple[kind | None, kind | None]).validate_python(
            (row["reading"], row.get("reference"))
        )
    except (ValidationError, KeyError) as error:
        raise InputError(f"{run.path} holds a damaged reading. Judge it again with --no-cache.") from error


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
