"""`--markdown`: a result to paste, with its runs' settings and the command that repeats it."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import typer

from evalkit.cli.repeat import repeat_section
from evalkit.cli.result import CommandResult
from evalkit.errors import InputError
from evalkit.records import JudgedRun, Rate
from evalkit.reporting.document import Blocks, Clips, Paragraph, Section
from evalkit.reporting.markdown.render import as_markdown
from evalkit.reporting.results.flaw_summary import flawed_clips
from evalkit.reporting.settings import SHOWN_RUNS, settings_of, settings_section
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.summary import summarise

CLIPS_PER_RUN = 5


def bug_report(result: CommandResult, context: typer.Context, *, unfolded: bool) -> str:
    settings, clips = {}, list[Section]()
    for name, given in result.runs.items():
        run = _with_verdicts(given) if result.clips_on else given
        if isinstance(run, Path):
            settings[name] = settings_of(RunFolder.open(run).meta)
            continue
        settings[name] = settings_of(RunFolder.open(run.path).meta, run.panel)
        if result.clips_on and len(settings) <= SHOWN_RUNS:
            clips.append(_counted_clips(name, run, result.clips_on))
    ending: Blocks = [repeat_section(context, result.seed), Paragraph(f"evalkit {version('evalkit')}")]
    document = result.document.followed_by(*clips, settings_section(settings))
    return as_markdown(document, ending, unfolded=unfolded)


def _with_verdicts(run: JudgedRun | Path) -> JudgedRun | Path:
    """Load a run's verdicts, if it has any. The runs of a waveform check need not be judged."""
    if isinstance(run, Path):
        with suppress(InputError):
            return load_results(run)
    return run


def _counted_clips(name: str, run: JudgedRun, on: Rate) -> Section:
    summary = summarise(run)
    if on == "flawed":
        return flawed_clips(summary, f"Flawed clips of {name}", CLIPS_PER_RUN)
    failing = [clip for clip in summary.failing if clip.verdict.counts_as(on)]
    return Section("", [Clips(f"Garbled clips of {name}", failing, CLIPS_PER_RUN)])
