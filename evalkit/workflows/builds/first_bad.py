"""The plan of a bisection: find the first bad build of an ordered list, when the fault is intermittent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalkit.errors import EndpointError, InputError, Mention
from evalkit.gates import Gate, gate_from_reasons
from evalkit.records import PanelInfo, Rate, Result, Verdict, conversations_of
from evalkit.stats.best_setting import RankedComparison
from evalkit.stats.bisection import CERTAINTY, WAVE, Posterior, likeliest_range, next_build, posterior
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.listeners import CiAlarm, ci_alarm
from evalkit.stats.rates import wilson
from evalkit.stats.trials import Tally, by_gate, select_trials
from evalkit.wording import percent, some_of
from evalkit.workflows.builds.build_run import BuildRun
from evalkit.workflows.builds.build_sampling import BuildJob, BuildSampling
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.sampler import Plan, run_plan
from evalkit.workflows.summary import panel_warnings
from evalkit.workflows.sweep import Setting, Varied, collect_sweep, plan_sweep, rank_settings

DEFAULT_BUDGET = 2000
SAMPLES_TO_SKIP = 8
"""A build is skipped once it has this many samples, and most of them are no trial."""


@dataclass(frozen=True)
class BuildRow(Tally):
    """One build's count. These field names are keys of `--json`."""

    build: str
    probability: float
    """That this is the first bad build."""
    samples: int
    skipped: str | None
    """Why it could not be measured."""
    run: str | None
    log: str | None


@dataclass(frozen=True)
class Bisection:
    """The result of a bisection. These field names are keys of `--json`."""

    first_bad: str | None
    probability: float
    """That the likeliest build is the first bad one, whether or not that is enough to name it."""
    samples: int
    """The requests to all builds together."""
    likeliest: tuple[str, ...]
    """The shortest range of builds that holds the first bad one with 95% probability, if there is one."""
    no_rise: float
    """The probability that the rate never rose."""
    before: Tally
    after: Tally
    """The pooled counts of the builds before the likeliest range, and from its last build on."""
    ci_before: CiAlarm | None
    ci_after: CiAlarm | None
    """What the CI judge would report of those two groups of builds."""
    builds: tuple[BuildRow, ...]
    on: Rate
    panel: PanelInfo | None
    out: str
    seed: int
    budget: int
    starts: int
    warnings: tuple[str, ...]
    gates: tuple[Gate, ...]
    """The first passes if a build is named, and is otherwise undecided."""
    sweep: RankedComparison | None = None
    """The settings that were tried on the first bad build."""


def bisect(job: BuildJob, vary: Varied | None = None) -> Bisection:
    """Search the job's builds, which are listed oldest first. One that cannot be measured is skipped.

    The settings in `vary` are then tried on the first bad build, with `job.options.repeats` of each case.
    """
    if job.options.repeats and not vary:
        raise InputError(
            Mention("repeats"),
            " is only for ",
            Mention("vary"),
            ". Limit a search with ",
            Mention("budget"),
            ".",
        )
    turns = max(map(len, conversations_of(job.suite.cases)))
    settings = _settings(replace(job.options, endpoint=job.builds[-1].endpoint), vary) if vary else []
    for setting in settings:  # A setting that cannot be sent is refused before the search.
        setting.options.with_suite(job.suite).staging()
    reserved = len(settings) * len(job.suite.cases) * (job.options.repeats or job.suite.repeats)
    budget = turns * DEFAULT_BUDGET + reserved if job.budget is None else job.budget
    if budget < (fewest := 2 * turns + reserved):
        work = (
            "the oldest and the newest build, and then the settings,"
            if vary
            else "the oldest and the newest build"
        )
        raise InputError(f"Trying {work} takes ", Mention("budget", fewest), ". Give at least that.")
    # The model takes all outcomes to be independent, which a seed that two builds share would break.
    with BuildSampling(job, "bisect", shares_seeds=False) as sampling:
        skipped = run_plan("the bisection", _plan(sampling, budget - reserved))
        result = replace(_result(sampling, skipped, budget - reserved), budget=budget)
        return _with_sweep(result, sampling, vary) if vary and result.first_bad else result


