"""Find flaws and measures in a run's readings. No model is loaded, and no audio is read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.judges import SECOND_OPINION, ListenerRecords
from evalkit.listeners.roles import ROLES
from evalkit.readings import SignalReading, require_finite
from evalkit.records import JudgedRun, Result, Verdict
from evalkit.store.run_folder import RunFolder
from evalkit.upgrade.flaws import upgrade_evidence
from evalkit.verdicts.flaws.evidence import Evidence, RunEvidence
from evalkit.verdicts.flaws.find import Findings, find_flaws, run_profile
from evalkit.verdicts.flaws.usual import Profile
from evalkit.workflows.judge.failures import Failure, attempt, attempt_each
from evalkit.workflows.judge.optional_listening import SIGNAL
from evalkit.workflows.judge.run_readings import RunReadings, damaged_reading

VOICE = "voice"
CHECKING = "Checking for flaws"
Stored = dict[str, dict[str, tuple[Any, Any]]]
"""Maps a role and a sample's id to the readings of the clip and of its reference clip. Either may be None."""


def with_flaws(
    readings: RunReadings,
    records: ListenerRecords,
    results: Sequence[Result],
    *,
    whole: bool,
    profile: Profile | None = None,
) -> tuple[Result, ...]:
    """Add flaws and measures to the results, from the readings of the optional listeners in `records`.

    Flaws that are relative to a run's usual voice and loudness need the `whole` run, or a given `profile`.
    """
    only = None if whole else [result.sample.id for result in results]
    stored, failures = _parse_readings(readings, records, only)
    evidence = _evidence(readings.run, records, results, stored)
    usable = [clip for clip in evidence.clips if clip.sample.id not in failures]
    if profile is None and whole:
        profile = run_profile(replace(evidence, clips=usable))

    def find(clips: Sequence[Evidence]) -> list[Findings]:
        return find_flaws(replace(evidence, clips=clips), relative=False, profile=profile)

    checked = zip((clip.sample.id for clip in usable), attempt_each(CHECKING, find, usable), strict=True)
    outcomes = failures | dict(checked)
    return tuple(_with_findings(result, outcomes[result.sample.id], stored) for result in results)


def _with_findings(result: Result, findings: Findings | Failure, stored: Stored) -> Result:
    sample, judgement = result.sample, result.judgement
    if isinstance(findings, Failure):
        is_error = judgement.verdict is Verdict.ERROR
        return result if is_error else Result(sample, findings.judgement(sample, judgement.thinker_fault))
    measures = dict(findings.measures)
    for name in stored.keys() & ROLES.keys():
        reading, _ = stored[name].get(sample.id, (None, None))
        measures |= {column: getattr(reading, column) for column in ROLES[name].columns if reading}
    return Result(
        sample,
        replace(
            judgement,
            flaws=findings.flaws,
            unchecked=findings.unchecked,
            lacking=findings.lacking,
            measures=measures,
        ),
    )


def profile_of(run: RunFolder, judged: JudgedRun) -> Profile | None:
    """Return a judged run's usual voices and loudness, or None if it was not decided from its folder."""
    if judged.record is None:
        return None
    readings = RunReadings(run, unsaved=judged.unsaved_readings)
    return usual_profile(readings, judged.record.optional_listeners, judged.results)


def usual_profile(readings: RunReadings, records: ListenerRecords, results: Sequence[Result]) -> Profile:
    """Return the usual voices and loudness of these results, to compare another run's with."""
    stored, _ = _parse_readings(readings, records, None)
    return run_profile(_evidence(readings.run, records, results, stored))


def _evidence(
    run: RunFolder, records: ListenerRecords, results: Sequence[Result], stored: Stored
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
    clips = list(map(upgrade_evidence, clips))
    imported = run.meta.endpoint is None
    return RunEvidence(clips, imported, voice.get("model"), voice.get("revision"), voice.get("error"))


def _parse_readings(
    readings: RunReadings, records: ListenerRecords, only: Collection[str] | None
) -> tuple[Stored, dict[str, Failure]]:
    """Return the optional listeners' readings, and for each sample with a failed one, the cause."""
    kinds = {SIGNAL: SignalReading} | {name: role.reading for name, role in ROLES.items() if role.optional}
    del kinds[SECOND_OPINION]  # Deciding reads it, and its failure is no error of the clip.
    stored: Stored = {name: {} for name in kinds}
    failures: dict[str, Failure] = {}
    for name, kind in kinds.items():
        record = records.get(name, {})
        rows = readings.rows(record["key"], only) if "key" in record else ()
        for sample, row in {row["sample"]: row for row in rows}.items():
            parsed = _parse(readings.run, kind, row)
            failure = (
                Failure(row["error"]) if "error" in row else attempt(CHECKING, require_finite, parsed, name)
            )
            if failure is None:
                stored[name][sample] = parsed
            elif not record.get("off"):
                failures[sample] = failure
    return stored, failures


def _parse(run: RunFolder, kind: Any, row: Mapping[str, Any]) -> Any:
    try:
        return _adapter(tuple[kind | None, kind | None]).validate_python(
            (row["reading"], row.get("reference"))
        )
    except (ValidationError, KeyError) as error:
        raise damaged_reading(run.path) from error


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
