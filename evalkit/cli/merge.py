"""`evalkit merge`: shards in, one run folder out."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli import flags, output

Shards = Annotated[list[Path], typer.Argument(metavar="SHARD...", help="The run folder of every shard.")]


def merge(shards: Shards, out: flags.Out = None) -> None:
    """Join the folders of `evalkit run --shard` into one run, readings included."""
    from evalkit.workflows.collect.merge import merge_shards

    merged = merge_shards(shards, out)
    output.say(f"Merged {len(merged.samples())} samples from {len(shards)} shards into {merged.path}.")
