"""Make a night's row for the history from its run folder and verdicts, and sum the counts in such rows."""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, Literal

from evalkit.errors import EvalkitError
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import BUILD, CaseCount, History, Night, Tags, now
from evalkit.nightly.regression import pool
from evalkit.records import Case, JudgedRun, PanelInfo, Result, Verdict
from evalkit.stats.difference import Count
from evalkit.stats.gates.completeness import Completeness, check_completeness
from evalkit.stats.trials import is_flawed, select_trials
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.wording import some_of
from evalkit.workflows.collect.collected_run import FRESH_HOURS
from evalkit.workflows.judge.flaw_finding import profile_of
from evalkit.workflows.planned import planned_samples

CANARY_FOLDER = "canary"
BUILD_TAG = "nightly.build"
"""A run folder holds its build as this tag, so that neither resuming nor merging can mix two builds."""
LONGEST_PAUSE = timedelta(hours=FRESH_HOURS)
"""Audio that is this much older than the rest of its run is another night's."""
Counted = Literal["wrong", "garbled", "flawed", "thinker_faults", "false_alarms"]


def blank_night(tags: Tags, build: str | None = None) -> Night:
    """Make the row of a night of which nothing has been collected."""
    moment = now()
    return Night(_name(moment, uuid.uuid4().hex), moment, dict(tags), setup={BUILD: build} if build else {})


def sending_times(run: RunFolder) -> list[datetime]:
    """Return the time at which each request was sent, oldest first."""
    return sorted(
        datetime.fromisoformat(one.started_at) for sample in run.samples() for one in sample.attempts
    )


def mixed_nights(run: RunFolder) -> list[str]:
    """Return a problem if the run was resumed on another night, or has a shard from another night."""
    return [
        f"Part of the audio dates from {date_phrase(before)}, and part from {date_phrase(after)}, so it is "
        "not one night. Collect again into new folders."
        for before, after in pairwise(sending_times(run))
        if after - before > LONGEST_PAUSE
    ][:1]


def why_judging_failed(error: Exception) -> str:
    return str(error) if isinstance(error, EvalkitError) else f"Judging crashed with {error!r}."


