"""Summarise a judged run."""

from collections import Counter

from evalkit.gates import undecided_if
from evalkit.links import Link, joined, linked
from evalkit.options import NO_LIMITS, Gating
from evalkit.records import JudgedRun, PanelInfo, Result, Verdict
from evalkit.stats.corpus import language_signs_by_verdict, pool_edits
from evalkit.stats.flaws import count_flaws, spreads
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.gates.limits import LimitGate, limit_gates
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.listeners import CI_JUDGE, by_listener, ci_judge_rates, listener_record, listeners_of
from evalkit.stats.retry import RetryTest, outlook_of_tally
from evalkit.stats.slices import slice_rates
from evalkit.stats.summary import FailingClip, Remark, Summary
from evalkit.stats.trials import RATES, Outcome, Trials, by_rate, select_trials, tally
from evalkit.stats.turns import by_turn
from evalkit.stats.words.benchmark import Benchmark, score_benchmark
from evalkit.stats.words.worst import KEPT, worst_of
from evalkit.store.meta import RunMeta
from evalkit.wording import count_of, some_of
from evalkit.workflows.best_takes import retakes_of
from evalkit.workflows.earlier_looks import with_earlier_looks
from evalkit.workflows.measure_gates import measure_gates
from evalkit.workflows.slice_labels import labels_by

NO_SEED = "The endpoint took no seed: no sample can be reproduced, and runs cannot be paired by seed."


def summarise(
    run: JudgedRun,
    gating: Gating = NO_LIMITS,
    *,
    fail_dead_cases: bool = True,
    stale: str | None = None,
    by: str | None = None,
) -> Summary:
    """Count a run, and check it against its plan and the limits that are given.

    `stale` says why the audio cannot stand for the talker as it is now, which leaves every gate undecided.
    `by` names the tag or the column to slice the rates by.
    """
    trials = select_trials(run.results)
    completeness = check_completeness(run.results, run.plan, gating.max_errors)
    judged = [result.judgement for result in trials.results]
    verdicts = Counter(result.judgement.verdict for result in run.results)
    guessed = Counter(word for judgement in judged for word in judgement.guessed_words)
    test = RetryTest()
    listeners = {name: listener_record(trials, name) for name in listeners_of(trials)}
    counts = {name: record.reported for name, record in listeners.items()}
    counts |= {rate: tally(trials, by_rate(rate)) for rate in RATES}
    outlooks = {
        name: outlook_of_tally(counts[name], failed, test, sent=run.results)
        for name, failed in judges_of(trials).items()
    }
    meta = _as_collected(run)
    open_ended = {case.id for case in meta.cases if not case.expect}
    on_rates = limit_gates(run, gating, open_ended=open_ended, fail_dead_cases=fail_dead_cases)
    gates: list[LimitGate | MeasureGate] = [*on_rates, *measure_gates(run, gating)]
    return Summary(
        run=run.path,
        panel=run.panel,
        default_rate=run.panel.default_rate,
        samples=len(run.results),
        verdicts={verdict: verdicts[verdict] for verdict in reversed(Verdict)},
        wrong=counts["wrong"],
        garbled=counts["garbled"],
        duplicates=trials.duplicates,
        shared_audio=trials.shared_audio,
        identical_cases=trials.identical_cases,
        listeners=listeners,
        ci_judge=ci_judge_rates(trials),
        retry_test=test,
        retry={name: outlook for name, outlook in outlooks.items() if outlook},
        wer=pool_edits(judgement.word_edits for judgement in judged),
        cer=pool_edits(judgement.character_edits for judgement in judged),
        phoneme_error=pool_edits(judgement.phone_edits for judgement in judged),
        drift=language_signs_by_verdict(trials.results),
        thinker_faults=tuple(
            Remark(r.sample.id, why) for r in trials.results if (why := r.judgement.thinker_fault)
        ),
        errors=tuple(Remark(r.sample.id, r.sample.error or r.judgement.reason) for r in trials.errors),
        review=tuple(Remark(r.sample.id, r.judgement.reason) for r in trials.results if r.judgement.review),
        failing=tuple(_failing(r) for r in trials.results if r.judgement.verdict.counts_as("garbled")),
        warnings=(
            *completeness.warnings,
            *panel_warnings(run.panel),
            *_second_opinion_warnings(run),
            *meta.notes,
            *([] if meta.seeded else [NO_SEED]),
            *trial_warnings(trials),
        ),
        gates=with_earlier_looks(undecided_if(stale, gates), [run.path]),
        completeness=completeness,
        flawed=counts["flawed"],
        flaws=count_flaws(trials.results),
        measures=spreads((r.sample.id, r.judgement.measures) for r in run.results),
        sample_warnings=tuple(
            Remark(r.sample.id, " ".join(r.judgement.warnings)) for r in run.results if r.judgement.warnings
        ),
        reread=sum(result.judgement.reread for result in run.results),
        seeded=meta.seeded,
        by_turn=by_turn(trials),
        retakes=retakes_of(run),
        worst=worst_of(trials).first(KEPT),
        benchmark=_benchmark(run, meta),
        guessed_words=tuple(word for word, _ in guessed.most_common()),
        ci_false_alarms=tuple(
            _failing(result)
            for result in trials.results
            if result.judgement.verdict is Verdict.CORRECT and by_listener(CI_JUDGE)(result)
        ),
        by=by,
        slices={}
        if by is None
        else slice_rates(run.results, labels_by(by, [run])[0], run.panel.default_rate),
    )


