"""`evalkit merge`: shards in, one run folder out."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags
from evalkit.cli.result import CommandResult
from evalkit.wording import count_of

Shards = Annotated[list[Path], typer.Argument(metavar="SHARD...", help="The run folder of every shard.")]


def merge(shards: Shards, out: flags.Out = None) -> CommandResult:
    """Join the folders of `evalkit run --shard` into one run, readings included."""
    from evalkit.listeners.panels import PANELS
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Command, Document
    from evalkit.workflows.collect.merge import merge_shards

    merged = merge_shards(shards, out)
    path, samples = str(merged.path), len(merged.samples())
    conclusion = f"Merged {count_of(samples, 'sample')} from {count_of(len(shards), 'shard')} into {path}."
    judges = {record.judge.panel.name for record in merged.judges().values()}
    panel = ["--panel", *judges] if len(judges) == 1 and judges <= set(PANELS) else []
    judge = Command(command("evalkit", "judge", merged.path, *panel), "Judge the whole run:", "Next")
    return CommandResult(
        Document(conclusion, [judge], one_line=True),
        {"path": path, "samples": samples, "shards": len(shards)},
        runs={path: merged.path},
    )
