"""Printing a judged run's summary, and ending the command by its gates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import typer

from evalkit.cli.ending import exit_by_gates
from evalkit.cli.output import emit_json, show
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.records import JudgedRun


def tell_summary(
    run: "JudgedRun",
    *,
    as_json: bool = False,
    markdown: typer.Context | None = None,
    notes: Sequence[str] = (),
    stale: str | None = None,
    **limits: Any,
) -> None:
    """Print a run's summary, with `notes` among its warnings, and exit as its gates decide.

    `markdown` is the command that asked for that form.
    """
    from evalkit.reporting.terminal.summary import summary_lines
    from evalkit.workflows.summary import summarise

    summary = summarise(run, stale=stale, **limits)
    summary = replace(summary, warnings=(*notes, *summary.warnings))
    if as_json:
        emit_json(summary)
    elif markdown:
        from evalkit.cli.markdown.output import emit_summary

        emit_summary(markdown, summary)
    else:
        show(lambda width: summary_lines(summary, width))
    if summary.only_errors:
        raise EvalkitError(f"every sample is an error. The first: {summary.errors[0].reason}")
    if summary.gates:
        exit_by_gates(summary.gates)
