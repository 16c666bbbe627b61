"""The part of a summary that shows what retakes mended."""

from collections.abc import Iterator

from evalkit.reporting.document import Details, Fact, Paragraph, Section, Table
from evalkit.stats.retakes import RetakeRound, Retakes
from evalkit.wording import count_of, percent, some_of

SCREEN_ROWS = 6
"""The terminal shows the table only if it is this short."""
COLUMNS = ["attempt", "passed", "rate", "if independent", "cases done", "if independent"]
CAVEAT = (
    "Only first takes count in the rates and gates. Retakes that pass less often than independent ones "
    "would point to hard texts. A retake can also pass because the judge missed its fault."
)


def retake_sections(retakes: Retakes | None) -> Iterator[Section]:
    if retakes is None:
        return
    table = Table(COLUMNS, [_row(one, retakes.cases) for one in retakes.by_attempt], "")
    shown = table if len(retakes.by_attempt) <= SCREEN_ROWS else Details([table])
    yield Section("Retakes", [*_findings(retakes), shown, Details([Paragraph(CAVEAT)])], "retakes")


def _findings(retakes: Retakes) -> Iterator[Fact]:
    def named(cases: tuple[str, ...]) -> str:
        return f"{count_of(len(cases), 'case')}: {some_of(cases)}"

    if retakes.mended:
        yield Fact("Mended", named(retakes.mended))
    if retakes.never_passed:
        yield Fact("No pass", f"{named(retakes.never_passed)}. Listen, and rewrite the text.", "warning")
    if retakes.not_retaken:
        advice = "Repeat the run with --retakes and this judge."
        yield Fact("No retake", f"{named(retakes.not_retaken)}. {advice}", "warning")
    if not (retakes.mended or retakes.never_passed or retakes.not_retaken):
        yield Fact("Retakes", "no case needs one")


def _row(one: RetakeRound, cases: int) -> list[str]:
    return [
        str(one.attempt),
        f"{one.passed}/{one.takes}",
        "-" if one.rate is None else percent(one.rate),
        percent(one.predicted_rate),
        f"{one.cases_passed}/{cases}",
        f"{one.predicted_cases_passed:.1f}",
    ]
