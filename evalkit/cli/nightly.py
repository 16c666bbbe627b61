"""`evalkit nightly`, and `history` and `baseline`, which work on the nights that it records."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli import flags, output
from evalkit.cli.ending import exit_by_gates
from evalkit.errors import InputError
from evalkit.options import COLLECTING, ENDPOINT, MAX_ERRORS, RATE_LIMITS
from evalkit.reporting.safe_text import printable_lines
from evalkit.secrets import blank_fields

if TYPE_CHECKING:
    from evalkit.nightly.config import NightlyConfig
    from evalkit.nightly.job import Finished
    from evalkit.store.run_folder import RunFolder

Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="The job's YAML file.")]
Runs = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[RUN...]", help="Judge this collected night, or all its shards, and send nothing."
    ),
]
Endpoint = Annotated[str | None, ENDPOINT.but(help="In place of the config's.")]
Tags = Annotated[
    dict[str, str], COLLECTING["tags"].but(help="Beside the config's. Each set of tags has its own baseline.")
]
Build = Annotated[
    str | None,
    typer.Option("--build", metavar="NAME", help="The commit or image under test. It keeps the baseline."),
]
Limits = Annotated[flags.Values, RATE_LIMITS]
MaxErrors = Annotated[float | None, MAX_ERRORS.but(default=None)]
HistoryFolder = Annotated[
    Path | None, typer.Option("--history", metavar="DIR", help="In place of the config's.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="RUN", help="The run folder. By default a new one in the history."),
]
Reports = Annotated[
    Path | None,
    typer.Option(
        "--reports", metavar="DIR", help="For the night's reports and pages. By default in the history."
    ),
]
NoJudge = Annotated[
    bool, typer.Option("--no-judge", help="Collect only. `evalkit nightly CONFIG RUN` judges later.")
]
Nights = Annotated[
    int | None, typer.Option("--nights", metavar="N", min=1, help="How many nights. By default 60.")
]
Pin = Annotated[
    list[str] | None,
    typer.Option(
        "--pin", metavar="NIGHT", help="Pin this night: its id, the id's start, or its run. Repeatable."
    ),
]
PinLast = Annotated[
    int | None, typer.Option("--pin-last", metavar="N", min=1, help="Pin the last N valid nights.")
]


def nightly(
    config: Config,
    tags: Tags,
    limits: Limits,
    runs: Runs = None,
    max_errors: MaxErrors = None,
    build: Build = None,
    endpoint: Endpoint = None,
    history: HistoryFolder = None,
    out: Out = None,
    reports: Reports = None,
    seed: Annotated[int | None, COLLECTING["seed"]] = None,
    shard: Annotated[str | None, COLLECTING["shard"]] = None,
    no_judge: NoJudge = False,
    as_json: flags.Json = False,
) -> None:
    """Collect, judge, and compare with the baseline. Exit 1 if a gate fails, and 3 for the infrastructure."""
    from evalkit.nightly.job import Finished, NightlyJob, judge_for

    if runs and (no_judge or endpoint or shard or seed is not None):
        raise InputError("RUN is already collected, so drop --no-judge, --endpoint, --seed and --shard.")
    if shard and not no_judge:
        raise InputError(
            "A shard is only part of a night. Add --no-judge, then name every shard's folder as RUN."
        )
    if no_judge and (gated := [one.flag for one in RATE_LIMITS if limits.get(one.name) is not None]):
        raise InputError(
            f"--no-judge checks no limit, so {gated[0]} would do nothing. Give it when you judge the night."
        )
    if build is not None and not (build := build.strip()):
        raise InputError("--build is empty. Give a commit or an image, or drop it.")
    settings = _load(config, tags, history, endpoint=endpoint, build=build, max_errors=max_errors, **limits)
    job = NightlyJob(settings, reports)
    judge = None if no_judge else judge_for(job.config)
    with output.printing_aside():
        run = job.open(runs, out) if runs else job.collect(out, seed, shard)
        if note := getattr(run, "note", None):
            output.say(note, err=True)
        if not isinstance(run, Finished):
            run = job.judge(run, judge) if judge else job.check_collected(run)
    if isinstance(run, Finished):
        _tell(run, as_json)
    else:
        _tell_collected(run, config, as_json)


def history(
    config: Config,
    tags: Tags,
    history: HistoryFolder = None,
    nights: Nights = None,
    on: flags.On = None,
    as_json: flags.Json = False,
    html: flags.Html = None,
) -> None:
    """Show the nightly job's trend, and the night on which a shift began."""
    from evalkit.nightly.audio import located
    from evalkit.nightly.history import History
    from evalkit.nightly.past import TREND_NIGHTS, latest_valid, recorded_nights, trend_of
    from evalkit.nightly.redecide import Redecider
    from evalkit.nightly.reports.trend import trend_text

    settings = _load(config, tags, history)
    store = History(settings.history)
    recorded, pinned = recorded_nights(store, settings.tags), store.baseline(settings.tags)
    redecider, last = Redecider(store, settings, latest_valid(recorded)), nights or TREND_NIGHTS
    redecider.for_trend(last)
    past = redecider.past(pinned.nights if pinned else (), recorded)
    trend = located(trend_of(past.nights, past.pinned, on or settings.rate, last, past.again), store)
    if as_json:
        output.emit_json(trend)
    else:
        output.emit(printable_lines(trend_text(trend)))
    if html is not None:
        from evalkit.nightly.reports.page import write_trend_page

        output.say(f"Wrote {write_trend_page(trend, html)}", err=True)


