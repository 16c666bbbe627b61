"""What a collection says while it runs, on stderr."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from evalkit.inputs.suites.suite import Suite
from evalkit.reporting.safe_text import printable
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of
from evalkit.workflows.collect.collect_options import CollectOptions

NO_SEED = "This endpoint takes no seed. None is sent or recorded, and no clip can be asked for again."


@contextmanager
def progress(
    run: RunFolder, options: CollectOptions, notes: Sequence[str], done: int, total: int
) -> Iterator[Callable[[int], None]]:
    """Announce a batch and show its progress bar. Gives the function that adds samples to it."""
    if not options.progress:
        yield lambda count: None
        return
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    meta = run.meta
    seed = "as deployed" if options.as_deployed else f"seed {meta.seed}" if meta.seeded else "no seed"
    resuming = f", resuming after {done}" if done else ""
    heading = f"Collecting {total} samples from {meta.model} ({seed}) into {run.path}{resuming}"
    for line in (heading, *meta.notes, *notes):
        console.print(printable(line))
    columns = ("Collecting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda count: bar.advance(task, count)


def suite_notes(suite: Suite, options: CollectOptions) -> list[str]:
    """Say where this talker is not sent what the suite and the options seem to ask for."""
    abilities, notes = options.abilities, []
    if abilities.seed == "none":
        notes.append(NO_SEED)
    elif abilities.seed == "best effort" and options.sends_seed:
        notes.append("This endpoint takes a seed, and does not promise the same audio for it.")
    if not abilities.is_server:
        notes.append(
            "The function is given each case's first expected answer to speak, or its prompt if it has none."
        )
    elif not abilities.has_thinker:
        notes.append(
            "This endpoint has no thinker, so it speaks each case's first expected answer, or its prompt "
            "if it has none."
        )
    if suite.benchmark:
        how = f", by --protocol {options.protocol}" if abilities.is_server else ""
        notes.append(
            f"This is a {suite.benchmark} list: {count_of(options.repeats or 1, 'clip')} of each text{how}."
        )
    with_own_voice = sum(bool(case.voice or case.ref_audio) for case in suite.cases)
    if with_own_voice and options.voice not in (None, suite.voice, abilities.default_voice):
        notes.append(
            f"The voice {options.voice} is not sent for {count_of(with_own_voice, 'case')}, where the suite "
            "names another voice."
        )
    unsent = [
        name.replace("_", " ")
        for name in ("voice", "system_prompt", "talker_temperature")
        if getattr(suite, name) not in (None, getattr(options, name))
    ]
    if unsent and not abilities.has_stages:
        voice = f" The voice is {options.voice}." if options.voice else ""
        notes.append(
            f"These settings of the suite are not sent to this endpoint: {', '.join(unsent)}.{voice}"
        )
    return notes
