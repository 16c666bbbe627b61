"""A summary's lines about flaws."""

from rich.text import Text

from evalkit.reporting.flaws import kinds_phrase, reasons_phrase, unchecked_phrases
from evalkit.reporting.terminal.layout import LABEL_WIDTH, at_most, cropped, labelled, plain, wrapped
from evalkit.stats.summary import Summary

LISTED = 2


def flaw_lines(summary: Summary, width: int) -> list[Text]:
    """Under the flawed rate: its kinds, the first clips, and what went unchecked."""
    flaws, room = summary.flaws, width - LABEL_WIDTH
    lines = [] if summary.flawed.trials else [plain("no rate: no clip could be checked")]
    if flaws.clips:
        lines += wrapped(plain(kinds_phrase(flaws)), room)
        lines += [cropped(plain(f"{c.id}: {reasons_phrase(c.flaws)}"), room) for c in flaws.clips[:LISTED]]
    if unchecked := unchecked_phrases(flaws):
        text = plain(f"unchecked: {'; '.join(unchecked)}", "yellow" if flaws.lacking else "dim")
        lines += wrapped(text, room) if flaws.lacking else at_most(1 + LISTED, text, room)
    return labelled("" if summary.flawed.trials else "Flawed", lines) if summary.wrong.trials else []
