"""A night as JUnit XML, with one test case for each gate."""

from xml.etree import ElementTree

from evalkit.gates import conclude
from evalkit.nightly.reports.wording import again_sentences, canary_sentence, configuration
from evalkit.nightly.results import NightReport
from evalkit.reporting.safe_text import printable


def junit_xml(report: NightReport) -> str:
    name = "evalkit.nightly"
    if report.tags:
        name += f"[{printable(configuration(report.tags))}]"
    states = [conclude([gate]).junit_element for gate in report.gates]
    counts = {"failures": states.count("failure"), "errors": states.count("error"), "skipped": 0}
    totals = {key: str(count) for key, count in {**counts, "tests": len(states)}.items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=name)
    properties = ElementTree.SubElement(suite, "properties")
    for key, value in _properties(report).items():
        if value is not None:
            ElementTree.SubElement(properties, "property", name=key, value=printable(str(value)))
    for gate, state in zip(report.gates, states, strict=True):
        element = ElementTree.SubElement(suite, "testcase", classname=name, name=printable(gate.name))
        if state:
            ElementTree.SubElement(element, state, message=printable(gate.reason))
        ElementTree.SubElement(element, "system-out").text = printable(gate.reason)
    remarks = [report.headline, *again_sentences(report.decided_again), canary_sentence(report)]
    ElementTree.SubElement(suite, "system-out").text = printable(" ".join(filter(None, remarks)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _properties(report: NightReport) -> dict[str, object]:
    properties: dict[str, object] = {"outcome": report.outcome, "night": report.night, "seed": report.seed}
    properties["build"] = report.build
    if summary := report.summary:
        properties |= {
            "gated_rate": report.rate,
            "trials": summary.wrong.trials,
            "wrong_rate": summary.wrong.rate,
            "garbled_rate": summary.garbled.rate,
            "flawed_rate": summary.flawed.rate,
        }
    return properties
