"""The functions that `import evalkit` offers to notebooks and scripts.

None of them uses asyncio, so they work inside a running event loop. Each imports the stages that it needs:
opening a run pays for neither the HTTP client nor the signal checks.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.api.results import Location, Report
from evalkit.errors import InputError, ModelError
from evalkit.workflows.judge.results import load_results

if TYPE_CHECKING:
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.judge.job import Judge

__all__ = ["Report", "collect", "judge", "load", "run"]

Talker = str | Callable[..., Any]
COLLECTING = (
    *("protocol", "model", "system_prompt", "fixed_seed", "deploy_config", "as_deployed", "stream"),
    *("extra_body", "bursts", "shard", "tags", "timeout_s", "retries", "wait_s", "progress"),
)
LISTENING = (
    "forced_model",
    "ci_model",
    "phoneme_model",
    "engine",
    "ci_english",
    "cache",
    "threshold",
    "progress",
)
READING = ("audio_column", "text_column", "id_column", "audio_dir")
"""The further options of each stage. These names are public."""

_last_judge: "Judge | None" = None

# Without ipywidgets, rich draws no progress bar in a notebook. It need not say so at every call.
warnings.filterwarnings("ignore", 'install "ipywidgets"', UserWarning, "rich")


def collect(
    suite: Location,
    endpoint: Talker,
    *,
    repeats: int | None = None,
    seed: int | None = None,
    concurrency: int = 1,
    voice: str | None = None,
    talker_temperature: float | None = None,
    out: Location | None = None,
    **options: Any,
) -> Path:
    """Send a suite to a talker, keep the audio, and return the run folder. No model is loaded.

    `endpoint` is a server's URL, or a function from a text and a seed to audio. The same `out` again resumes.
    Further options: protocol, model, system_prompt, fixed_seed, deploy_config, as_deployed, stream,
    extra_body, bursts, shard, tags, timeout_s, retries, wait_s, progress.
    """
    from evalkit.workflows.collect import job as collecting

    _require_known(options, COLLECTING)
    settings = collecting.CollectOptions(
        endpoint,
        repeats=repeats,
        seed=seed,
        concurrency=concurrency,
        voice=voice,
        talker_temperature=talker_temperature,
        **options,
    )
    return collecting.collect(suite, settings, None if out is None else Path(out)).path


def judge(
    source: Report | Location | Iterable[Location],
    *,
    text: str | None = None,
    language: str | None = None,
    out: Location | None = None,
    panel: str = "full",
    device: str = "auto",
    calibration: Location | None = None,
    exact: bool = False,
    **options: Any,
) -> Report:
    """Judge a run, a manifest, a folder of clips, or audio files with their `text`, as `evalkit judge` does.

    Further options: audio_column, text_column, id_column, audio_dir, forced_model, ci_model, phoneme_model,
    engine, ci_english, cache, threshold, progress.
    """
    from evalkit.workflows.judge.sources import open_source

    _require_known(options, (*READING, *LISTENING))
    listeners = _judge_for(panel, device, calibration, exact, options)
    paths = (
        [Path(source)] if isinstance(source, str | Report | os.PathLike) else [Path(path) for path in source]
    )
    if not paths:
        raise InputError("There is nothing to judge: the list of files is empty.")
    folder = open_source(
        paths, text, None if out is None else Path(out), language, **_among(options, READING)
    )
    return _judged(listeners, folder)


def run(
    suite: Location,
    endpoint: Talker,
    *,
    repeats: int | None = None,
    seed: int | None = None,
    concurrency: int = 1,
    voice: str | None = None,
    talker_temperature: float | None = None,
    out: Location | None = None,
    panel: str = "full",
    device: str = "auto",
    calibration: Location | None = None,
    exact: bool = False,
    **options: Any,
) -> Report:
    """`collect`, then `judge`, as `evalkit run` does. It takes the further options of both."""
    from evalkit.store.run_folder import RunFolder

    _require_known(options, (*COLLECTING, *LISTENING))
    listeners = _judge_for(panel, device, calibration, exact, options)  # Refuses bad options before sending.
    path = collect(
        suite,
        endpoint,
        repeats=repeats,
        seed=seed,
        concurrency=concurrency,
        voice=voice,
        talker_temperature=talker_temperature,
        out=out,
        **_among(options, COLLECTING),
    )
    return _judged(listeners, RunFolder.open(path))


def load(
    path: Report | Location,
    *,
    panel: str | None = None,
    calibration: Location | None = None,
    threshold: float | None = None,
) -> Report:
    """Open a run that has been judged. No model is loaded."""
    return Report(load_results(os.fspath(path), panel, calibration, threshold))


def _judge_for(
    panel: str, device: str, calibration: Location | None, exact: bool, options: Mapping[str, Any]
) -> "Judge":
    """One panel's models stay loaded between calls."""
    from evalkit.workflows.judge.job import Judge, JudgeOptions

    global _last_judge
    wanted = JudgeOptions(
        panel=panel,
        device=device,
        calibration=None if calibration is None else str(calibration),
        exact=exact,
        **_among(options, LISTENING),
    )
    if _last_judge is None or _last_judge.options != wanted:
        _last_judge = Judge(wanted)
    return _last_judge


def _judged(listeners: "Judge", folder: "RunFolder") -> Report:
    try:
        return Report(listeners.judge(folder))
    except ModelError as error:
        error.add_note(f"The audio is kept. Judge it with: evalkit.judge({str(folder.path)!r}, panel=...)")
        raise


def _among(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}


def _require_known(options: Mapping[str, Any], names: Collection[str]) -> None:
    if unknown := [name for name in options if name not in names]:
        raise TypeError(
            f"There is no option {unknown[0]!r}. The further options are {', '.join(sorted({*names}))}."
        )
