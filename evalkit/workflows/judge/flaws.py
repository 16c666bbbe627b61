"""Flaws and measures from the readings that a run folder holds. No model is loaded, and no audio read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.listeners.roles import ROLES
from evalkit.readings import SignalReading, VoiceReading
from evalkit.records import JudgedRun, Result
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.flaws.evidence import Evidence, RunEvidence
from evalkit.verdicts.flaws.find import find_flaws, run_profile
from evalkit.verdicts.flaws.usual import Profile
from evalkit.workflows.judge.optional import RECORDS, SIGNAL

VOICE = "voice"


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
    columns: dict[str, dict[str, Any]] = {}
    for name in records.keys() & ROLES.keys():  # A later release's roles are left out.
        if (role := ROLES[name]).columns:
            for sample, (reading, _) in _readings(run, records[name], role.reading, only).items():
                own = {column: getattr(reading, column) for column in role.columns if reading}
                columns[sample] = columns.get(sample, {}) | own
    found = find_flaws(_evidence(run, records, results, only), relative=whole, profile=profile)
    return tuple(
        Result(
            result.sample,
            replace(
                result.judgement,
                flaws=own.flaws,
                unchecked=own.unchecked,
                lacking=own.lacking,
                measures=own.measures | columns.get(result.sample.id, {}),
            ),
        )
        for result, own in zip(results, found, strict=True)
    )


def profile_of(run: RunFolder, judged: JudgedRun) -> Profile:
    """The run's usual voices and loudness, to compare another run's with."""
    return run_profile(_evidence(run, run.panels()[judged.panel.key].get(RECORDS, {}), judged.results, None))


def _evidence(
    run: RunFolder, records: Mapping[str, Any], results: Sequence[Result], only: Collection[str] | None
) -> RunEvidence:
    voice = records.get(VOICE, {})
    signals = _readings(run, records.get(SIGNAL, {}), SignalReading, only)
    voices = _readings(run, voice, VoiceReading, only)
    clips = [
        Evidence(
            result.sample,
            result.judgement.verdict,
            signals.get(result.sample.id, (None,))[0],
            *voices.get(result.sample.id, (None, None)),
        )
        for result in results
    ]
    imported = run.meta.endpoint is None
    return RunEvidence(clips, imported, voice.get("model"), voice.get("revision"), voice.get("error"))


def _readings(
    run: RunFolder, record: Mapping[str, Any], kind: Any, only: Collection[str] | None
) -> dict[str, tuple[Any, Any]]:
    """By sample: its reading and its reference's, either of which may be None."""
    if "key" not in record:
        return {}
    parse = _adapter(tuple[kind | None, kind | None]).validate_python
    try:
        rows = run.iter_readings(record["key"], only)
        return {row["sample"]: parse((row["reading"], row.get("reference"))) for row in rows}
    except (ValidationError, KeyError) as error:
        raise InputError(f"{run.path} holds a damaged reading. Judge it again with --no-cache.") from error


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
