"""The result of a judged run, and of a run that was only collected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evalkit.cli.result import CommandResult
from evalkit.errors import EndpointError, EvalkitError
from evalkit.gates import undecided_if
from evalkit.options import NO_LIMITS, Gating

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.collect.collected_run import CollectedRun


def judged_result(
    run: "JudgedRun",
    gating: Gating = NO_LIMITS,
    *,
    notes: Sequence[str] = (),
    stale: str | None = None,
    by: str | None = None,
) -> CommandResult:
    """Summarise a run, with `notes` among its warnings."""
    from evalkit.reporting.results.summary import summary_document
    from evalkit.workflows.summary import summarise

    summary = summarise(run, gating, stale=stale, by=by)
    summary = replace(summary, warnings=(*notes, *summary.warnings))

    def require_a_sample() -> None:
        if summary.only_errors:
            raise EvalkitError(f"every sample is an error. The first: {summary.errors[0].reason}")

    return CommandResult(
        summary_document(summary), summary, summary.gates, {run.path: run}, afterwards=require_a_sample
    )


def collected_result(folder: "CollectedRun", gating: Gating, by: str | None = None) -> CommandResult:
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Command, Details, Document, Paragraph
    from evalkit.reporting.results.flaw_summary import measures_phrase
    from evalkit.reporting.results.summary import gate_fact
    from evalkit.stats.flaws import spreads
    from evalkit.workflows.export import delivered
    from evalkit.workflows.measure_gates import measure_gates
    from evalkit.workflows.planned import check_collected

    meta, samples = folder.meta, folder.samples()
    errors = [sample for sample in samples if sample.error]
    completeness = check_collected(folder, gating.max_errors)
    gates = undecided_if(folder.stale, measure_gates(folder, gating))
    measures = spreads((sample.id, delivered(folder, sample)) for sample in samples)
    data: dict[str, Any] = {"path": str(folder.path), "seed": meta.seed, "samples": len(samples)}
    data |= {"errors": len(errors), "seeded": meta.seeded, "sent": folder.sent, "kept_at": folder.kept_at}
    data |= {"completeness": completeness, "measures": measures, "gates": gates}

    lines = [folder.note or f"Collected {len(samples)} samples in {folder.path}."]
    if measures:
        lines.append(f"Measures, {measures_phrase(measures)}")
    if not meta.seeded:
        lines.append("The endpoint takes no seed, so none is recorded.")
    if errors:
        lines.append(f"Errors: {len(errors)}. The first, {errors[0].id}: {errors[0].error}")
    lines += [*completeness.warnings, *resend_hint(folder)]
    document: Document = [Paragraph(line, wrap=False) for line in lines]
    if len(errors) == len(samples):
        document = [Details(document)]  # In a terminal, the error below says it all.
    else:
        slicing = [] if by is None else ["--by", by]
        document.append(Command(command("evalkit", "judge", folder.path, *slicing), "Judge them with:"))
        document += map(gate_fact, gates)

    def require_an_answer() -> None:
        if len(errors) == len(samples):
            raise EndpointError(f"Every request in {folder.path} failed. The first: {errors[0].error}")

    runs = {str(folder.path): folder.path}
    return CommandResult(document, data, gates, runs, seed=meta.seed, afterwards=require_an_answer)


def resend_hint(folder: "RunFolder") -> list[str]:
    from evalkit.reporting.commands import command

    if not any(sample.error for sample in folder.samples()):
        return []
    return [f"To send the errors again, add: {command('--out', folder.path, '--resend-errors')}"]
