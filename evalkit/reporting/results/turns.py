"""The part of a summary that shows whether faults or the voice change as a conversation goes on."""

from collections.abc import Iterator

from evalkit.links import counted
from evalkit.reporting.document import Cell, Details, Fact, Paragraph, Section, Table, clip_count
from evalkit.stats.turns import ByTurn, Trend, TurnCounts
from evalkit.wording import count_of

ALPHA = 0.05
LABELS = {
    "wrong": "wrong or broken",
    "garbled": "garbled",
    "flawed": "flawed",
    "thinker_faults": "thinker faults",
    "other_voice": "other voice",
}
CAVEAT = (
    "Each turn has its own text, so a harder text can explain a change as well as a later turn can. "
    "Only a steady rise or fall is tested."
)


def turn_sections(by_turn: ByTurn | None) -> Iterator[Section]:
    if by_turn is None:
        return
    table = Table(["turn", *LABELS.values(), "errors", "first audio"], list(map(_row, by_turn.turns)), "")
    yield Section("By turn", [_finding(by_turn), Details([table, Paragraph(CAVEAT)])], "turns")


def _finding(by_turn: ByTurn) -> Fact:
    trends = by_turn.trends
    if not trends:
        return Fact("Turns", "no conversation has two replies that count")
    changes = [_change(name, trend) for name, trend in trends.items() if trend.p_value < ALPHA]
    subject = "faults or the voice" if "other_voice" in trends else "faults"
    clauses = changes or [f"no evidence that {subject} change with the turn"]
    if "other_voice" not in trends:
        clauses = [*clauses, "the voice could not be compared"]
    return Fact("Turns", "; ".join(clauses), "warning" if changes else "plain")


def _change(name: str, trend: Trend) -> str:
    direction = "rises" if trend.late > trend.early else "falls"
    evidence = f"late in {count_of(trend.late, 'conversation')}, early in {trend.early}"
    return f"{LABELS[name]} {direction} with the turn ({evidence}, p = {trend.p_value:.2g})"


def _row(counts: TurnCounts) -> list[Cell]:
    faults = {name: counts.faults[name] for name in LABELS}
    cells = [clip_count(c.failures, c.trials, name, f"turn: {counts.turn}") for name, c in faults.items()]
    wait = "-" if counts.median_first_audio_s is None else f"{counts.median_first_audio_s:.2f} s"
    errors = counted(counts.errors, str(counts.errors), "error", f"turn: {counts.turn}")
    return [str(counts.turn), *cells, errors, wait]
