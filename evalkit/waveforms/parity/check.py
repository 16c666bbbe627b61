"""Send the same seeded requests in two ways, and compare the waveforms that come back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

from evalkit.endpoints.address import used_together
from evalkit.endpoints.function import Speak
from evalkit.errors import InputError, Mention
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.keywords import ParityKeywords
from evalkit.options import (
    COLLECTING,
    DIFF_LIMITS,
    MAX_ERRORS,
    PAIRING,
    PROGRESS,
    Collecting,
    DiffLimits,
    Gating,
    Pairing,
)
from evalkit.spelling import takes
from evalkit.stats.gates.completeness import least_complete
from evalkit.store.run_folder import RunFolder, new_run_path
from evalkit.waveforms.diff.check import diff_runs
from evalkit.waveforms.parity.findings import (
    DIFFERENT_TAKES,
    DISTORTION,
    Check,
    DiffRuns,
    Parity,
    compare_runs,
    with_controls,
)
from evalkit.waveforms.resuming import RESUMED_AND_DIFFERENT, left_undecided, require_resumable, resume_notes
from evalkit.waveforms.runs import Location, Source, answered, require_as_recorded, resolve
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.begun_suite import suite_as_begun
from evalkit.workflows.collect.repeats import fixed_repeats, suite_requests
from evalkit.workflows.collect.request import shared_seed
from evalkit.workflows.collect.sampler import Plan, run_plan
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.planned import check_collected

__all__ = ["Parity", "parity"]

PLAN = "parity"
SIDES = ("a", "b")
Sides = dict[str, CollectOptions]
"""The two sides of a check, the reference first, by the names of their folders."""
Compared = tuple[list[Check], list[RunFolder]]


@takes(*COLLECTING.without("retries", "resend_errors"), PROGRESS, *PAIRING, *DIFF_LIMITS, MAX_ERRORS)
def parity(
    a: Source,
    b: Source | None = None,
    *,
    suite: Suite | Location | None = None,
    check: Literal["stream", "batch"] | None = None,
    side: Literal["a", "b"] | None = None,
    concurrency: int = Pairing.concurrency,
    out: Location | None = None,
    max_relative_l2: float = DiffLimits.max_relative_l2,
    min_cosine: float = DiffLimits.min_cosine,
    max_slips: int = DiffLimits.max_slips,
    max_length_delta: int = DiffLimits.max_length_delta,
    identical: bool = DiffLimits.identical,
    max_errors: float = Gating.max_errors,
    require: bool = False,
    **collecting: Unpack[ParityKeywords],
) -> Parity:
    """Compare two endpoints, two stored runs, or one endpoint with itself, as `evalkit parity` does.

    One endpoint is asked streamed and not, and alone and in a batch; `check` picks one of the two.
    With `side`, only that side is collected into `out`, and the call that adds the second compares them.
    The result is true only if it passed. With `require`, one that is inconclusive has failed.
    """
    limits = DiffLimits(max_relative_l2, min_cosine, max_slips, max_length_delta, identical)
    diff_of = partial(diff_runs, limits=limits, max_errors=max_errors)
    sources = [resolve(source) for source in (a, b) if source is not None]
    runs = [source for source in sources if isinstance(source, RunFolder)]
    endpoints = [source for source in sources if not isinstance(source, RunFolder)]
    _require_valid_sources(runs, endpoints, check, side)
    if runs:
        require_as_recorded(collecting, suite)
        return _parity_of([compare_runs(runs[0], runs[1], diff_of)], runs, require)
    if not isinstance(suite, Suite):
        suite = load_suite(str(suite or "seams"), collecting.get("media_root"))
    asked = Collecting.options().pick(collecting)
    # A retry would be an extra request, which changes all later audio on some servers.
    serial = [CollectOptions(endpoint, retries=0, **asked).with_suite(suite) for endpoint in endpoints]
    if side is None:
        with used_together(endpoints):
            checks, runs = _all_sides(suite, _choose_checks(serial, check, concurrency), out, diff_of)
        return _parity_of(checks, runs, require)
    if out is None:
        raise InputError(Mention("side"), " needs ", Mention("out"), ": the folder that holds both sides.")
    ways = [*_choose_checks(serial, check, concurrency)[0].values()] if check else serial * 2
    runs = _one_side(suite, ways[SIDES.index(side)], Path(out), side)
    if len(runs) == 1:
        answered(runs[0])
        return Parity((), (runs[0].path,), check_collected(runs[0], max_errors))
    return _parity_of([compare_runs(runs[0], runs[1], diff_of)], runs, require)


def _parity_of(checks: Sequence[Check], runs: Sequence[RunFolder], require: bool) -> Parity:
    completeness = least_complete(check.completeness for check in checks)
    if notes := resume_notes(runs):
        checks = [_after_interruption(check, notes) for check in checks]
        if any(DIFFERENT_TAKES in check.findings for check in checks):
            completeness = left_undecided(completeness, *RESUMED_AND_DIFFERENT)
    return Parity(tuple(checks), tuple(run.path for run in runs), completeness, require)


def _after_interruption(check: Check, notes: Sequence[str]) -> Check:
    """Stop blaming the talker for noise, which a restart during the interruption could explain."""
    findings = tuple(DIFFERENT_TAKES if name == "run-to-run noise" else name for name in check.findings)
    return replace(check, findings=findings, notes=tuple(dict.fromkeys([*check.notes, *notes])))


def _require_valid_sources(
    runs: Sequence[RunFolder], endpoints: Sequence[str | Speak], check: str | None, side: str | None
) -> None:
    if len(runs) == 1:
        raise InputError(
            f"{runs[0].path} is a run, so give a second run. To collect a side at a time, use ",
            Mention("side"),
            ".",
        )
    if len(endpoints) != 1 and (check or side):
        raise InputError(
            Mention("check"), " and ", Mention("side"), " are for one endpoint. Drop them, or give just one."
        )


def _choose_checks(serial: Sequence[CollectOptions], check: str | None, concurrency: int) -> list[Sides]:
    if len(serial) == 2:
        return [dict(zip(SIDES, serial, strict=True))]
    alone = serial[0]
    can_vary_stream = alone.stream and alone.abilities.is_server and not alone.abilities.streams_only
    if check == "stream" and not can_vary_stream:
        raise InputError(
            Mention("check", "stream"),
            " needs a server that can reply both ways, without ",
            Mention("stream", False),
            ".",
        )
    reference = {"streamed" if alone.stream else "whole": alone}
    pairings = []
    if check != "batch" and can_vary_stream:
        pairings.append({"whole": replace(alone, stream=False)} | reference)
    if check != "stream":
        pairings.append(reference | {"batched": replace(alone, concurrency=concurrency)})
    return pairings


def _all_sides(suite: Suite, pairings: Sequence[Sides], out: Location | None, diff_of: DiffRuns) -> Compared:
    ways = {name: options for sides in pairings for name, options in sides.items()}
    if len({_takes_seed(options) for options in ways.values()}) > 1:
        raise InputError(
            "Only one side takes a seed, so the two cannot be sent the same requests. Give both "
            "talkers a `seed` parameter or neither, or use ",
            Mention("as_deployed", True),
            " for servers. Nothing was sent.",
        )
    folder = new_run_path("parity") if out is None else Path(out)
    paths = [folder / f"{name}{suffix}" for name in ways for suffix in ("", "-again")]
    require_resumable(PLAN, *paths)
    seed = shared_seed(paths)
    seeded = [{name: _seeded(options, seed) for name, options in sides.items()} for sides in pairings]
    return run_plan(PLAN, _collect_and_compare(suite, seeded, folder, diff_of))


def _collect_and_compare(
    suite: Suite, pairings: Sequence[Sides], folder: Path, diff_of: DiffRuns
) -> Plan[Compared]:
    """Ask for both sides of each check. If they differ slightly, repeat each serial side as a control."""
    runs: dict[str, RunFolder] = {}

    def run_of(name: str, options: CollectOptions) -> Plan[RunFolder]:
        if name not in runs:
            runs[name] = yield from fixed_repeats(suite, options, folder / name, folder)
        return runs[name]

    checks = []
    for sides in pairings:
        for name, options in sides.items():
            yield from run_of(name, options)
        first, second = (runs[name] for name in sides)
        check = compare_runs(first, second, diff_of)
        controls = []
        for name, options in sides.items():
            if DISTORTION in check.findings and options.concurrency == 1:
                again = yield from run_of(f"{name}-again", options)
                controls.append(diff_of(runs[name], again))
        checks.append(with_controls(check, controls))
    return checks, list(runs.values())


def _one_side(suite: Suite, options: CollectOptions, folder: Path, side: str) -> list[RunFolder]:
    """Collect one side, with the other's seed if that is there. Returns the sides that now exist."""
    plan, other = f"side {side} of parity", folder / ("b" if side == "a" else "a")
    require_resumable(plan, folder / side)
    if RunFolder.exists(other):
        options = _seeded(options, RunFolder.open(other).meta.seed)
        _require_same_requests(suite_as_begun(suite, folder), options, RunFolder.open(other))
    run_plan(plan, fixed_repeats(suite, options, folder / side, folder))
    return [RunFolder.open(folder / name) for name in SIDES if RunFolder.exists(folder / name)]


def _takes_seed(options: CollectOptions) -> bool:
    """Ask whether a seed reaches the talker. That also finds a dead server or a wrong key or model early."""
    with Sender(options) as sender:
        return sender.sends_seed


def _seeded(options: CollectOptions, seed: int | None) -> CollectOptions:
    return replace(options, seed=seed) if options.seed is None and options.sends_seed else options


def _require_same_requests(suite: Suite, options: CollectOptions, other: RunFolder) -> None:
    """Refuse before the first request, while the server is still fresh."""
    planned = suite_requests(suite, options)
    # Whether a server's model takes a seed is known only once it has answered.
    is_seeded = options.sends_seed and (other.meta.seeded or not options.abilities.is_server)
    ours = [(request.case, request.seed if is_seeded else None) for request in planned]
    cases = other.cases()
    if ours != [(cases.get(sample.case or ""), sample.seed) for sample in other.samples()]:
        raise InputError(
            f"{other.path} is unfinished, or holds other requests than this side would send. Give "
            "both sides the same suite and files, ",
            Mention("repeats"),
            " and ",
            Mention("seed"),
            ". Nothing was sent.",
        )
