"""Find whether a talker's audio is determined by the seed, by the order of requests, or by neither."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

from evalkit.endpoints.function import Speak
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.keywords import DeterminismKeywords
from evalkit.options import CALLING, COLLECTING, MAX_ERRORS, PROGRESS, VERDICT_ON, Calling, Collecting, Gating
from evalkit.records import Sample, VerdictRate
from evalkit.reporting.findings import COMMAND
from evalkit.spelling import takes
from evalkit.stats.gates.completeness import NO_CASE, Completeness, check_samples, least_complete
from evalkit.store.run_folder import RunFolder, new_run_path
from evalkit.waveforms.determinism.evidence import (
    Agreement,
    SamplePair,
    across,
    agreement,
    repeats_in,
    reseeds_in,
    shared_failures,
)
from evalkit.waveforms.determinism.findings import Determinism
from evalkit.waveforms.determinism.function import as_talker, has_fixed_input
from evalkit.waveforms.determinism.plans import (
    AGAIN,
    PROBE,
    REPEATS,
    RESTART,
    probe,
    probe_in_processes,
    replay_all,
)
from evalkit.waveforms.replay import Replay, replay
from evalkit.waveforms.resuming import (
    RESUMED_AND_DIFFERENT,
    left_undecided,
    repeats_within_a_sitting,
    require_resumable,
    resume_notes,
)
from evalkit.waveforms.runs import Location, Source, answered, order_notes, require_as_recorded, resolve
from evalkit.waveforms.speechless import FIXED_INPUT, UNREADABLE, Speechless, speechless_in
from evalkit.wording import count_of
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.request import shared_seed
from evalkit.workflows.collect.sampler import run_plan
from evalkit.workflows.planned import planned_samples, resume_points, samples_due

__all__ = ["Determinism", "Replay", "determinism", "replay"]

RunPair = tuple[RunFolder, RunFolder]


@takes(*COLLECTING.without("retries", "resend_errors"), PROGRESS, *CALLING, VERDICT_ON, MAX_ERRORS)
def determinism(
    source: Source,
    after: Source | None = None,
    *,
    suite: Suite | Location | None = None,
    processes: int = Calling.processes,
    rate: int = Calling.rate,
    on: VerdictRate | None = None,
    out: Location | None = None,
    max_errors: float = Gating.max_errors,
    require: bool = False,
    **collecting: Unpack[DeterminismKeywords],
) -> Determinism:
    """Find what fixes the audio, as `evalkit determinism` does.

    `source` is a server, a function, or a run. With a run, `after` is the same run from after a restart, or
    the restarted server, which is then sent the run's requests. A function takes a text and a seed, or
    nothing at all, and is called in this process and in `processes` fresh ones.

    The result is true only if it passed. With `require`, an open answer fails, and so do ignored seeds.
    """
    first, second = resolve(source), None if after is None else resolve(after)
    folder = None if out is None else Path(out)
    asked = Collecting.options().pick(collecting)
    if isinstance(first, RunFolder):
        require_as_recorded(collecting, suite)
        runs = [first] if second is None else [first, _after_restart(first, second, rate, asked, folder)]
        result = _conclude(runs, list(pairwise(runs)), max_errors, require)
        return result if second is None else _with_shared_failures(result, runs[0], runs[1], on)
    if second is not None:
        raise InputError(
            "Give one endpoint, or the earlier run first. To compare two endpoints, use evalkit parity."
        )
    suite = _suite(suite, first, collecting.get("media_root"))
    options = CollectOptions(as_talker(first, rate), retries=0, **asked)
    options = replace(options, repeats=options.repeats or REPEATS)
    if options.abilities.is_server:
        require_resumable(PROBE, folder)
        return _conclude([run_plan(PROBE, probe(suite, options, folder))], [], max_errors, require)
    runs = _in_processes(suite, options, processes, folder)
    # This process is not fresh, which matters where a call depends on the calls before it.
    comparable = runs if _all_identical(agreement(repeats_in(runs[:1]))) else runs[1:]
    return _conclude(runs, list(pairwise(comparable)), max_errors, require)


def _suite(suite: Suite | Location | None, endpoint: str | Speak, media_root: Path | None) -> Suite:
    """Load the suite. The default is one sentence, since takes of one word can be alike by chance."""
    if has_fixed_input(endpoint):
        if suite is not None:
            raise InputError("The function takes no text, so a suite would do nothing. Drop it.")
        return FIXED_INPUT
    if suite is not None:
        return suite if isinstance(suite, Suite) else load_suite(str(suite), media_root)
    seams = load_suite("seams")
    return replace(seams, name="determinism", cases=(min(seams.cases, key=lambda case: len(case.prompt)),))


def _in_processes(suite: Suite, options: CollectOptions, processes: int, out: Path | None) -> list[RunFolder]:
    """Probe a function in this process and in fresh ones, and return their runs in that order."""
    folder = out or new_run_path("determinism")
    paths = [folder / "here", *(folder / f"fresh-{number + 1}" for number in range(processes))]
    # The plan in `here` finishes last, so it says whether the whole check has.
    require_resumable(PROBE, *(paths[:1] if RunFolder.exists(paths[0]) else paths))
    if options.seed is None:
        options = replace(options, seed=shared_seed(paths))
    run_plan(PROBE, probe_in_processes(suite, options, paths))
    return [RunFolder.open(path) for path in paths]


def _after_restart(
    before: RunFolder, after: RunFolder | str | Speak, rate: int, asked: Mapping[str, Any], out: Path | None
) -> RunFolder:
    """Return the run from after the restart. An endpoint is first sent the requests of `before`."""
    if not isinstance(after, RunFolder):
        options = CollectOptions(as_talker(after, rate), **asked)
        require_resumable(RESTART, out)
        return run_plan(RESTART, replay_all(before, options, out))
    if before.path.samefile(after.path):
        raise InputError(f"Both runs are {before.path}. Give one from before a restart, and one from after.")
    return after


def _with_shared_failures(
    result: Determinism, before: RunFolder, after: RunFolder, on: VerdictRate | None
) -> Determinism:
    failures, notes = shared_failures(before, after, on)
    if result.restart and result.restart.different:
        notes = [*_divergence_notes(before, after, result.restart.leading), *notes]
    return replace(result, failures=failures, notes=tuple(dict.fromkeys([*result.notes, *notes])))


def _conclude(
    runs: Sequence[RunFolder], restarts: Sequence[RunPair], max_errors: float, require: bool
) -> Determinism:
    samples, settings = answered(runs[0]), runs[0].meta.settings
    if any(sample.request is None for sample in samples):
        raise InputError(
            f"{runs[0].path} holds imported audio, and no requests. Compare it with evalkit diff."
        )
    is_greedy = settings.get("stages", {}).get("talker", {}).get("temperature") == 0
    speechless = [speechless_in(run) for run in runs]
    completeness = _check_runs(runs, speechless, max_errors)
    repeats = agreement(repeats_in(runs))
    restart = agreement([pair for before, after in restarts for pair in across(before, after)])
    if resumed := resume_notes(runs):
        if repeats and not any(map(repeats_within_a_sitting, runs)):
            completeness = left_undecided(completeness, "no request was repeated without an interruption")
        if restart and not (_all_identical(restart) or _all_identical(repeats)):
            # The audio may depend on the order, so positions after an interruption cannot be compared.
            restart = agreement([pair for two_runs in restarts for pair in _before_interruption(*two_runs)])
            completeness = completeness if repeats else left_undecided(completeness, *RESUMED_AND_DIFFERENT)
    result = Determinism(
        restart=restart,
        repeats=repeats,
        reseeds=agreement(reseeds_in(runs[0])),
        seeded=samples[0].seed is not None and not is_greedy,
        failures=None,
        runs=tuple(run.path for run in runs),
        notes=(*["At a talker temperature of 0, a seed has nothing to decide."] * is_greedy, *resumed),
        completeness=completeness,
        speechless=tuple(one for by_id in speechless for one in by_id.values() if one.finding != UNREADABLE),
        require=require,
    )
    if result.fixed_by == "unknown" and not result.speechless:
        if not result.completeness.complete:
            raise EndpointError(
                f"No request of {runs[0].path} gave audio twice: {result.completeness.finding}."
            )
        raise InputError(
            f"{runs[0].path} has no audio for one request twice. Add a second run, or an endpoint."
        )
    return replace(result, notes=(*result.notes, *_next_step(result, runs[0])))


def _all_identical(pairs: Agreement | None) -> bool:
    return pairs is not None and not pairs.changed


def _before_interruption(before: RunFolder, after: RunFolder) -> list[SamplePair]:
    """Pair two runs' samples by position, up to the first point at which either run was resumed."""
    end = min([*resume_points(before), *resume_points(after)], default=None)
    ids = {sample.id for sample in before.samples()[:end]}
    return [pair for pair in across(before, after) if pair[1].id in ids]


