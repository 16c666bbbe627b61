"""The part of a summary that shows what retakes mended."""

from collections.abc import Iterator

from evalkit.reporting.document import Details, Fact, Paragraph, Section, Table
from evalkit.stats.retakes import RetakeRound, Retakes
from evalkit.wording import count_of, percent, some_of

COLUMNS = ["attempt", "passed", "rate", "if independent", "cases done", "if independent"]
REWRITE = "Listen, and rewrite the text."
CAVEAT = (
    "Only first takes count in the rates and gates. Retakes that pass less often than independent ones "
    "would point to hard texts. A retake can also pass because the judge missed its fault."
)


def retake_sections(retakes: Retakes | None) -> Iterator[Section]:
    if retakes is None:
        return
    table = Table(COLUMNS, [_row(one, retakes.cases) for one in retakes.by_attempt], "")
    yield Section("Retakes", [*_findings(retakes), Details([table, Paragraph(CAVEAT)])], "retakes")


def _findings(retakes: Retakes) -> Iterator[Fact]:
    def named(cases: tuple[str, ...]) -> str:
        return f"{count_of(len(cases), 'case')}: {some_of(cases)}"

    if retakes.mended:
        yield Fact(
            "Retakes", f"A retake mended {named(retakes.mended)}. Only first takes count in the rates."
        )
    if retakes.never_passed:
        yield Fact("Retakes", f"Every take failed in {named(retakes.never_passed)}. {REWRITE}", "warning")
    if retakes.not_retaken:
        advice = "Repeat the run with --retakes and this judge."
        yield Fact(
            "Retakes", f"No retake is judged yet for {named(retakes.not_retaken)}. {advice}", "warning"
        )
    if not (retakes.mended or retakes.never_passed or retakes.not_retaken):
        yield Fact("Retakes", "No case needed one.")


def _row(one: RetakeRound, cases: int) -> list[str]:
    return [
        str(one.attempt),
        f"{one.passed}/{one.takes}",
        "-" if one.rate is None else percent(one.rate),
        percent(one.predicted_rate),
        f"{one.cases_passed}/{cases}",
        f"{one.predicted_cases_passed:.1f}",
    ]
