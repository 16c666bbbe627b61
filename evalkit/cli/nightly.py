"""`evalkit nightly`, and `history` and `baseline`, which work on the nights that it records."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run_results import collected_sentence
from evalkit.errors import InputError
from evalkit.options import COLLECTING, ENDPOINT, LIMITS, MAX_ERRORS, MEASURE_LIMITS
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
Endpoint = Annotated[str | None, ENDPOINT.but(help="The server to ask, in place of the one in the config.")]
Tags = Annotated[
    dict[str, str],
    COLLECTING["tags"].but(help="Add a tag to those in the config. Each set of tags has its own baseline."),
]
Build = Annotated[
    str | None,
    typer.Option(
        "--build",
        metavar="NAME",
        help="The commit or image under test. Unlike a tag, it does not start a new baseline.",
    ),
]
Limits = Annotated[flags.Values, LIMITS]
MaxErrors = Annotated[float | None, MAX_ERRORS.but(default=None)]
HistoryFolder = Annotated[
    Path | None,
    typer.Option("--history", metavar="DIR", help="The history folder, in place of the one in the config."),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="RUN", help="The run folder. By default a new one in the history."),
]
Reports = Annotated[
    Path | None,
    typer.Option(
        "--reports",
        metavar="DIR",
        help="Where to write the night's reports and pages. By default in the history folder.",
    ),
]
NoJudge = Annotated[
    bool, typer.Option("--no-judge", help="Collect only. `evalkit nightly CONFIG RUN` judges later.")
]
Nights = Annotated[
    int | None, typer.Option("--nights", metavar="N", min=1, help="How many nights to show. By default 60.")
]
Pin = Annotated[
    list[str] | None,
    typer.Option(
        "--pin",
        metavar="NIGHT",
        help="Pin a night by its id, the start of its id, or its run folder. Repeatable.",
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
) -> CommandResult:
    """Collect and judge a night, and compare it with the baseline.

    It exits with 1 if a gate fails, and with 3 if the night could not be measured.
    """
    from evalkit.nightly.job import Finished, NightlyJob, judge_for

    if runs and (no_judge or endpoint or shard or seed is not None):
        raise InputError(
            "RUN is already collected, so --no-judge, --endpoint, --seed and --shard do not apply. Leave "
            "them out."
        )
    if shard and not no_judge:
        raise InputError(
            "A shard is only part of a night, so it cannot be judged alone. Collect each shard with "
            "--no-judge, and then name all their folders as RUN."
        )
    if no_judge and (gated := [limit.flag for limit in LIMITS if limits[limit.name] not in (None, {})]):
        raise InputError(
            f"--no-judge checks no limit, so {gated[0]} would do nothing. Give it when you judge the night."
        )
    if build is not None and not (build := build.strip()):
        raise InputError("--build is empty. Give a commit or an image, or drop it.")
    settings = _config_with_flags(
        config, tags, history, endpoint=endpoint, build=build, max_errors=max_errors, **limits
    )
    job = NightlyJob(settings, reports)
    judge = None if no_judge else judge_for(job.config)
    with output.printing_aside():
        run = job.open(runs, out) if runs else job.collect(out, seed, shard)
        if note := getattr(run, "note", None):
            output.say(note, err=True)
        if not isinstance(run, Finished):
            run = job.judge(run, judge) if judge else job.check_collected(run)
    if isinstance(run, Finished):
        return _night_result(run, drew_seed=not runs)
    return _collected_result(run, config)


def history(
    config: Config,
    tags: Tags,
    history: HistoryFolder = None,
    nights: Nights = None,
    on: flags.On = None,
    html: flags.Html = None,
) -> CommandResult:
    """Show the nightly job's trend, and the night on which a shift began."""
    from evalkit.nightly.audio import with_audio_state
    from evalkit.nightly.history import History
    from evalkit.nightly.past import TREND_NIGHTS, latest_valid, recorded_nights, trend_of
    from evalkit.nightly.redecide import Redecider
    from evalkit.nightly.reports.trend import trend_document

    settings = _config_with_flags(config, tags, history)
    store = History(settings.history)
    recorded, pinned = recorded_nights(store, settings.tags), store.baseline(settings.tags)
    redecider, last = Redecider(store, settings, latest_valid(recorded)), nights or TREND_NIGHTS
    redecider.for_trend(last)
    past = redecider.past(pinned.nights if pinned else (), recorded)
    trend = with_audio_state(trend_of(past.nights, past.pinned, on or settings.rate, last, past.again), store)

    def write_page(page: Path) -> Path:
        from evalkit.nightly.limits import limits_of
        from evalkit.nightly.reports.page import write_trend_page

        limits = limits_of(settings, latest_valid(recorded).default_rate)
        return write_trend_page(trend, page, limit=limits.get(trend.rate))

    return CommandResult(trend_document(trend), trend, write_page=write_page)