def judges_of(trials: Trials) -> dict[str, Outcome]:
    """Return every way to call a trial a failure: the three rates, and each listener alone."""
    listeners = {name: by_listener(name) for name in listeners_of(trials)}
    return {**{rate: by_rate(rate) for rate in RATES}, **listeners}


def panel_warnings(panel: PanelInfo) -> list[str]:
    if panel.calibrated:
        return []
    return [
        f"Panel {panel.name} is uncalibrated, so its garbled rate is rough, and gates use the wrong rate by "
        "default. `evalkit calibrate` fits it to your labels.",
        *panel.notes,
    ]


def _second_opinion_warnings(run: JudgedRun) -> list[str]:
    listener = run.record.second_opinion if run.record else {}
    failed = "error" in listener and not listener.get("off")
    return [f"{listener['error']} The run was judged without it."] if failed else []


def trial_warnings(trials: Trials) -> list[str]:
    warnings = []
    if trials.identical_cases:
        warnings.append(
            f"The clips are all the same in {some_of(trials.identical_cases)}, so the rate has no interval "
            "and no gate passes. Check that seeds vary and reach the talker."
        )
    if trials.shared_audio:
        warnings.append(
            f"{count_of(trials.shared_audio, 'sample')} repeated earlier audio under a different seed. "
            "All are counted."
        )
    if trials.duplicates:
        samples = linked(count_of(trials.duplicates, "sample"), Link("duplicate"))
        warnings.append(
            joined(
                samples, " repeated an earlier one's case, seed and audio. Such samples count as one trial."
            )
        )
    return warnings


def _as_collected(run: JudgedRun) -> RunMeta:
    from evalkit.store.run_folder import RunFolder

    return RunFolder.open(run.path).meta if RunFolder.exists(run.path) else RunMeta(versions={})


def _benchmark(run: JudgedRun, meta: RunMeta) -> Benchmark | None:
    if meta.benchmark is None:
        return None
    record, texts = run.record, {case.id: case.text_to_speak for case in meta.cases}
    speaker_model = run.optional_listeners.get("voice", {}).get("model")
    full_window = bool(record and record.judge.panel.exact)
    return score_benchmark(meta.benchmark, run, texts, speaker_model, full_window=full_window)


def _failing(result: Result) -> FailingClip:
    sample, judgement = result.sample, result.judgement
    return FailingClip(
        sample.id,
        sample.audio,
        judgement.text,
        judgement.verdict,
        judgement.p_garbled,
        judgement.reason,
        judgement.named_words,
        judgement.calls,
    )