def baseline(
    config: Config,
    tags: Tags,
    limits: Limits,
    history: HistoryFolder = None,
    pin: Pin = None,
    pin_last: PinLast = None,
) -> None:
    """Show the nightly job's baseline, or pin nights as the new one."""
    from evalkit.nightly.checks import over_limit
    from evalkit.nightly.history import History
    from evalkit.nightly.past import baseline_again, pin_baseline, why_unpinned
    from evalkit.nightly.reports.trend import baseline_text
    from evalkit.nightly.reports.wording import over_limit_sentence

    if pin and pin_last:
        raise InputError("Give --pin or --pin-last, not both.")
    settings = _load(config, tags, history, **limits)
    store = History(settings.history)
    if pin or pin_last:
        pin_baseline(store, settings.tags, pin or (), pin_last, settings)
    pinned = store.baseline(settings.tags)
    if (unpinned := why_unpinned(store, settings.tags)) or pinned is None:
        output.say(f"{unpinned} Choose nights with --pin NIGHT or --pin-last N.")
        return
    output.emit(printable_lines(baseline_text(pinned, baseline_again(store, pinned))))
    if over := over_limit(pinned.nights, store.nights(settings.tags), settings):
        output.say(over_limit_sentence(over))


def _load(path: Path, tags: dict[str, str], history: Path | None, **flagged: Any) -> "NightlyConfig":
    """The config, with the flags that were given in place of its keys."""
    from evalkit.nightly.config import load_config

    config = load_config(path)
    given = {key: value for key, value in flagged.items() if value is not None}
    places = {key: place for key, place in config.places.items() if key not in given}
    return replace(
        config,
        **given,
        places=places,
        tags=blank_fields({**config.tags, **tags}),
        history=history or config.history,
    )


def _tell(finished: "Finished", as_json: bool) -> None:
    from evalkit.nightly.reports.markdown import markdown

    if as_json:
        output.emit_json(finished.report)
    else:
        output.emit(markdown(finished.report))
    if finished.folder:
        output.say(f"The reports are in {finished.folder}.", err=True)
    exit_by_gates(finished.report.gates)


def _tell_collected(run: "RunFolder", config: Path, as_json: bool) -> None:
    samples = run.samples()
    errors = sum(bool(sample.error) for sample in samples)
    if as_json:
        output.say(
            json.dumps(
                {"path": str(run.path), "seed": run.meta.seed, "samples": len(samples), "errors": errors}
            )
        )
        return
    command = shlex.join(["evalkit", "nightly", str(config), str(run.path)])
    output.say(f"Collected {len(samples)} samples in {run.path}. Errors: {errors}.")
    output.say(f"Judge them with: {command}" + (" and the other shards" if run.meta.shard else ""))