def _settings(options: CollectOptions, vary: Varied) -> list[Setting]:
    return plan_sweep(options, vary=vary, with_unchanged=True)


def _with_sweep(result: Bisection, sampling: BuildSampling, vary: Varied) -> Bisection:
    """Try the settings on the first bad build. If its server fails now, the build is still named."""
    job, run = sampling.job, next(run for run in sampling.runs if run.name == result.first_bad)
    # Seeds of their own, since those of the search may have been unlucky for this build.
    seed = None if run.options.as_deployed else sampling.seed
    settings = _settings(replace(run.options, repeats=job.options.repeats, seed=seed), vary)
    sampling.say(f"The first bad build is {run.name}. Trying {len(settings)} settings on it.")
    try:
        sampling.connect(run)
        folders = collect_sweep(job.suite, settings, sampling.out / f"{run.path.name}.sweep")
    except EndpointError as error:
        failure = gate_from_reasons(
            "the settings are compared", missing=[str(error).partition("\n")[0].rstrip(".")]
        )
        return replace(result, gates=(*result.gates, failure), starts=sampling.starts)
    runs = {name: job.judge.judge(folder) for name, folder in folders.items()}
    return replace(
        result,
        sweep=rank_settings(runs, result.on, job.max_errors),
        samples=result.samples + sum(len(judged.results) for judged in runs.values()),
        starts=sampling.starts,
    )


def _plan(sampling: BuildSampling, budget: int) -> Plan[dict[str, str]]:
    """Ask where most is learnt, until one hypothesis is certain. Returns why each skipped build was."""
    skipped: dict[str, str] = {}
    last = None
    while len(runs := _measurable(sampling, skipped)) > 1:
        belief, trials = _believe(sampling, runs)
        if belief.is_certain:
            break
        running = [run is last for run in runs] if sampling.job.start else None
        last = runs[int(next_build(belief, trials, running))]
        limit = last.requests + budget - sampling.requests
        if not last.has_room(limit):
            break
        try:
            yield from sampling.extend(last, WAVE, limit)
            problem = _why_unmeasurable(last, sampling.rate)
        except EndpointError as error:
            problem = str(error)
        if problem:
            skipped[last.name] = problem
            sampling.say(f"Skipping {last.name}: {problem}")
    return skipped


def _measurable(sampling: BuildSampling, skipped: Mapping[str, str]) -> list[BuildRun]:
    return [run for run in sampling.runs if run.name not in skipped]


def _judged(run: BuildRun) -> list[Result]:
    """Return the results that are no errors. Repeated clips count, since a fault may be deterministic."""
    return [result for result in run.results if result.judgement.verdict is not Verdict.ERROR]


def _believe(sampling: BuildSampling, runs: Sequence[BuildRun]) -> tuple[Posterior, list[int]]:
    """Return the posterior over these builds, and their trials. Skipped ones widen the gaps between them."""
    outcomes = (run.outcomes(sampling.rate, with_duplicates=True) for run in runs)
    known = [[one for one in of_build if one is not None] for of_build in outcomes]
    trials, gaps = list(map(len, known)), np.diff([sampling.runs.index(run) for run in runs])
    return posterior(list(map(sum, known)), trials, gaps), trials


def _why_unmeasurable(run: BuildRun, rate: Rate) -> str | None:
    whole = check_completeness(run.results, {}, 0.5, rate)
    return f"{whole.finding}." if whole.planned >= SAMPLES_TO_SKIP and whole.errors > whole.usable else None


def _count(runs: Sequence[BuildRun], rate: Rate) -> Tally:
    outcomes = [one for run in runs for one in map(by_gate(rate), _judged(run)) if one is not None]
    return Tally(**vars(wilson(sum(outcomes), len(outcomes)))) if outcomes else Tally(0, 0, None, None, None)


def _probabilities(sampling: BuildSampling, runs: Sequence[BuildRun]) -> np.ndarray:
    """Return each build's probability of being the first bad one. Those of one gap share theirs equally."""
    chances = np.zeros(len(sampling.runs))
    if len(runs) > 1:
        places = [sampling.runs.index(run) for run in runs]
        gaps = np.diff(places)
        chances[places[0] + 1 : places[-1] + 1] = np.repeat(
            _believe(sampling, runs)[0].last_good[:-1] / gaps, gaps
        )
    return chances


