"""Write a new suite of the words that failed most often in a run, to collect more samples of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import YAML_SUFFIXES
from evalkit.records import Case, JudgedRun, Result
from evalkit.stats.words.worst import WordTally
from evalkit.store.media import MediaStore
from evalkit.store.outputs import check_output
from evalkit.store.run_folder import RunFolder
from evalkit.text.language_table import whole_tag
from evalkit.workflows.suite_writing import pronunciation_keys, write_suite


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
    cases = list(_cases(run, folder, words, in_context))
    clips = [case["ref_audio"] for case in cases if case.get("ref_audio")]
    MediaStore(out.parent).copy_from(folder.media, clips)
    return write_suite(folder, f"The words that failed most in {run.path}.", cases, out)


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
                yield {"id": case_id, "read": text, **settings}


def _voice_and_language(result: Result, case: Case | None) -> dict[str, Any]:
    sample = result.sample
    keys: dict[str, Any] = {
        "language": whole_tag(sample),
        "pronunciations": pronunciation_keys(sample.pronunciations),
    }
    if case is None:
        return keys
    clip = case.ref_audio and case.ref_audio.file
    return keys | {"voice": case.voice, "ref_audio": clip, "ref_text": case.ref_text}
