"""Suites: cases and their settings, from YAML, a table, JSON Lines or a list of prompts, or by a name."""

import hashlib
import json
import re
import string
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Literal

from evalkit.errors import InputError, Mention
from evalkit.inputs.common import language_tag, require_at_most
from evalkit.inputs.languages import Utterance, language_of, languages_of, reply_text
from evalkit.inputs.manifests.seed_tts import benchmark_of
from evalkit.inputs.pronunciations import require_readable, yaml_pronunciations
from evalkit.inputs.suites.case_inputs import InputReader
from evalkit.inputs.suites.columns import CASE_KEYS
from evalkit.inputs.suites.conversations import conversation_name, linked_turns, turn_nodes
from evalkit.inputs.suites.instructions import instructed_in_english
from evalkit.inputs.suites.prompt_tables import JSON_LINES_SUFFIXES, Fields, holds_json_rows, written_cases
from evalkit.inputs.suites.seed_list import seed_cases
from evalkit.inputs.table import read_text_or_workbook
from evalkit.inputs.workbook import WORKBOOK_SUFFIXES
from evalkit.inputs.yaml_prose import prose, prose_list
from evalkit.inputs.yaml_tree import MAX_YAML_BYTES, Node, node_of, parse_yaml
from evalkit.read_log import notes_of, read_log
from evalkit.records import INPUT_KEYS, MEDIA_KINDS, Case, Pronunciations
from evalkit.text.language_table import find_language, whole_tag, with_language

DEFAULT_REPEATS = 10
BENCHMARK_REPEATS = 1
"""A benchmark's figures are means over one clip of each text."""
ID_WORDS = 5
ID_DIGEST_CHARACTERS = 8
MAX_SAMPLES = 1_000_000
MAX_PRONUNCIATIONS = 10_000_000
"""Cases times the suite's pronunciations, since each case is stored with all of them."""
YAML_SUFFIXES = (".yaml", ".yml")
YAML_KEY = re.compile(
    r"""^[ \t]*((\{(.*?,)?[ \t]*)?["']?cases["']?|- +(prompt|read))[ \t]*:""", re.MULTILINE | re.IGNORECASE
)
"""Detects YAML in a file with another suffix."""
SUITE_KEYS = (
    "name",
    "description",
    "voice",
    "system_prompt",
    "repeats",
    "talker_temperature",
    "language",
    "pronunciations",
    "cases",
)


@dataclass(frozen=True)
class Suite:
    """Cases, and the settings that apply unless a run overrides them."""

    name: str
    cases: tuple[Case, ...]
    repeats: int = DEFAULT_REPEATS
    voice: str | None = None
    system_prompt: str | None = None
    talker_temperature: float | None = None
    benchmark: str | None = None
    """The name of the public test set whose file format it has, if any."""
    path: Path | None = field(default=None, compare=False)
    """The absolute path of the file that it was read from."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What a run should record about that file, such as an encoding other than UTF-8."""


def built_in_suites() -> dict[str, Path]:
    """Return the built-in suites by name. A wheel has them in the package, and a checkout beside it."""
    package = Path(__file__).parents[2]
    folder = package / "corpora" if (package / "corpora").is_dir() else package.parent / "corpora"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def list_built_in_suites() -> str:
    """Name the built-in suites for a message, with the versions in other languages as `one-word-LANG`."""
    names = built_in_suites()
    versions = [name.rpartition("-") for name in names if name.rpartition("-")[0] in names]
    plain = [name for name in names if name.rpartition("-") not in versions]
    patterns = sorted({f"{stem}-LANG" for stem, _, _ in versions})
    codes = sorted({code for _, _, code in versions})
    return f"{', '.join([*plain, *patterns])}, where LANG is one of {', '.join(codes)}"


def load_suite(
    source: str | Path,
    media_root: Path | None = None,
    *,
    language: str = "",
    lists_texts: bool = False,
    by: str | None = None,
) -> Suite:
    """Read the suite in a file, or else the built-in one of that name.

    The files that its cases send must lie under the suite's own folder, or under `media_root`. `language` is
    that of the cases for which the file names none. With `lists_texts`, the lines of a plain list are texts
    to read aloud, and not prompts. `by` names a table's column that the caller uses as a tag.
    """
    if media_root is not None and not Path(media_root).is_dir():
        raise InputError(
            f"{media_root} is not a folder. Give ", Mention("media_root"), " the folder that holds the media."
        )
    path = Path(source)
    if not path.is_file():
        built_in = built_in_suites()
        if str(source) not in built_in:
            raise InputError(f"{source} is neither a file nor a built-in suite ({list_built_in_suites()}).")
        path = built_in[str(source)]
    with read_log() as log:
        suite = _read_suite(
            path, InputReader([path.parent, *filter(None, [media_root])]), language, lists_texts, by
        )
    return replace(suite, path=path.absolute(), notes=notes_of(log))


