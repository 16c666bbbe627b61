"""A night as JUnit XML: a failure for each gate that failed, and an error for the infrastructure."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from evalkit.nightly.reports.wording import (
    DRIFTS,
    again_sentences,
    builds_phrase,
    canary_sentence,
    configuration,
    limit_phrase,
    rise_phrase,
)
from evalkit.nightly.results import NightReport
from evalkit.reporting.safe_text import printable

TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    name: str
    state: Literal["failure", "error", "skipped"] | None
    message: str


def junit_xml(report: NightReport) -> str:
    cases, name = list(_cases(report)), "evalkit.nightly"
    if report.tags:
        name += f"[{printable(configuration(report.tags))}]"
    totals = {key: str(sum(case.state == state for case in cases)) for key, state in TOTALS.items()}
    totals["tests"] = str(len(cases))
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=name)
    properties = ElementTree.SubElement(suite, "properties")
    for key, value in _properties(report).items():
        if value is not None:
            ElementTree.SubElement(properties, "property", name=key, value=printable(str(value)))
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=name, name=printable(case.name))
        if case.state:
            ElementTree.SubElement(element, case.state, message=printable(case.message))
        ElementTree.SubElement(element, "system-out").text = printable(case.message)
    ElementTree.SubElement(suite, "system-out").text = printable(report.headline)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _cases(report: NightReport) -> Iterator[_Case]:
    if report.decided_again:
        yield _Case("decided again", None, " ".join(again_sentences(report.decided_again)))
    if report.problems:
        yield _Case("infrastructure", "error", " ".join([report.headline, *report.problems[1:]]))
        return
    yield _Case("infrastructure", None, "Enough samples were collected and judged.")
    builds = builds_phrase(report.builds) if report.builds else ""
    for check in report.limits:
        message = limit_phrase(check) + builds * (not check.passed)
        yield _Case(f"limit {check.on}", None if check.passed else "failure", message)
    if not any(test.test == "baseline" for test in report.tests):
        yield _Case("baseline", "skipped", report.unpinned or report.headline)
    for test in report.tests:
        name = f"case {test.case}" if test.case else test.test
        message = rise_phrase(test, report.rate) + builds * test.failed
        yield _Case(name, "failure" if test.failed else None, message)
    yield from _drifts(report)
    if report.thinker_gate_passed is not None:
        state = "within" if report.thinker_gate_passed else "over"
        yield _Case(
            "thinker",
            None if report.thinker_gate_passed else "failure",
            f"Thinker faults are {state} the limit.",
        )
    if canary := canary_sentence(report):
        yield _Case("canary", None, canary)


def _drifts(report: NightReport) -> Iterator[_Case]:
    if not (report.drift and report.gates_on_flaws):
        return
    for kind, name in DRIFTS.items():
        if changes := [reason for changed, reason in report.drift.changes if changed is kind]:
            yield _Case(name, "failure", "; ".join(changes))
        elif kind in report.drift.unchecked:
            yield _Case(name, "skipped", report.drift.unchecked[kind])
        else:
            yield _Case(name, None, f"The usual {name} is the baseline's.")


def _properties(report: NightReport) -> dict[str, object]:
    found: dict[str, object] = {"outcome": report.outcome, "night": report.night, "seed": report.seed}
    found["build"] = report.build
    if summary := report.summary:
        found |= {
            "gated_rate": report.rate,
            "trials": summary.wrong.trials,
            "wrong_rate": summary.wrong.rate,
            "garbled_rate": summary.garbled.rate,
            "flawed_rate": summary.flawed.rate,
        }
    return found
