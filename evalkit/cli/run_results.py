"""The result of a judged run, and of a run that was only collected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evalkit.cli.result import CommandResult
from evalkit.errors import EndpointError, EvalkitError
from evalkit.gates import undecided_if
from evalkit.options import NO_LIMITS, Gating
from evalkit.wording import count_of

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.reporting.document import Block
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.collect.collected_run import CollectedRun


def judged_result(
    run: "JudgedRun",
    gating: Gating = NO_LIMITS,
    *,
    notes: Sequence[str] = (),
    stale: str | None = None,
    by: str | None = None,
    next_step: "Block | None" = None,
) -> CommandResult:
    """Summarise a run, with `notes` among its warnings. `next_step` replaces the usual last command."""
    from evalkit.reporting.results.summary import next_command, summary_document
    from evalkit.workflows.summary import summarise

    summary = summarise(run, gating, stale=stale, by=by)
    summary = replace(summary, warnings=(*notes, *summary.warnings))

    def require_a_sample() -> None:
        if summary.only_errors:
            raise EvalkitError(f"every sample is an error. The first error was: {summary.errors[0].reason}")

    document = summary_document(summary).followed_by(next_step or next_command(summary))
    return CommandResult(document, summary, summary.gates, {run.path: run}, afterwards=require_a_sample)


def collected_result(folder: "CollectedRun", gating: Gating, by: str | None = None) -> CommandResult:
    from evalkit.reporting.commands import command
    from evalkit.reporting.document import Blocks, Command, Details, Document, Fact
    from evalkit.reporting.findings import gate_fact
    from evalkit.reporting.results.flaw_summary import measures_phrase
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

    warnings = [*completeness.warnings, *resend_hint(folder)]
    if not meta.seeded:
        warnings.append("The endpoint takes no seed, so none is recorded.")
    blocks: Blocks = [
        *map(gate_fact, gates),
        *(Fact("Warning", text, "warning", wrap=False) for text in warnings),
    ]
    if errors:
        blocks.append(Fact("Errors", f"{len(errors):,}. The first is {errors[0].id}: {errors[0].error}"))
    if measures:
        blocks.append(Details([Fact("Measures", measures_phrase(measures))]))
    if len(errors) < len(samples):
        slicing = [] if by is None else ["--by", by]
        blocks.append(Command(command("evalkit", "judge", folder.path, *slicing), "Judge them:", "Next"))
    document = Document(folder.note or collected_sentence(folder), blocks, one_line=True)

    def require_an_answer() -> None:
        if len(errors) == len(samples):
            raise EndpointError(
                f"Every request in {folder.path} failed. The first error was: {errors[0].error}"
            )

    runs = {str(folder.path): folder.path}
    return CommandResult(document, data, gates, runs, seed=meta.seed, afterwards=require_an_answer)


def collected_sentence(folder: "RunFolder") -> str:
    samples = folder.samples()
    errors = sum(bool(sample.error) for sample in samples)
    failed = f" {errors:,} of them {'is an error' if errors == 1 else 'are errors'}." if errors else ""
    return f"Collected {count_of(len(samples), 'sample')} in {folder.path}.{failed}"


def resend_hint(folder: "RunFolder") -> list[str]:
    from evalkit.reporting.commands import command

    if not any(sample.error for sample in folder.samples()):
        return []
    return [f"To send the errors again, add: {command('--out', folder.path, '--resend-errors')}"]
