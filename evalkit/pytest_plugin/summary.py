"""The `speech` section at the end of a session."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit.wording import count_of, percent, span

Record = Mapping[str, Any]
OUTCOME_WIDTH = 7
FOLDED = ("clips", "waveforms")


def summary_lines(records: Sequence[Record], seed: int, path: Path, *, verbose: bool) -> list[str]:
    """Give each gate a line. Unless `verbose`, single clips that passed share one, as do waveform checks."""
    shown = [record for record in records if verbose or not any(_passed(record, key) for key in FOLDED)]
    lines = [_line(record) for record in sorted(shown, key=lambda record: record["name"])]
    if folded := [] if verbose else [record for record in records if _passed(record, "clips")]:
        clips = sum(record["properties"]["trials"] for record in folded)
        lines.append(
            f"{'passed':<{OUTCOME_WIDTH}} {count_of(clips, 'clip')} in {count_of(len(folded), 'test')}"
        )
    if not verbose and (checks := sum(_passed(record, "waveforms") for record in records)):
        lines.append(f"{'passed':<{OUTCOME_WIDTH}} {count_of(checks, 'waveform check')}")
    judged = [record for record in records if "listeners" in record]
    lines += dict.fromkeys(warning for record in judged for warning in record["warnings"])
    if (copies := len({record["worker"] for record in judged})) > 1:
        lines.append(
            f"{copies} workers each loaded the models. To load them only once, add --dist loadgroup."
        )
    if judged:
        listeners = " and ".join(sorted({record["listeners"] for record in judged}))
        lines += [f"Judged by {listeners}. Repeat with --speech-seed={seed}", f"Run folder: {path}"]
    return lines


def _passed(record: Record, kind: str) -> bool:
    return kind in record and record["properties"]["outcome"] == "passed"


def _line(record: Record) -> str:
    facts = record["properties"]
    parts = [_rate(facts, rate) for rate in ("wrong", "garbled") if facts.get("trials")]
    if facts.get("flawed_trials") and (facts["flawed"] or facts.get("on") == "flawed"):
        parts.append(_rate(facts, "flawed"))
    if facts.get("errors"):
        parts.append(count_of(facts["errors"], "error"))
    return f"{facts['outcome']:<{OUTCOME_WIDTH}} {record['name']}: {', '.join(parts) or record['reason']}"


def _rate(facts: Mapping[str, Any], rate: str) -> str:
    trials = facts.get(f"{rate}_trials", facts["trials"])
    count = f"{rate} {facts[rate]}/{trials}"
    if trials == 1:
        return count
    interval = span(facts.get(f"{rate}_low"), facts.get(f"{rate}_high"))
    return f"{count} = {percent(facts[f'{rate}_rate'])} ({interval})"
