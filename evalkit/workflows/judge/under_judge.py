"""Bring a run under a judge: listen to what it lacks, decide from the readings, and record the verdicts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from evalkit.errors import InputError, Mention
from evalkit.judges import Judge, JudgeRecord
from evalkit.records import JudgedRun, Judgement, PanelInfo, Result, Sample, Verdict
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of, some_of
from evalkit.workflows.judge.rehearing import unheard_by
from evalkit.workflows.judge.run_readings import RunReadings
from evalkit.workflows.judge.stored_verdicts import StoredVerdicts
from evalkit.workflows.planned import samples_due

if TYPE_CHECKING:
    from evalkit.workflows.judge.judging_session import JudgingSession


class Recording(Enum):
    """What a folder keeps of being judged. A read-only folder keeps nothing."""

    NOTHING = auto()
    ALONGSIDE = auto()
    """The folder keeps the new readings and verdicts, and still opens with the judge that it had."""
    CURRENT = auto()
    """The folder keeps them, and opens with this judge from now on."""


def bring_under(
    run: RunFolder,
    judge: Judge,
    session: "JudgingSession | None" = None,
    recording: Recording = Recording.NOTHING,
    *,
    only: Collection[str] | None = None,
    ci_rule: str | None = None,
) -> JudgedRun:
    """Return the run's results under this judge: for all samples, or for those that `only` names.

    A `session` listens to the samples that the judge's panel has not heard, and without one they are an
    error. A session also decides every sample afresh, by its own CI rule. Otherwise the stored verdicts are
    used as far as they hold, under `ci_rule` or else the rule that the run has on record.
    """
    unheard = None
    if recording is Recording.ALONGSIDE and (unheard := unheard_by(judge, run)) is None:
        session, recording = None, Recording.NOTHING
    readings = RunReadings(run, saving=recording is not Recording.NOTHING and not run.is_read_only)
    record = _record_for(run, judge, session.options.ci_rule_for(run.meta) if session else ci_rule)

    just_heard: set[str] = set()
    if session:
        if readings.saving and recording is Recording.CURRENT:
            run.record_judge(record, current=True)  # If listening is killed, the run says so when opened.
        record, just_heard = session.listen(readings, record, only, unheard)

    samples = run.samples(only)
    stored = StoredVerdicts(readings, record, samples, only)
    _require_readings(run, judge, samples, stored.reading_errors, just_heard)
    known, is_complete = ({}, False) if session else stored.load()
    if is_complete:
        results = tuple(Result(sample, known[sample.id]) for sample in samples)
    else:
        results = _decide(readings, record, samples, only, known, session.workers if session else 0)

    if readings.saving:
        stored.add(results)
        run.record_judge(record, current=recording is Recording.CURRENT)
    plan = samples_due(run) if only is None else {}
    return JudgedRun(str(run.path), _panel_info(record), results, plan, record, tuple(readings.unsaved))


def _record_for(run: RunFolder, judge: Judge, ci_rule: str | None) -> JudgeRecord:
    """Put the judge in place of the one in its panel's record. The rest of a record belongs to the run."""
    if recorded := run.judges().get(judge.panel.key):
        return replace(recorded, judge=judge, ci_rule=ci_rule or recorded.ci_rule)
    if ci_rule is None:
        raise InputError(f"The {judge.panel.name} panel has not heard {run.path}. Run `evalkit judge` on it.")
    return JudgeRecord(judge, ci_rule)


def _require_readings(
    run: RunFolder,
    judge: Judge,
    samples: Sequence[Sample],
    errors: Mapping[str, str | None],
    just_heard: Collection[str],
) -> None:
    """Refuse a run with an unheard sample, or with other audio than was heard.

    Making errors of such samples instead would let a failing clip be taken out of the rate.
    """
    read = [sample for sample in samples if sample.id in errors and not errors[sample.id]]
    if changed := [str(one.audio) for one in read if one.id not in just_heard and run.audio_has_changed(one)]:
        raise InputError(
            f"The audio of {count_of(len(changed), 'sample')} in {run.path} has changed since it "
            f"was judged: {some_of(changed)}. Put the recorded files back, or delete these to keep "
            "the recorded verdicts. To judge the new audio, give it to `evalkit judge` with ",
            Mention("text"),
            " or in a manifest.",
        )
    if unheard := [sample.id for sample in samples if sample.needs_reading and sample.id not in errors]:
        raise InputError(
            f"The {judge.panel.name} panel has not heard {len(unheard)} of the {len(samples)} samples in "
            f"{run.path}, such as {unheard[0]!r}: judging stopped, or they were added or edited since. "
            "Run `evalkit judge` on it again."
        )


def _decide(
    readings: RunReadings,
    record: JudgeRecord,
    samples: Sequence[Sample],
    only: Collection[str] | None,
    known: Mapping[str, Judgement],
    workers: int,
) -> tuple[Result, ...]:
    """Decide the verdicts that are not `known`, and find the flaws of all."""
    from evalkit.workflows.judge.deciding import decide_samples
    from evalkit.workflows.judge.flaw_finding import with_flaws
    from evalkit.workflows.judge.verdict_models import can_decide

    judgements = dict(known)
    if known and can_decide(record.judge):
        # A stored error may have come from a check for flaws, which is about to be made again.
        judgements = {name: one for name, one in known.items() if one.verdict is not Verdict.ERROR}
    if undecided := [sample for sample in samples if sample.id not in judgements]:
        judgements |= decide_samples(readings, record, undecided, only, workers)
    results = [Result(sample, judgements[sample.id]) for sample in samples]
    return with_flaws(readings, record.optional_listeners, results, whole=only is None)


def _panel_info(record: JudgeRecord) -> PanelInfo:
    panel, calibration = record.judge.panel, record.judge.calibration
    return PanelInfo(
        name=panel.name,
        key=panel.key,
        models=panel.models,
        device=panel.device,
        ci_exact=panel.ci_exact,
        calibration=record.judge.label,
        calibrated=calibration.calibrated,
        ci_rule=record.ci_rule,
        fitted_on=calibration.content.get("fitted_on", ""),
        notes=calibration.notes,
    )
