"""The part of a summary that shows what retakes mended."""

from collections.abc import Iterator

from evalkit.links import joined, naming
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
    table = Table(COLUMNS, [_row(one, retakes) for one in retakes.by_attempt], "")
    yield Section("Retakes", [*_findings(retakes), Details([table, Paragraph(CAVEAT)])], "retakes")


def _findings(retakes: Retakes) -> Iterator[Fact]:
    def named(cases: tuple[str, ...], group: str) -> str:
        """Link the cases to their first takes. The retakes are a run of their own, which the page lacks."""
        ids = [sample for case in cases for sample in retakes.failed_ids[case]]
        return joined(
            naming(ids, count_of(len(cases), "case"), f"first takes: {group}"), f": {some_of(cases)}"
        )

    if mended := retakes.mended:
        rule = "Only first takes count in the rates."
        yield Fact("Retakes", joined("A retake mended ", named(mended, "mended"), f". {rule}"))
    if failed := retakes.never_passed:
        text = joined("Every take failed in ", named(failed, "never passed"), f". {REWRITE}")
        yield Fact("Retakes", text, "warning")
    if waiting := retakes.not_retaken:
        advice = "Repeat the run with --retakes and this judge."
        text = joined("No retake is judged yet for ", named(waiting, "not retaken"), f". {advice}")
        yield Fact("Retakes", text, "warning")
    if not (retakes.mended or retakes.never_passed or retakes.not_retaken):
        yield Fact("Retakes", "No case needed one.")


def _row(one: RetakeRound, retakes: Retakes) -> list[str]:
    return [
        str(one.attempt),
        naming(
            retakes.passed_ids if one.attempt == 1 else (), f"{one.passed}/{one.takes}", "first takes: passed"
        ),
        "-" if one.rate is None else percent(one.rate),
        percent(one.predicted_rate),
        f"{one.cases_passed}/{retakes.cases}",
        f"{one.predicted_cases_passed:.1f}",
    ]