def require_sample_count(cases: int, repeats: int, where: object) -> None:
    unit = f"samples ({cases:,} cases, {repeats:,} times each)"
    require_at_most(cases * repeats, MAX_SAMPLES, where, unit, "Use fewer cases or repeats.")


def row_cases(
    path: Path, rows: Iterable[tuple[int, Fields]], language: str, inputs: InputReader
) -> tuple[Case, ...]:
    """Read and check the cases of a table or a list, each given as its line and its fields."""
    return _checked(_row_cases((node_of(path, line, "a case", row) for line, row in rows), language, inputs))


def _read_suite(path: Path, inputs: InputReader, language: str, lists_texts: bool, by: str | None) -> Suite:
    text = read_text_or_workbook(path, MAX_YAML_BYTES)
    if _is_yaml(path, text):
        return _yaml_suite(path, parse_yaml(text, path, "a suite"), inputs, language)
    seed_list = seed_cases(path, text)
    rows = list(
        islice(seed_list or written_cases(path, text, lists_texts, by), MAX_SAMPLES // DEFAULT_REPEATS + 1)
    )
    if not rows:
        raise InputError(f"{path} has no prompts. Add a line for each.")
    require_at_most(len(rows), MAX_SAMPLES // DEFAULT_REPEATS, path, "cases or more")
    cases = row_cases(path, rows, language, inputs)
    benchmark = benchmark_of(path, any(case.ref_audio for case in cases)) if seed_list else None
    return Suite(path.stem, cases, BENCHMARK_REPEATS if benchmark else DEFAULT_REPEATS, benchmark=benchmark)


def _is_yaml(path: Path, text: str) -> bool:
    """Return whether to parse a file as YAML. One JSON object with `cases` counts as YAML too."""
    suffix = path.suffix.lower()
    if suffix in (*JSON_LINES_SUFFIXES, *WORKBOOK_SUFFIXES):
        return False
    return (
        suffix in YAML_SUFFIXES
        or bool(YAML_KEY.search(text))
        or (suffix == ".json" and not holds_json_rows(path, text))
    )


def _row_cases(nodes: Iterable[Node], language: str, inputs: InputReader) -> Iterator[tuple[Node, Case]]:
    """Read the rows of a table or a list as cases.

    A list cannot give ids, so a default id that is already in use gets a digest of the case's request.
    Seeds follow from ids, so the digest does not depend on the language of an instruction to read aloud.
    """
    first_by_id: dict[str, Case] = {}
    for node, case in _read_cases(nodes, language, {}, inputs):
        if not case.prompt.strip(string.punctuation + " ") and not case.turns[-1].media:
            raise node.error(f"{case.prompt!r} is only punctuation, not a prompt. Delete the line.")
        for identity in (lambda case: instructed_in_english(case).prompt, _request_key):
            first = first_by_id.setdefault(case.id, case)
            if (
                first is not case
                and not case.turn
                and identity(first) != identity(case)
                and "id" not in node.mapping()
            ):
                digest = hashlib.sha256(identity(case).encode()).hexdigest()[:ID_DIGEST_CHARACTERS]
                case = replace(case, id=f"{case.id}-{digest}")
        yield node, case


def _request_key(case: Case) -> str:
    """Describe what a case sends. Files count by name, so that editing one keeps the case's id and seeds."""
    return json.dumps([instructed_in_english(case).prompt, case.inputs(lambda medium: medium.name)])


def _checked(cases: Iterable[tuple[Node, Case]]) -> tuple[Case, ...]:
    """Refuse an id that comes twice, and give each case without a language the one of its script."""
    by_id: dict[str, tuple[Node, Case]] = {}
    for node, case in cases:
        if case.id in by_id:
            earlier, first = by_id[case.id]
            fix = "Delete one, or give" if _request_key(first) == _request_key(case) else "Give"
            raise node.error(
                f"the case on line {earlier.line} also has the id {case.id!r}. {fix} it another `id`."
            )
        by_id[case.id] = node, case
    replies = [
        Utterance(reply_text(case.prompt, case.expect), case.language or None, node.where)
        for node, case in by_id.values()
    ]
    tags = languages_of(replies)
    for (node, _), tag in zip(by_id.values(), tags, strict=True):
        _require_readable(node.mapping(), [tag])
    return tuple(with_language(case, tag) for (_, case), tag in zip(by_id.values(), tags, strict=True))


def _yaml_suite(path: Path, root: Node, inputs: InputReader, language: str) -> Suite:
    keys = root.mapping(SUITE_KEYS)
    if "cases" not in keys:
        raise root.error("a suite needs `cases`: a list in which each has a `prompt` or a text to `read`.")
    language, pronunciations = _language(keys, language), _pronunciations(keys)
    nodes = keys["cases"].items("a case")
    repeats = keys["repeats"].integer(1) if "repeats" in keys else DEFAULT_REPEATS
    require_sample_count(len(nodes), repeats, path)
    require_at_most(len(nodes) * len(pronunciations), MAX_PRONUNCIATIONS, path, "cases times pronunciations")
    cases = _checked(_read_cases(nodes, language, pronunciations, inputs))
    _require_readable(keys, set(map(whole_tag, cases)))
    return Suite(
        name=_text(keys, "name") or path.stem,
        cases=cases,
        repeats=repeats,
        voice=_text(keys, "voice"),
        system_prompt=prose(keys["system_prompt"]) if "system_prompt" in keys else None,
        talker_temperature=keys["talker_temperature"].number(0) if "talker_temperature" in keys else None,
    )


def _read_cases(
    nodes: Iterable[Node], language: str, pronunciations: Pronunciations, inputs: InputReader
) -> Iterator[tuple[Node, Case]]:
    """Read each case, or each turn of a conversation. It comes with the node that has its pronunciations."""
    names: set[str] = set()
    for node in nodes:
        keys = node.mapping(CASE_KEYS)
        if "turns" not in keys:
            yield node, _read_case(node, language, pronunciations, inputs)
            continue
        its_language, its_words = _language(keys, language), {**pronunciations, **_pronunciations(keys)}
        turns = [(turn, _read_case(turn, its_language, its_words, inputs)) for turn in turn_nodes(node)]
        name = conversation_name(node, [case for _, case in turns], names)
        names.add(name)
        shared = inputs.add(Case(name, "", tags=_tags(keys)), node, keys)
        for (turn, _), case in zip(turns, linked_turns(name, shared, turns), strict=True):
            yield (turn if "pronunciations" in turn.mapping() else node), case


def _read_case(node: Node, language: str, pronunciations: Pronunciations, inputs: InputReader) -> Case:
    keys = node.mapping(CASE_KEYS)
    language = _language(keys, language)
    media = [keys[kind] for kind in MEDIA_KINDS if kind in keys]
    if "read" in keys:
        if clash := [key for key in ("prompt", "expect") if key in keys]:
            raise keys[clash[0]].error(
                f"`read` sets both the prompt and the expected answer, so delete `{clash[0]}`."
            )
        subject = prose(keys["read"])
        instruction = find_language(language_of(subject, language or None, node.where)).read_aloud
        prompt, expect = instruction + subject, [subject]
    elif media or "prompt" in keys:
        prompt = prose(keys["prompt"]) if "prompt" in keys else ""
        subject = prompt or PureWindowsPath(media[0].one_or_many()[0].text()).stem
        expect = prose_list(keys["expect"]) if "expect" in keys else []
    else:
        raise node.error("a case needs a `prompt`, a text to `read`, or `turns`.")
    case = Case(
        id=_text(keys, "id") or _default_id(expect[0] if expect else subject),
        prompt=prompt,
        expect=tuple(expect),
        match=_match(keys),
        language=language,
        pronunciations={**pronunciations, **_pronunciations(keys)},
        tags=_tags(keys),
    )
    return case if keys.keys().isdisjoint(INPUT_KEYS) else inputs.add(case, node, keys)


def _default_id(text: str) -> str:
    """Make an id from the words, not the position, so that adding a case changes no other case's seeds."""
    return "-".join(re.findall(r"\w+", text.lower())[:ID_WORDS]) or text


def _text(keys: dict[str, Node], key: str) -> str | None:
    return keys[key].text() if key in keys else None


def _tags(keys: dict[str, Node]) -> dict[str, str] | None:
    return {name: value.text() for name, value in keys["tags"].mapping().items()} if "tags" in keys else None


def _match(keys: dict[str, Node]) -> Literal["contains", "exact"]:
    written = (_text(keys, "match") or ("exact" if "read" in keys else "contains")).lower()
    if written not in ("contains", "exact"):
        raise keys["match"].error(f"`match` must be contains or exact, not {written!r}.")
    return "exact" if written == "exact" else "contains"


def _language(keys: dict[str, Node], default: str) -> str:
    return language_tag(keys["language"].text(), keys["language"].where) if "language" in keys else default


def _pronunciations(keys: dict[str, Node]) -> Pronunciations:
    parts = yaml_pronunciations(keys.get("pronunciations"))
    return {word: ways for part, _ in parts for word, ways in part.items()}


def _require_readable(keys: dict[str, Node], languages: Collection[str]) -> None:
    """Check the pronunciations of a suite or a case, once its languages are known."""
    for part, where in yaml_pronunciations(keys.get("pronunciations")):
        require_readable(part, languages, where)
