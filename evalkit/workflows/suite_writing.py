"""Write a YAML suite that asks again for some of what a run asked for, under the run's settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from evalkit.inputs.suites.suite import DEFAULT_REPEATS
from evalkit.records import Case, Pronunciations
from evalkit.reporting.commands import command
from evalkit.store.meta import RunMeta
from evalkit.store.outputs import write_output
from evalkit.store.run_folder import RunFolder
from evalkit.text.given import written_pronunciation
from evalkit.text.language_table import find_language, whole_tag


def write_suite(run: RunFolder, description: str, cases: Sequence[dict[str, Any]], out: Path) -> str:
    """Write the cases, each a mapping of a suite's keys, and return the command that runs them."""
    meta = run.meta
    suite = {
        "description": description,
        "repeats": DEFAULT_REPEATS,
        "voice": meta.settings.get("voice"),
        "system_prompt": meta.settings.get("system_prompt"),
        "talker_temperature": meta.settings.get("stages", {}).get("talker", {}).get("temperature"),
        "cases": list(map(_without_none, cases)),
    }
    write_output(out, yaml.safe_dump(_without_none(suite), allow_unicode=True, sort_keys=False, width=2**30))
    return _run_command(out, meta)


def case_keys(case: Case) -> dict[str, Any]:
    """Return the keys that give this case in a suite that lies in its run's folder, beside its media."""
    tag = whole_tag(case)
    keys: dict[str, Any] = {
        "prompt": case.prompt or None,
        "expect": list(case.expect) or None,
        "match": case.match,
    }
    if case.match == "exact" and [case.prompt] == [
        find_language(tag).read_aloud + one for one in case.expect
    ]:
        keys = {"read": case.expect[0]}
    keys |= {"language": tag, "pronunciations": pronunciation_keys(case.pronunciations), "tags": case.tags}
    inputs = case.inputs()
    if "history" in inputs:  # A turn that has only media must leave out its empty text.
        inputs["history"] = [{key: part for key, part in turn.items() if part} for turn in inputs["history"]]
    return {"id": case.id, **keys, **inputs}


def pronunciation_keys(pronunciations: Pronunciations) -> dict[str, list[str]] | None:
    return {word: list(map(written_pronunciation, ways)) for word, ways in pronunciations.items()} or None


def _without_none(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _run_command(suite: Path, meta: RunMeta) -> str:
    words: list[str | Path] = ["evalkit", "run", suite, "--endpoint", meta.endpoint or "URL"]
    for flag, value in (("--protocol", meta.settings.get("protocol")), ("--model", meta.model)):
        if value and not str(meta.endpoint).startswith("python:"):
            words += [flag, value]
    if meta.settings.get("as_deployed"):
        words.append("--as-deployed")
    return command(*words)
