"""A German `read` case as release 0.2.0 asked it, in English, and as it is asked today."""

import json

from evalkit.inputs.suites.instructions import ENGLISH_INSTRUCTION
from evalkit.inputs.suites.suite import load_suite


def write_old_and_new_suite(folder):
    """Write two suites of one name, which differ only in the instruction, and return their paths."""
    old, new = folder / "old.yaml", folder / "new.yaml"
    suite = {"name": "hallo", "language": "de", "repeats": 1}
    new.write_text(json.dumps(suite | {"cases": [{"id": "hallo", "read": "Hallo"}]}))
    match = load_suite(new).cases[0].match
    case = {"id": "hallo", "prompt": ENGLISH_INSTRUCTION + "Hallo", "expect": "Hallo", "match": match}
    old.write_text(json.dumps(suite | {"cases": [case]}))
    return old, new
