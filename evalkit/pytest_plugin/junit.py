"""pytest writes whatever a test raises as a JUnit failure, and has no hook to say that it is an error."""

from pathlib import Path
from xml.etree import ElementTree

from evalkit import errors
from evalkit.store.outputs import write_output


def mark_errors(path: Path) -> None:
    """In a report that pytest has written, turn the failures that are evalkit's errors into errors."""
    tree = ElementTree.parse(path)
    for suite in tree.iter("testsuite"):
        for failure in suite.findall("testcase/failure"):
            if failure.get("message", "").startswith(f"{errors.__name__}."):
                failure.tag = "error"
                suite.set("failures", str(int(suite.attrib["failures"]) - 1))
                suite.set("errors", str(int(suite.attrib["errors"]) + 1))
    write_output(path, ElementTree.tostring(tree.getroot(), encoding="utf-8", xml_declaration=True))
