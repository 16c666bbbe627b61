"""Is a talker's audio fixed by the seed, by the order of requests, or by nothing?"""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

from evalkit.endpoints.function import Speak
from evalkit.endpoints.loading import names_function
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.options import (
    CALLING,
    COLLECTING,
    MAX_ERRORS,
    PROGRESS,
    VERDICT_ON,
    Calling,
    Collecting,
    DeterminismKeywords,
    Gating,
)
from evalkit.records import Sample, VerdictRate
from evalkit.reporting.findings import COMMAND
from evalkit.spelling import takes
from evalkit.stats.gates.completeness import NO_CASE, Completeness, check_samples, least_complete
from evalkit.store.run_folder import RunFolder, new_run_path
from evalkit.waveforms.determinism.evidence import across, agreement, repeats_in, reseeds_in, shared_failures
from evalkit.waveforms.determinism.findings import Determinism
from evalkit.waveforms.determinism.function import (
    as_talker,
    call_in_fresh_process,
    has_fixed_input,
    packed,
)
from evalkit.waveforms.replay import AGAIN, Replay, repeated, replay, replay_samples, resend
from evalkit.waveforms.runs import (
    Location,
    Source,
    answered,
    order_notes,
    require_as_recorded,
    require_new,
    resolve,
)
from evalkit.waveforms.speechless import FIXED_INPUT, UNREADABLE, Speechless, speechless_in
from evalkit.wording import count_of
from evalkit.workflows.collect.job import CollectOptions, collect, draw_seed
from evalkit.workflows.planned import planned_samples

__all__ = ["Determinism", "Replay", "determinism", "replay"]

REPEATS = 3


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
    if isinstance(first, RunFolder):
        require_as_recorded(collecting, suite)
        if second is not None and not isinstance(second, RunFolder):
            options = CollectOptions(as_talker(second, rate), **Collecting.options().pick(collecting))
            second = _replay_all(first, options, out)
        if second is None:
            found = _conclude([first], [], max_errors)
        else:
            found = _compare_restart(first, second, on, max_errors)
        return replace(found, require=require)
    if second is not None:
        raise InputError(
            "Give one endpoint, or the earlier run first. To compare two endpoints, use evalkit parity."
        )
    if collecting.get("repeats") is None:
        collecting["repeats"] = REPEATS
    if collecting.get("seed") is None and not collecting.get("as_deployed"):
        collecting["seed"] = draw_seed()
    probe = partial(_probe, first, _suite(suite, first, collecting.get("media_root")), rate, collecting)
    if isinstance(first, str) and not names_function(first):
        found = _conclude([probe(None if out is None else Path(out))], [], max_errors)
    else:
        found = _across_processes(probe, processes, out, max_errors)
    return replace(found, require=require)


def _suite(suite: Suite | Location | None, endpoint: str | Speak, media_root: Path | None) -> Suite:
    """By default one sentence: takes of a single word can resemble each other by chance."""
    if has_fixed_input(endpoint):
        if suite is not None:
            raise InputError("The function takes no text, so a suite would do nothing. Drop it.")
        return FIXED_INPUT
    if suite is not None:
        return suite if isinstance(suite, Suite) else load_suite(str(suite), media_root)
    seams = load_suite("seams")
    return replace(seams, name="determinism", cases=(min(seams.cases, key=lambda case: len(case.prompt)),))


def _probe(
    endpoint: str | Speak, suite: Suite, rate: int, collecting: Mapping[str, Any], out: Path | None
) -> RunFolder:
    """Send the suite, and then every request of it once more."""
    options = CollectOptions(as_talker(endpoint, rate), retries=0, **collecting)
    if out is not None:
        require_new(out)
    run = collect(suite, options, out)
    resend(repeated(answered(run)), run, options)
    return run


def _replay_all(before: RunFolder, options: CollectOptions, out: Location | None) -> RunFolder:
    """Then a few requests once more, if the run has no repeats to tell the seed from the order."""
    samples = answered(before)
    after = replay_samples(before, samples, options, out)
    if not repeats_in([before]):
        resend(repeated(samples[:REPEATS]), after, options)
    return after


def _across_processes(
    probe: Callable[[Path], RunFolder], processes: int, out: Location | None, max_errors: float
) -> Determinism:
    folder = new_run_path("determinism") if out is None else Path(out)
    paths = [folder / "here", *(folder / f"fresh-{number + 1}" for number in range(processes))]
    require_new(*paths)
    # Packed first, so that no fresh process inherits what the calls in this one change.
    calls = [packed(partial(probe, path)) for path in paths[1:]]
    probe(paths[0])
    for call in calls:
        call_in_fresh_process(call)
    runs = [RunFolder.open(path) for path in paths]
    # This process is not fresh, which matters where a call depends on the calls before it.
    here = agreement(repeats_in(runs[:1]))
    comparable = runs if here and not (here.same_take or here.different) else runs[1:]
    return _conclude(runs, list(pairwise(comparable)), max_errors)


