"""Write a new suite of the words that failed most often in a run, to collect more samples of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import DEFAULT_REPEATS, YAML_SUFFIXES
from evalkit.records import Case, JudgedRun, Result
from evalkit.reporting.commands import command
from evalkit.stats.words.worst import WordTally
from evalkit.store.media import MediaStore
from evalkit.store.meta import RunMeta
from evalkit.store.outputs import check_output, write_output
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import whole_tag


def write_word_suite(
    run: JudgedRun, words: Sequence[WordTally], out: Path, *, in_context: bool = False
) -> str:
    """Write a case for each word, in the voice that failed it, and return the command that runs them.

    With `in_context`, each word also gets the text in which it first failed. A clip of a voice to clone is
    copied to media/ beside the suite, since a suite may only send files from its own folder.
    """
    if out.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(f"The suite is written as YAML. Give --out a name such as {out.stem}.yaml.")
    check_output(out)
    if out.exists():
        raise InputError(f"{out} exists already. Delete it, or give --out another name.")
    folder = RunFolder.open(run.path)
    meta = folder.meta
    talker = meta.settings.get("stages", {}).get("talker", {})
    cases = list(_cases(run, folder, words, in_context))
    suite = {
        "description": f"The words that failed most in {run.path}.",
        "repeats": DEFAULT_REPEATS,
        "voice": meta.settings.get("voice"),
        "system_prompt": meta.settings.get("system_prompt"),
        "talker_temperature": talker.get("temperature"),
        "cases": cases,
    }
    clips = [case["ref_audio"] for case in cases if "ref_audio" in case]
    MediaStore(out.parent).copy_from(folder.media, clips)
    write_output(out, yaml.safe_dump(_without_none(suite), allow_unicode=True, sort_keys=False, width=2**30))
    return _run_command(out, meta)


def _cases(
    run: JudgedRun, folder: RunFolder, words: Sequence[WordTally], in_context: bool
) -> Iterator[dict[str, Any]]:
    first_clips = {word.clips[0] for word in words}
    results = {result.sample.id: result for result in run.results if result.sample.id in first_clips}
    cases, has_several_languages = folder.cases(), len({word.language for word in words}) > 1
    written = set[tuple[str | None, str]]()
    for word in words:
        result = results[word.clips[0]]
        name = f"{word.word} [{word.language}]" if has_several_languages else word.word
        texts = {name: word.word} | ({f"{name} in context": result.judgement.text} if in_context else {})
        for case_id, text in texts.items():
            if (text, word.language) not in written:
                written.add((text, word.language))
                settings = _voice_and_language(result, cases.get(result.sample.case or ""))
                yield _without_none({"id": case_id, "read": text, **settings})


def _voice_and_language(result: Result, case: Case | None) -> dict[str, Any]:
    sample = result.sample
    keys: dict[str, Any] = {
        "language": whole_tag(sample),
        "pronunciations": {word: list(forms) for word, forms in sample.pronunciations.items()} or None,
    }
    if case is None:
        return keys
    clip = case.ref_audio and case.ref_audio.file
    return keys | {"voice": case.voice, "ref_audio": clip, "ref_text": case.ref_text}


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
