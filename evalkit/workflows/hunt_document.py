"""Build the document that reports a hunt."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.reporting.commands import command
from evalkit.reporting.document import Blank, Command, Document, Fact, Statement, Table, after_blank
from evalkit.wording import count_of, panel_phrase, percent, some_of, span
from evalkit.workflows.hunt import Hunt, HuntedWord

LISTED_SUSPECTS = 5


def hunt_document(hunt: Hunt) -> Document:
    confirmed = [word for word in hunt.words if word.confirmed]
    others = [word for word in hunt.words if not word.confirmed]
    suspects = [word for word in others if word.failures]
    usual_rate = max(word.usual_rate for word in hunt.words)
    document: Document = [
        Statement(_headline(hunt)),
        Blank(),
        Fact("Run", hunt.run, wrap=False),
        Fact("Panel", panel_phrase(hunt.panel)),
        Fact("Rule", f"weak means a {hunt.on} rate over {percent(usual_rate)} in fresh samples"),
        *(Fact("Warning", warning, "warning") for warning in hunt.warnings),
        *after_blank([_table(confirmed, "Weak")] if confirmed else []),
        *after_blank([_table(suspects[:LISTED_SUSPECTS], "Suspects")] if suspects else []),
        Blank(),
    ]
    if others:
        fewest = count_of(min(word.trials for word in others), "trial")
        text = (
            f"{len(others):,} not confirmed, of which {len(suspects):,} failed. Each had at least {fewest}."
        )
        document.append(Fact("The rest", f"{text} A larger budget with the same folder continues the hunt."))
    if guessed := [word.word for word in hunt.words if word.guessed]:
        text = f"The judge guessed how to say {some_of(guessed)}. Give pronunciations to have them checked."
        document.append(Fact("Guessed", text, "warning"))
    if hunt.rerun:
        document.append(Command(hunt.rerun, label="Suite"))
    return [*document, Command(command("evalkit", "report", Path(hunt.run)), label="Listen")]


def _headline(hunt: Hunt) -> str:
    found = count_of(len(hunt.confirmed), "weak word") if hunt.confirmed else "no weak word"
    sentence = f"Confirmed {found} among {len(hunt.words):,}, in {count_of(hunt.requests, 'request')}."
    return " ".join([*(f"The hunt is incomplete: {gate.reason}." for gate in hunt.gates), sentence])


def _table(words: Sequence[HuntedWord], label: str) -> Table:
    rows = [
        [
            word.word,
            f"{word.failures}/{word.trials}",
            f"{word.fresh_failures}/{word.fresh_trials}",
            "" if word.low is None else span(word.low, word.high),
            ", ".join(failed for failed in word.failed_in[:2] if failed != word.word),
        ]
        for word in words
    ]
    last_column = "failed in" if any(row[-1] for row in rows) else ""
    header = ["word", "failed", "fresh", "95% interval", last_column]
    return Table(header, rows, label, if_too_wide="number the rows")