def _compare_restart(
    before: RunFolder, after: RunFolder, on: VerdictRate | None, max_errors: float
) -> Determinism:
    if before.path.samefile(after.path):
        raise InputError(f"Both runs are {before.path}. Give one from before a restart, and one from after.")
    found = _conclude([before, after], [(before, after)], max_errors)
    failures, notes = shared_failures(before, after, on)
    if found.restart and found.restart.different:
        notes = [*_parting_notes(before, after, found.restart.leading), *notes]
    return replace(found, failures=failures, notes=(*found.notes, *notes))


def _conclude(
    runs: Sequence[RunFolder], restarts: Sequence[tuple[RunFolder, RunFolder]], max_errors: float
) -> Determinism:
    samples, settings = answered(runs[0]), runs[0].meta.settings
    if any(sample.request is None for sample in samples):
        raise InputError(
            f"{runs[0].path} holds imported audio, and no requests. Compare it with evalkit diff."
        )
    is_greedy = settings.get("stages", {}).get("talker", {}).get("temperature") == 0
    speechless = [speechless_in(run) for run in runs]
    found = Determinism(
        restart=agreement([couple for before, after in restarts for couple in across(before, after)]),
        repeats=agreement(repeats_in(runs)),
        reseeds=agreement(reseeds_in(runs[0])),
        seeded=samples[0].seed is not None and not is_greedy,
        failures=None,
        runs=tuple(run.path for run in runs),
        notes=("At a talker temperature of 0, a seed has nothing to decide.",) * is_greedy,
        completeness=_check_runs(runs, speechless, max_errors),
        speechless=tuple(one for own in speechless for one in own.values() if one.finding != UNREADABLE),
    )
    if found.fixed_by == "unknown" and not found.speechless:
        if not found.completeness.complete:
            raise EndpointError(
                f"No request of {runs[0].path} gave audio twice: {found.completeness.finding}."
            )
        raise InputError(
            f"{runs[0].path} has no audio for one request twice. Add a second run, or an endpoint."
        )
    return replace(found, notes=(*found.notes, *_next_step(found, runs[0])))


def _check_runs(
    runs: Sequence[RunFolder], speechless: Sequence[Mapping[str, Speechless]], max_errors: float
) -> Completeness:
    """Hold each run to the most that any of them planned or sent. A file that cannot be read is an error."""
    originals = [[sample for sample in run.samples() if not sample.id.endswith(AGAIN)] for run in runs]
    plan = Counter[str]()
    for run, first in zip(runs, originals, strict=True):
        plan |= Counter(planned_samples(run.meta)) | _by_case(first)
    found = []
    for run, first, own in zip(runs, originals, speechless, strict=True):
        lost = {name: one.cause for name, one in own.items() if one.finding == UNREADABLE}
        held = [(sample.case, sample.error or lost.get(sample.id)) for sample in run.samples()]
        # No plan records the requests that are sent again. Once they have begun, at least these are due.
        again = _by_case(first[:REPEATS] if len(held) > len(first) else [])
        found.append(check_samples(held, plan + again, max_errors))
    return least_complete(found)


def _by_case(samples: Iterable[Sample]) -> Counter[str]:
    return Counter(sample.case or NO_CASE for sample in samples)


def _next_step(found: Determinism, run: RunFolder) -> list[str]:
    """How to settle an answer that is still open."""
    if found.fixed_by == "seed or order":
        return [f"To tell which, have a request sent twice:{COMMAND}evalkit determinism --endpoint URL"]
    if found.fixed_by != "order or nothing" or found.restart:
        return []
    if str(run.meta.endpoint).startswith("python:"):
        return ["To tell which, compare two fresh processes or more."]
    return [
        "To tell which, this run must be the first on a fresh server: if it was not, restart and repeat it. "
        f"Then restart again:{COMMAND}evalkit determinism {shlex.quote(str(run.path))} --endpoint URL"
    ]


def _parting_notes(before: RunFolder, after: RunFolder, leading: int) -> list[str]:
    doubt = (
        f"The runs agree in {count_of(leading, 'sample')} and part, as when another client cuts in."
        if leading
        else "This holds only if each run was the first on a freshly started server, with no other client."
    )
    return [doubt, *(note for run in (before, after) for note in order_notes(run, run.samples()))]
