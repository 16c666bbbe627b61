"""`evalkit merge`: shards in, one run folder out."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags
from evalkit.cli.result import CommandResult

Shards = Annotated[list[Path], typer.Argument(metavar="SHARD...", help="The run folder of every shard.")]


def merge(shards: Shards, out: flags.Out = None) -> CommandResult:
    """Join the folders of `evalkit run --shard` into one run, readings included."""
    from evalkit.reporting.document import Paragraph
    from evalkit.workflows.collect.merge import merge_shards

    merged = merge_shards(shards, out)
    path, samples = str(merged.path), len(merged.samples())
    return CommandResult(
        [Paragraph(f"Merged {samples} samples from {len(shards)} shards into {path}.", wrap=False)],
        {"path": path, "samples": samples, "shards": len(shards)},
        runs={path: merged.path},
    )
