"""`evalkit measure` and `evalkit calibrate`: a panel against labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import flags
from evalkit.cli.result import CommandResult, was_typed
from evalkit.errors import InputError
from evalkit.options import LOADING

if TYPE_CHECKING:
    from evalkit.workflows.calibrate.from_labels import Calibrated

Labels = Annotated[
    Path | None,
    typer.Option(
        "--labels",
        metavar="CSV",
        help="A CSV of id,label, such as the blind review saves. By default the manifest's labels.",
    ),
]
Inject = Annotated[
    bool,
    typer.Option(
        "--inject", help="Put known faults and flaws into the run's good clips, and count those caught."
    ),
]
Clips = Annotated[
    int,
    typer.Option(
        metavar="N",
        min=2,
        help="How many clips the sandbox speaks. With --inject, the most for each kind of fault.",
    ),
]


def measure(
    context: typer.Context,
    judging: flags.JudgingFlags,
    source: Annotated[
        Path | None,
        typer.Argument(metavar="[MANIFEST | RUN]", help="The clips. By default the sandbox speaks some."),
    ] = None,
    labels: Labels = None,
    inject: Inject = False,
    clips: Clips = 120,
    out: flags.Out = None,
) -> CommandResult:
    """Measure a panel's error rates on labelled clips, on faults cut into a run, or on sandbox speech."""
    from evalkit.reporting.document import Fact
    from evalkit.reporting.results.accuracy import injection_document, measurement_document
    from evalkit.workflows.calibrate.inject import measure_injected
    from evalkit.workflows.calibrate.measure import measure as measure_panel

    if source is None and labels is not None:
        raise InputError("--labels needs the clips that it labels. Name their manifest or run folder too.")
    if inject and (source is None or labels is not None):
        raise InputError("--inject needs a run or a manifest to cut faults into, and no --labels.")
    given = {name: value for name, value in judging.items() if was_typed(context, name)}
    if inject and source is not None:
        measured = measure_injected(source, given, clips, out)
    else:
        measured = measure_panel(given, source, labels, clips, out)
    document = injection_document(measured) if inject else measurement_document(measured)
    if source is None:
        caveat = "The stand-in talker sometimes slurs by itself, so a clip that is labelled good may not be."
        document = document.followed_by(Fact("Note", caveat))
    return CommandResult(document, measured, runs={measured.path: Path(measured.path)})


def calibrate(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A judged run folder.")],
    labels: Labels = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it. By default RUN/calibration.json.")
    ] = None,
    panel: Annotated[str | None, LOADING["panel"]] = None,
) -> CommandResult:
    """Fit a judged run's panel to your labels, and write a calibration for --calibration."""
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Blocks, Command, Fact
    from evalkit.reporting.results.accuracy import calibration_document
    from evalkit.verdicts.calibration import CALIBRATION_FILE
    from evalkit.workflows.calibrate.from_labels import calibrate as calibrate_run

    done = calibrate_run(run, labels, out or run / CALIBRATION_FILE, panel)
    written = (
        f"{done.file}. It is used only where --calibration names it, and only with the "
        f"{done.before.panel.name} panel."
    )
    blocks: Blocks = []
    if done.second_opinion:
        voting = f"{done.second_opinion} now votes, so judging with this calibration needs that model."
        blocks.append(Fact("Voter", voting))
    if done.random_labels is not None:
        blocks.append(Fact("Subsets", _subsets_sentence(done)))
    named_panel = ["--panel", panel] if panel else []
    report = command("evalkit", "report", run, "--calibration", Path(done.file), *named_panel)
    blocks += [Fact("Wrote", written), Command(report, "Use it on this run:", "Next")]
    document = calibration_document(done.before, done.after).followed_by(*blocks)
    return CommandResult(document, done, runs={str(run): run})


def _subsets_sentence(done: "Calibrated") -> str:
    labelled = done.before.good + done.before.garbled + len(done.before.errors)
    text = (
        f"{done.random_labels} of the {labelled} labels are of the random subset. Only those are used to "
        "correct a rate."
    )
    if done.random_labels == labelled:
        return text
    return f"{text} Doubtful clips are the hardest, so they raise the error rates above."