def _check_runs(
    runs: Sequence[RunFolder], speechless: Sequence[Mapping[str, Speechless]], max_errors: float
) -> Completeness:
    """Hold each run to its own plan, and to the most that any of the runs asked for before its repeats.

    A file that cannot be read counts as an error.
    """
    originals = [[sample for sample in run.samples() if not sample.id.endswith(AGAIN)] for run in runs]
    shared = Counter[str]()
    for run, samples in zip(runs, originals, strict=True):
        shared |= Counter(planned_samples(run.meta)) | _by_case(samples)
    checks = []
    for run, samples, by_id in zip(runs, originals, speechless, strict=True):
        unreadable = {name: one.cause for name, one in by_id.items() if one.finding == UNREADABLE}
        held = [(sample.case, sample.error or unreadable.get(sample.id)) for sample in run.samples()]
        # Once the repeats have begun, at least these are due.
        repeated = _by_case(samples[:REPEATS] if len(held) > len(samples) else [])
        checks.append(check_samples(held, (shared + repeated) | Counter(samples_due(run)), max_errors))
    return least_complete(checks)


def _by_case(samples: Iterable[Sample]) -> Counter[str]:
    return Counter(sample.case or NO_CASE for sample in samples)


def _next_step(result: Determinism, run: RunFolder) -> list[str]:
    """Say how to settle an answer that is still open."""
    if result.fixed_by == "seed or order":
        return [f"To tell which, have a request sent twice:{COMMAND}evalkit determinism --endpoint URL"]
    if result.fixed_by != "order or nothing" or result.restart:
        return []
    if str(run.meta.endpoint).startswith("python:"):
        return ["To tell which, compare two fresh processes or more."]
    return [
        "To tell which, this run must be the first on a fresh server: if it was not, restart and repeat it. "
        f"Then restart again:{COMMAND}evalkit determinism {shlex.quote(str(run.path))} --endpoint URL"
    ]


def _divergence_notes(before: RunFolder, after: RunFolder, leading: int) -> list[str]:
    doubt = (
        f"The runs agree in {count_of(leading, 'sample')} and then differ, as when another client cuts in."
        if leading
        else "This holds only if each run was the first on a freshly started server, with no other client."
    )
    return [doubt, *(note for run in (before, after) for note in order_notes(run, run.samples()))]