def _result(sampling: BuildSampling, skipped: Mapping[str, str], budget: int) -> Bisection:
    runs, rate = _measurable(sampling, skipped), sampling.rate
    chances = _probabilities(sampling, runs)
    no_rise = max(1 - float(chances.sum()), 0.0) if len(runs) > 1 else 0.0
    first, last = likeliest_range(chances)
    likeliest = tuple(run.name for run in sampling.runs[first : last + 1]) if len(runs) > 1 else ()
    whole = check_completeness(
        [one for run in runs for one in run.results], {}, sampling.job.max_errors, rate
    )
    if len(runs) < 2:
        doubts = [f"fewer than two builds could be measured (skipped: {some_of(list(skipped))})"]
    elif chances.max() >= CERTAINTY:
        doubts = list(whole.reasons)
    elif no_rise >= CERTAINTY:
        doubts = [
            f"the newest build, {runs[-1].name}, is not shown to fail more often than the oldest, "
            f"{runs[0].name}"
        ]
    elif _believe(sampling, runs)[0].is_certain:
        doubts = [
            f"the first bad build is one of {likeliest[0]} to {likeliest[-1]}, but the skipped builds hide "
            "which it is"
        ]
    else:
        where = " to ".join(dict.fromkeys((likeliest[0], likeliest[-1])))
        rose = f"the rate rose with probability {percent(1 - no_rise)}, most likely at {where}"
        doubts = [f"the budget of {budget:,} requests is spent", rose]
    panel = next((run.judged.panel for run in sampling.runs if run.judged), None)
    before, after = (
        [run for run in part if run in runs] for part in (sampling.runs[:first], sampling.runs[last:])
    )
    return Bisection(
        first_bad=None if doubts else sampling.runs[int(chances.argmax())].name,
        probability=float(chances.max()),
        samples=sampling.requests,
        likeliest=likeliest,
        no_rise=no_rise,
        before=_count(before, rate),
        after=_count(after, rate),
        ci_before=ci_alarm(select_trials(one for run in before for one in run.results)),
        ci_after=ci_alarm(select_trials(one for run in after for one in run.results)),
        builds=tuple(
            _row(sampling, run, chance, skipped.get(run.name))
            for run, chance in zip(sampling.runs, chances.tolist(), strict=True)
        ),
        on=rate,
        panel=panel,
        out=str(sampling.out),
        seed=sampling.seed,
        budget=budget,
        starts=sampling.starts,
        warnings=(*(panel_warnings(panel) if panel else ()), *_warnings(runs, skipped)),
        gates=(gate_from_reasons(f"one build reaches {CERTAINTY:.0%}", inconclusive=doubts),),
    )


def _row(sampling: BuildSampling, run: BuildRun, probability: float, skipped: str | None) -> BuildRow:
    folder, log = (str(path) if path.exists() else None for path in (run.path, sampling.log_path(run)))
    count = vars(_count([run], sampling.rate))
    return BuildRow(
        **count,
        build=run.name,
        probability=probability,
        samples=run.requests,
        skipped=skipped,
        run=folder,
        log=log,
    )


def _warnings(runs: Sequence[BuildRun], skipped: Mapping[str, str]) -> list[str]:
    warnings = [f"{name} was skipped: {why}" for name, why in skipped.items()]
    if reused := [run.name for run in runs if run.judged and run.collected().kept]:
        warnings.append(f"The folder already held samples of {some_of(reused)}, which were used again.")
    if frozen := [run.name for run in runs if select_trials(run.results).identical_cases]:
        warnings.append(
            f"In {some_of(frozen)}, a case's clips are all the same, so a difference between builds "
            "may be one unlucky draw. Check that seeds reach the talker."
        )
    if wrong := [run.name for run in runs if any(one.judgement.thinker_fault for one in run.results)]:
        warnings.append(
            f"The thinker wrote wrong texts in {some_of(wrong)}. The rate counts only whether those texts "
            "were spoken well."
        )
    return warnings