def baseline(
    config: Config,
    tags: Tags,
    limits: Limits,
    history: HistoryFolder = None,
    pin: Pin = None,
    pin_last: PinLast = None,
) -> CommandResult:
    """Show the nightly job's baseline, or pin nights as the new one."""
    from evalkit.nightly.checks import over_limit
    from evalkit.nightly.history import History
    from evalkit.nightly.limits import stored_measure_gates
    from evalkit.nightly.past import baseline_again, pin_baseline, why_unpinned
    from evalkit.nightly.reports.trend import baseline_document
    from evalkit.nightly.reports.wording import over_limit_sentence
    from evalkit.reporting.document import Document, Paragraph, Section
    from evalkit.reporting.findings import gate_fact

    if pin and pin_last:
        raise InputError("Give --pin or --pin-last, not both.")
    settings = _config_with_flags(config, tags, history, **limits)
    store = History(settings.history)
    if pin or pin_last:
        pin_baseline(store, settings.tags, pin or (), pin_last, settings)
    pinned = store.baseline(settings.tags)
    if (unpinned := why_unpinned(store, settings.tags)) or pinned is None:
        advice = f"{unpinned} Choose nights with --pin NIGHT or --pin-last N."
        data: dict[str, Any] = {
            "baseline": None,
            "unpinned": unpinned,
            "decided_again": (),
            "over_limit": (),
            "measures": {},
        }
        return CommandResult(Document(advice, one_line=True), data)
    again = baseline_again(store, pinned)
    document = baseline_document(pinned, again)
    if over := over_limit(pinned.nights, store.nights(settings.tags), settings):
        document = document.followed_by(Paragraph(over_limit_sentence(over), wrap=False))
    measures = {night.id: stored_measure_gates(night, store, settings) for night in pinned.nights}
    sections = [Section(f"Night {night}", [*map(gate_fact, gates)]) for night, gates in measures.items()]
    data = {"baseline": pinned, "unpinned": None, "decided_again": again, "over_limit": over}
    return CommandResult(document.followed_by(*sections), data | {"measures": measures})


def _config_with_flags(
    path: Path, tags: dict[str, str], history: Path | None, **flagged: Any
) -> "NightlyConfig":
    """Load the config, with the flags that were given in place of its keys."""
    from evalkit.nightly.config import load_config

    config = load_config(path)
    given = {key: value for key, value in flagged.items() if value not in (None, {})}
    places = {key: place for key, place in config.places.items() if key not in given}
    given |= {key: {**getattr(config, key), **pairs} for key, pairs in MEASURE_LIMITS.pick(given).items()}
    return replace(
        config,
        **given,
        places=places,
        tags=blank_fields({**config.tags, **tags}),
        history=history or config.history,
    )


def _night_result(finished: "Finished", *, drew_seed: bool) -> CommandResult:
    from evalkit.nightly.reports.night import night_document

    def name_the_folder() -> None:
        if finished.folder:
            output.say(f"The reports are in {finished.folder}.", err=True)

    report = finished.report
    return CommandResult(
        night_document(report),
        report,
        report.gates,
        runs={report.night: Path(report.summary.run)} if report.summary else {},
        seed=report.seed if drew_seed else None,
        prints_markdown=True,
        afterwards=name_the_folder,
    )


def _collected_result(run: "RunFolder", config: Path) -> CommandResult:
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Command, Document

    samples = run.samples()
    errors = sum(bool(sample.error) for sample in samples)
    judge = command("evalkit", "nightly", config, run.path)
    introduction = "Judge them, with the other shards added at the end:" if run.meta.shard else "Judge them:"
    return CommandResult(
        Document(collected_sentence(run), [Command(judge, introduction, "Next")], one_line=True),
        {"path": str(run.path), "seed": run.meta.seed, "samples": len(samples), "errors": errors},
        runs={str(run.path): run.path},
        seed=run.meta.seed,
    )
