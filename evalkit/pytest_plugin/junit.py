"""Correct the JUnit report, where pytest lists any exception of a test as a failure and never an error."""

from pathlib import Path
from xml.etree import ElementTree

from evalkit import errors
from evalkit.store.outputs import write_output


def mark_errors(path: Path) -> None:
    """Rewrite pytest's report so that the failures caused by evalkit's errors are listed as errors."""
    tree = ElementTree.parse(path)
    for suite in tree.iter("testsuite"):
        for failure in suite.findall("testcase/failure"):
            if failure.get("message", "").startswith(f"{errors.__name__}."):
                failure.tag = "error"
                suite.set("failures", str(int(suite.attrib["failures"]) - 1))
                suite.set("errors", str(int(suite.attrib["errors"]) + 1))
    write_output(path, ElementTree.tostring(tree.getroot(), encoding="utf-8", xml_declaration=True))