def date_phrase(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def collected_night(run: RunFolder, tags: Tags, history: History) -> Night:
    """Make a run's row. Its id comes from the run's content, so a copy or a second merge has the same."""
    meta = run.meta
    sent = (attempt.started_at for sample in run.samples() for attempt in sample.attempts)
    moment = min(sent, default=meta.created_at)
    return Night(
        id=night_id(meta, moment),
        collected_at=moment,
        tags=dict(tags),
        seed=meta.seed,
        run=history.stored_path(run.path),
        setup=_collection_setup(meta),
        canary=_canary(run),
    )


def night_id(meta: RunMeta, moment: str) -> str:
    """Return the id of the night whose first request was sent at this moment."""
    return _name(moment, _digest([moment, meta.seed, meta.suite, meta.endpoint]))


def judged_night(night: Night, run: RunFolder, judged: JudgedRun, config: NightlyConfig) -> Night:
    meta, trials = run.meta, select_trials(judged.results)
    by_case: dict[str | None, list[Result]] = defaultdict(list)
    for result in trials.results:
        by_case[result.sample.case].append(result)
    whole = check_completeness(judged.results, planned_samples(meta), config.max_errors)
    return replace(
        night,
        setup={**night.setup, **_panel_setup(judged.panel)},
        judged_by=judged.panel.judged_by,
        default_rate=judged.panel.default_rate,
        cases={case.id: _count(case, by_case[case.id]) for case in meta.cases if by_case[case.id]},
        errors=whole.errors + whole.missing,
        problems=tuple(shortfalls(whole, len(trials.results), config.fewest_trials, trials.identical_cases)),
        ci_rule=judged.panel.ci_rule,
        profile=profile_of(run, judged),
    )


def counts_of(nights: Iterable[Night], what: Counted, like: Night) -> dict[str, Count]:
    """Sum the counts of `nights` by case, for the cases that are unchanged in `like` and have a count."""
    return pool(
        {
            name: (count, case.checked if what == "flawed" else case.trials)
            for name, case in night.cases.items()
            if name in like.cases and like.cases[name].digest == case.digest
            if (count := getattr(case, what)) is not None
            if not (what == "thinker_faults" and like.cases[name].open_ended)
        }
        for night in nights
    )


def independent(nights: Sequence[Night]) -> list[Night]:
    """Return the valid nights. Those that share a seed drew the same samples, so only the last counts."""
    valid = [night for night in nights if not night.problems]
    last = {night.seed: night.id for night in valid}
    return [night for night in valid if night.seed is None or last[night.seed] == night.id]


def case_digests(night: Night) -> frozenset[tuple[str, str]]:
    return frozenset((name, case.digest) for name, case in night.cases.items())


def shortfalls(whole: Completeness, usable: int, fewest: int, identical: Sequence[str] = ()) -> Iterator[str]:
    """Say why these samples cannot stand for a night. `identical` names cases whose clips are all alike."""
    if not whole.complete:
        yield f"{whole.finding[0].upper()}{whole.finding[1:]}."
    if identical:
        cases = some_of(identical)
        yield f"The clips are all the same in {cases}. Check that seeds vary and reach the talker."
    if usable < fewest:
        yield f"Too few usable samples: {usable}, and {fewest} are needed."


def _count(case: Case, results: Sequence[Result]) -> CaseCount:
    judged = [result.judgement for result in results]
    checked = [flawed for r in results if not r.judgement.lacking and (flawed := is_flawed(r)) is not None]
    return CaseCount(
        digest=case_digest(case),
        trials=len(judged),
        wrong=sum(j.verdict.counts_as("wrong") for j in judged),
        garbled=sum(j.verdict.counts_as("garbled") for j in judged),
        thinker_faults=sum(bool(j.thinker_fault) for j in judged),
        false_alarms=sum(j.verdict is Verdict.CORRECT and j.ci_judge_pass is False for j in judged),
        flawed=sum(checked) if checked else None,
        checked=len(checked),
        open_ended=not case.expect,
    )


def _canary(run: RunFolder) -> dict[str, tuple[str, ...]]:
    """Return the canary clips' digests by request, so that another request is not taken for changed audio."""
    if not RunFolder.exists(run.path / CANARY_FOLDER):
        return {}
    clips: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for sample in RunFolder.open(run.path / CANARY_FOLDER).samples():
        if not sample.error:
            clips[f"{sample.case} {_digest(sample.request)}"] += (sample.audio_sha256 or "no audio",)
    return dict(clips)


def _collection_setup(meta: RunMeta) -> dict[str, str]:
    settings = dict(meta.settings)
    stages = settings.pop("stages", {})
    shown = {
        "suite": meta.suite,
        "cases": f"{len(meta.cases)} ({_digest(sorted((c.id, case_digest(c)) for c in meta.cases))[:6]})",
        BUILD: meta.tags.get(BUILD_TAG),
        "model": meta.model,
        "server version": meta.server_version,
        "endpoint": meta.endpoint,
        **settings,
        **{f"{stage} {key}": value for stage, entry in stages.items() for key, value in entry.items()},
        "evalkit": meta.versions.get("evalkit"),
    }
    return {key: str(value) for key, value in shown.items() if value is not None}


def _panel_setup(panel: PanelInfo) -> Mapping[str, str]:
    return {"panel": f"{panel.name} ({panel.key[:8]})", "calibration": panel.calibration}


def case_digest(case: Case) -> str:
    inputs = [case.inputs()] if case.input_keys else []
    return _digest([case.prompt, case.expect, case.match, case.language, case.pronunciations, *inputs])


def _digest(value: Any) -> str:
    """Digest a value. Histories hold these, so this must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _name(moment: str, digest: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y%m%d-%H%M%S}-{digest[:6]}"
