"""Go on instructing `read` cases in English in a run or a history that began so, as those of 0.2.0 did."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from evalkit.inputs.suites.instructions import instructed_in_english
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.store.run_folder import RunFolder
from evalkit.wording import some_of


def suite_as_asked(suite: Suite, was_asked: Callable[[Case], bool], where: str, way_out: str) -> Suite:
    """Give the English instruction to each case that `was_asked` with it, and add a note that says so."""
    in_english = {case.id: old for case in suite.cases if (old := instructed_in_english(case)) != case}
    kept = {name: case for name, case in in_english.items() if was_asked(case)}
    if not kept:
        return suite
    note = (
        f"The instruction to read aloud stays in English for {some_of(list(kept))}, as in {where}. "
        f"To give it in each text's own language, {way_out}."
    )
    cases = tuple(kept.get(case.id, case) for case in suite.cases)
    return replace(suite, cases=cases, notes=(*suite.notes, note))


def suite_as_begun(suite: Suite, folder: Path | None) -> Suite:
    """Return the suite as the run in this folder asked it, or as the runs of a sweep or a check in it did."""
    if folder is None:
        return suite
    paths = [folder] if RunFolder.exists(folder) else filter(RunFolder.exists, folder.glob("*"))
    asked = {(case.id, case.prompt) for path in paths for case in RunFolder.open(path).meta.cases}
    return suite_as_asked(
        suite, lambda case: (case.id, case.prompt) in asked, str(folder), "use a new folder"
    )
