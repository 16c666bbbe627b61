"""The functions that `import evalkit` offers to notebooks and scripts.

None of them uses asyncio, so they work inside a running event loop. Each imports the stages that it needs:
opening a run pays for neither the HTTP client nor the signal checks.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from evalkit.api.results import Location, Report
from evalkit.errors import InputError, ModelError
from evalkit.keywords import CollectKeywords, GateKeywords, JudgeKeywords, RunKeywords
from evalkit.options import (
    BY,
    COLLECTING,
    GATING,
    IMPORTING,
    JUDGING,
    LOADING,
    MAX_ERRORS,
    PROGRESS,
    Collecting,
    Gating,
    Judging,
)
from evalkit.spelling import takes
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.measure_gates import require_columns_of_cases, require_columns_of_run
from evalkit.workflows.planned import check_collected
from evalkit.workflows.slice_labels import require_label_of_run, suite_to_slice

if TYPE_CHECKING:
    from evalkit.workflows.collect.collected_run import CollectedRun
    from evalkit.workflows.judge.judging_session import JudgingSession

__all__ = ["Report", "collect", "judge", "load", "run"]

Talker = str | Callable[..., Any]

CALLER = 4
"""How many frames above `_collect` the user's call is."""

_last_session: "JudgingSession | None" = None

# Without ipywidgets, rich draws no progress bar in a notebook. It need not say so at every call.
warnings.filterwarnings("ignore", 'install "ipywidgets"', UserWarning, "rich")


@takes(*COLLECTING, MAX_ERRORS, PROGRESS)
def collect(
    suite: Location,
    endpoint: Talker,
    *,
    repeats: int | None = None,
    seed: int | None = None,
    concurrency: int = Collecting.concurrency,
    voice: str | None = None,
    talker_temperature: float | None = None,
    out: Location | None = None,
    **options: Unpack[CollectKeywords],
) -> Path:
    """Send a suite to a talker, keep the audio, and return the run folder. No model is loaded.

    `endpoint` is a server's URL, or a function from a text and a seed to audio. The same `out` again resumes,
    and with more `repeats` it extends the run.
    """
    explicit = {
        "repeats": repeats,
        "seed": seed,
        "concurrency": concurrency,
        "voice": voice,
        "talker_temperature": talker_temperature,
    }
    folder, _ = _collect(suite, endpoint, out, {**explicit, **options})
    for warning in check_collected(folder, options.get("max_errors", MAX_ERRORS.default)).warnings:
        warnings.warn(warning, stacklevel=CALLER - 1)
    return folder.path


@takes(*IMPORTING, *JUDGING, *GATING, BY, PROGRESS)
def judge(
    source: Report | Location | Iterable[Location],
    *,
    text: str | None = None,
    language: str | None = None,
    out: Location | None = None,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    **options: Unpack[JudgeKeywords],
) -> Report:
    """Judge a run, a manifest, a folder of clips, or audio files with `text`, as `evalkit judge` does."""
    from evalkit.workflows.judge.sources import open_source

    session = session_for(panel, device, calibration, exact, options)
    paths = (
        [Path(source)] if isinstance(source, str | Report | os.PathLike) else [Path(path) for path in source]
    )
    if not paths:
        raise InputError("There is nothing to judge: the list of files is empty.")
    folder = open_source(paths, text, None if out is None else Path(out), language, **IMPORTING.pick(options))
    require_columns_of_run(_gating(options), folder, session.options)
    require_label_of_run(options.get("by"), folder)
    return _judged(session, folder, options)


@takes(*COLLECTING, *JUDGING, *GATING, BY, PROGRESS)
def run(
    suite: Location,
    endpoint: Talker,
    *,
    repeats: int | None = None,
    seed: int | None = None,
    concurrency: int = Collecting.concurrency,
    voice: str | None = None,
    talker_temperature: float | None = None,
    out: Location | None = None,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    retakes: int = 0,
    **options: Unpack[RunKeywords],
) -> Report:
    """Collect and then judge, as `evalkit run` does. It takes the further options of both.

    With `retakes`, a case that has no good take is asked again, at most that often, until it passes.
    """
    session = session_for(panel, device, calibration, exact, options)  # Refuses bad options before sending.
    explicit = {
        "repeats": repeats,
        "seed": seed,
        "concurrency": concurrency,
        "voice": voice,
        "talker_temperature": talker_temperature,
    }
    folder, retake = _collect(suite, endpoint, out, {**explicit, **options}, session, retakes)
    report = _judged(session, folder, options, folder.stale)
    retake(report._run, judge=session)
    return report


@takes(*LOADING, *GATING)
def load(
    path: Report | Location,
    *,
    panel: str | None = None,
    calibration: Location | None = None,
    threshold: float | None = None,
    by: str | None = None,
    **limits: Unpack[GateKeywords],
) -> Report:
    """Open a run that has been judged. No model is loaded."""
    judged, gating = load_results(os.fspath(path), panel, calibration, threshold), _gating(limits)
    require_columns_of_run(gating, RunFolder(Path(judged.path)))
    require_label_of_run(by, RunFolder(Path(judged.path)))
    return Report(judged, gating, _by=by)


def _gating(options: Mapping[str, Any]) -> Gating:
    return Gating(**GATING.pick(options))


def _collect(
    suite: Location,
    endpoint: Talker,
    out: Location | None,
    options: Mapping[str, Any],
    session: "JudgingSession | None" = None,
    retakes: int = 0,
) -> tuple["CollectedRun", Callable[..., None]]:
    """Collect a suite. Return the run, and the function that makes its retakes once it is judged."""
    from evalkit.workflows import collect as collecting
    from evalkit.workflows.retakes import require_retakes, retake

    settings = collecting.CollectOptions(endpoint, **Collecting.options().pick(options))
    require_retakes(retakes, settings)
    loaded = suite_to_slice(suite, settings.media_root, options.get("by"))
    require_columns_of_cases(_gating(options), loaded.cases, settings, session.options if session else None)
    folder = collecting.collect(loaded, settings, None if out is None else Path(out))
    if not (folder.sent or retakes):
        warnings.warn(str(folder.note), stacklevel=CALLER)
    return folder, partial(retake, suite=loaded, options=settings, most=retakes)


def session_for(
    panel: str, device: str, calibration: Location | None, exact: bool, options: Mapping[str, Any]
) -> "JudgingSession":
    """Return a session for these options. The last one is kept, so that its models stay loaded."""
    from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

    global _last_session
    wanted = JudgeOptions(
        panel=panel,
        device=device,
        calibration=None if calibration is None else str(calibration),
        exact=exact,
        progress=options.get("progress", PROGRESS.default),
        **JUDGING.pick(options),
    )
    if _last_session is None or _last_session.options != wanted:
        _last_session = JudgingSession(wanted)
    return _last_session


def _judged(
    session: "JudgingSession", folder: RunFolder, options: Mapping[str, Any], stale: str | None = None
) -> Report:
    try:
        return Report(session.judge(folder), _gating(options), stale, options.get("by"))
    except ModelError as error:
        error.add_note(f"The audio is kept. Judge it with: evalkit.judge({str(folder.path)!r}, panel=...)")
        raise
