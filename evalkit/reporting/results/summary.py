"""The document of a judged run: a short summary, which leaves out whatever has nothing to say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.links import Link, joined, linked
from evalkit.options import MAX_ERRORS
from evalkit.reporting.commands import command
from evalkit.reporting.document import (
    Block,
    Blocks,
    Clips,
    Command,
    Details,
    Document,
    Drawing,
    Fact,
    IfRoom,
    Section,
    clip_count,
)
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.results.benchmark import benchmark_paragraphs
from evalkit.reporting.results.flaw_summary import flaw_facts
from evalkit.reporting.results.judges import ci_mistakes
from evalkit.reporting.results.retakes import retake_sections
from evalkit.reporting.results.run_conclusion import run_conclusion
from evalkit.reporting.results.run_details import detail_sections, sample_listings
from evalkit.reporting.results.slice_tables import run_slices
from evalkit.reporting.results.turns import turn_sections
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.summary import Remark, Summary
from evalkit.wording import NAMED, count_of, kind_of_rate, some_of

LISTED_REASONS = 2
GUESSED_NAMED = 30


def summary_document(summary: Summary) -> Document:
    """Build a run's summary. Each front end adds its own next step."""
    clips: Blocks = [Clips("Garbled clips", summary.failing), *ci_mistakes(summary)]
    return Document(
        run_conclusion(summary),
        [
            *_gates(summary),
            *_warnings(summary),
            Drawing("rates"),
            Drawing("player_notice", otherwise=[*clips, Details(sample_listings(summary))]),
            *_dead_cases(summary),
            *other_findings(summary),
            *retake_sections(summary.retakes),
            *turn_sections(summary.by_turn),
            *_benchmark(summary),
            *run_slices(summary),
            Details(detail_sections(summary)),
        ],
        one_screen=True,
    )


def next_command(summary: Summary) -> Command:
    """Give the command that plays the clips or, if there are none, the one that lists the errors."""
    run = Path(summary.run)
    if summary.only_errors:
        line = command("evalkit", "export", run, "--format", "tsv", "--columns", "id,reason")
        return Command(line, "List the errors:", "Next")
    flags = [] if summary.by is None else ["--by", summary.by]
    if summary.completeness.max_errors != MAX_ERRORS.default:
        flags += ["--max-errors", str(summary.completeness.max_errors)]
    line = command("evalkit", "report", run, *flags)
    return Command(line, "Write a page that plays the clips. Add --details for every figure.", "Next")


def _gates(summary: Summary) -> Iterator[Fact]:
    """Yield each gate. One that passed a limit on a rate also gives the count that it passed with."""
    for gate in summary.gates:
        if gate.passed and isinstance(gate, LimitGate) and gate.on != "thinker_faults":
            count = summary.rates[gate.on]
            share = clip_count(count.failures, count.trials, gate.on)
            if (count.rate or 0) <= gate.limit:  # A night can also pass because chance explains its rate.
                gate = replace(gate, reasons=(joined(share, " is within the limit"), *gate.reasons))
        yield gate_fact(gate)


def _warnings(summary: Summary) -> Iterator[Fact]:
    """Yield the warnings, except that of an incomplete run if the conclusion and a gate have said it all."""
    is_said = any(summary.completeness.finding in gate.reason for gate in summary.gates)
    said = summary.completeness.warnings if is_said and summary.garbled.trials else []
    yield from (Fact("Warning", warning, "warning") for warning in summary.warnings if warning not in said)


def _dead_cases(summary: Summary) -> Iterator[Fact]:
    dead = {c.case: rate for rate, tally in reversed(summary.rates.items()) for c in tally.cases if c.dead}
    if dead:
        named = [
            linked(f"{case} (always {rate})", Link(kind_of_rate(rate), f"case: {case}"))
            for case, rate in dead.items()
        ]
        yield Fact(
            "Dead", joined(f"{count_of(len(dead), 'case')} failed every time: ", some_of(named)), "bad"
        )


def other_findings(summary: Summary) -> Iterator[Block]:
    """Yield what is amiss apart from the verdicts: flaws, texts, errors, and what could not be checked."""
    yield from flaw_facts(summary)
    faults, errors, warned = summary.thinker_faults, summary.errors, summary.sample_warnings
    yield from _remarks("Thinker", count_of(len(faults), "fault"), faults, "thinker fault")
    yield from _remarks("Errors", f"{len(errors):,}, left out of the rates", errors, "error")
    yield from _remarks("Warned", count_of(len(warned), "sample"), warned, "warning")
    if words := summary.guessed_words:
        lead = f"{count_of(len(words), 'word')} with a guessed pronunciation, not checked in full"
        first, many = (
            linked(f"{lead}: {some_of(words, count)}", Link("guessed")) for count in (NAMED, GUESSED_NAMED)
        )
        yield Details(
            [Fact("Guessed", many, "warning")], brief=[Fact("Guessed", first, "warning", max_lines=1)]
        )


def _remarks(label: str, count: str, remarks: Sequence[Remark], kind: str) -> Iterator[IfRoom]:
    """Give a count with the first few ids and the commonest reasons, or in one line with only one reason."""
    if not remarks:
        return
    head = f"{count}: {some_of([remark.id for remark in remarks])}"
    reasons = [why for why, _ in Counter(remark.reason for remark in remarks).most_common(LISTED_REASONS)]
    examples = [f"{some_of([one.id for one in remarks if one.reason == why], 1)}: {why}" for why in reasons]
    if len(reasons) == 1:
        facts = [Fact(label, linked(f"{head}: {reasons[0]}", Link(kind)), max_lines=1 + LISTED_REASONS)]
    else:
        facts = [Fact(label, linked(head, Link(kind)), max_lines=1)]
        facts += [Fact("", example, max_lines=1) for example in examples]
    yield IfRoom(facts, [Fact(label, f"{count}: {examples[0]}", max_lines=1)])


def _benchmark(summary: Summary) -> Iterator[Section]:
    if benchmark := summary.benchmark:
        facts = [Fact(label, text) for label, text in benchmark_paragraphs(benchmark)]
        yield Section(benchmark.name, facts, "benchmark")
