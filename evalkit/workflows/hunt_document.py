"""Build the document that reports a hunt."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.reporting.commands import command
from evalkit.reporting.document import Blank, Blocks, Command, Details, Document, Fact, Table, after_blank
from evalkit.wording import count_of, panel_phrase, percent, some_of, span
from evalkit.workflows.hunt import Hunt, HuntedWord

LISTED_SUSPECTS = 5
NAMED = 5


def hunt_document(hunt: Hunt) -> Document:
    confirmed = [word for word in hunt.words if word.confirmed]
    others = [word for word in hunt.words if not word.confirmed]
    suspects = [word for word in others if word.failures]
    usual_rate = max(word.usual_rate for word in hunt.words)
    rule = f"A word is weak if its {hunt.on} rate in fresh samples is shown to be over {percent(usual_rate)}."
    blocks: Blocks = [
        *(Fact("Warning", warning, "warning") for warning in hunt.warnings),
        *after_blank([_table(confirmed, "Weak")] if confirmed else []),
        *after_blank([_table(suspects[:LISTED_SUSPECTS], "Suspects")] if suspects else []),
        Blank(),
    ]
    if others:
        fewest = count_of(min(word.trials for word in others), "time")
        rest = count_of(len(others), "unconfirmed word")
        text = f"{len(suspects):,} of {rest} failed at least once."
        text += f" Each was tried at least {fewest}."
        blocks.append(
            Fact("The rest", f"{text} To go on, repeat the hunt in the same folder with a larger budget.")
        )
    if guessed := [word.word for word in hunt.words if word.guessed]:
        text = f"The judge guessed how to say {some_of(guessed)}. Give pronunciations to have them checked."
        blocks.append(Fact("Guessed", text, "warning"))
    facts = [Fact("Rule", rule), Fact("Run", hunt.run, wrap=False), Fact("Panel", panel_phrase(hunt.panel))]
    blocks += [Details(facts), Command(command("evalkit", "report", Path(hunt.run)), label="Listen")]
    if hunt.rerun:
        blocks.append(Command(hunt.rerun, "Try the weak words again, as a suite:", "Next"))
    return Document(_conclusion(hunt), blocks)


def _conclusion(hunt: Hunt) -> str:
    words, requests = count_of(len(hunt.words), "word"), count_of(hunt.requests, "request")
    if weak := [word.word for word in hunt.words if word.confirmed]:
        sentence = f"The talker says {len(weak):,} of {words} badly: {some_of(weak, NAMED)}."
    else:
        sentence = f"No weak word was confirmed, in {requests} for {words}."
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
