"""Map the columns of a table, or the keys of a JSON object, to the keys of a case."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from evalkit.errors import InputError
from evalkit.inputs.common import LANGUAGE_COLUMNS, bare_name
from evalkit.records import INPUT_KEYS, MEDIA_KINDS

CASE_KEYS = (
    "id",
    "prompt",
    "expect",
    "match",
    "read",
    "language",
    "pronunciations",
    "tags",
    "turns",
    *INPUT_KEYS,
)
OTHER_NAMES = {
    "question": "prompt",
    "answer": "expect",
    "expected": "expect",
    "text": "read",
    "sentence": "read",
}
YAML_ONLY = ("system_prompt", "repeats", "talker_temperature")
KNOWN = (*CASE_KEYS, *OTHER_NAMES, *YAML_ONLY)
USUAL_NAMES = {
    "prompt": ("input", "query", "instruction", "userprompt", "prompttext", "questiontext"),
    "expect": (
        *("answers", "expectedanswer", "expectedanswers", "expectedoutput", "expectedresponse"),
        *("expectedresult", "expectedtext", "correctanswer", "acceptedanswers", "referenceanswer"),
        *("reference", "groundtruth", "gold", "goldanswer", "ideal", "target"),
    ),
    "language": LANGUAGE_COLUMNS,
}
"""Further names, as `bare_name` gives them. They are used only if no name above supplies the key."""
WORD_NAMES = ("word", "words", "term", "phrase")
"""The names of a column of texts to read, in a table that has no other text and no prompt."""
FILE_ENDINGS = ("", "s", "url", "path", "file", "filepath", "filename")
INPUT_NAMES = {
    key: tuple(stem + ending for stem in stems for ending in FILE_ENDINGS)
    for key, stems in {
        "audio": ("audio", "wav"),
        "image": ("image",),
        "video": ("video",),
        "history": ("history",),
        "ref_audio": ("refaudio", "refwav", "referenceaudio", "promptwav"),
    }.items()
}
"""The names of the columns for each input, as `bare_name` gives them."""
REF_TEXT_NAMES = ("reftext", "referencetext", "prompttext")
TYPO_TARGETS = (*(name for name in KNOWN if name not in (*INPUT_KEYS, "tags", "turns")), "voice")
"""The names checked for typos. The other inputs are too like unrelated columns: `story`, `pred_text`."""
TYPO_SIMILARITY = 0.8


def has_prompt_column(names: Sequence[str]) -> bool:
    return any(OTHER_NAMES.get(name, name) in ("prompt", "read", "turns") for name in names)


def has_word_column(names: Sequence[str]) -> bool:
    return any(bare_name(name) in WORD_NAMES for name in names)


def asks_by_media(names: Sequence[str]) -> bool:
    """Return whether the columns give questions as audio, images or video, with their answers."""
    has_answer = usual_columns("expect", names) or any(OTHER_NAMES.get(n, n) == "expect" for n in names)
    return bool(has_answer) and any(name in MEDIA_KINDS for name in names)


def usual_columns(key: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if bare_name(name) in USUAL_NAMES[key]]


def is_media(name: str) -> bool:
    return any(bare_name(name) in usual for usual in INPUT_NAMES.values())


def case_keys(names: Sequence[str], where: str) -> dict[str, str]:
    """Return the column for each case key. Refuse a column that looks like a typo or a suite's setting."""
    keys = {name: name for name in names if name in CASE_KEYS}
    for name in names:
        if name in OTHER_NAMES and keys.setdefault(OTHER_NAMES[name], name) != name:
            raise _same_meaning(where, name, keys[OTHER_NAMES[name]])
        if name in YAML_ONLY:
            raise InputError(
                f"{where}: `{name}` can be set only in a YAML suite, and not in a table. Write the suite in "
                "YAML, or rename the column."
            )
    if "prompt" in keys and keys.get("read", "read") != "read":
        raise InputError(
            f"{where}: beside a prompt, the column `{keys['read']}` could be the expected answer or a text "
            "to read aloud. Rename it `expect` or `read`."
        )
    for key in USUAL_NAMES:
        only_read = "read" in keys and "prompt" not in keys and key != "language"
        if key not in keys and not only_read and (matches := usual_columns(key, names)):
            if len(matches) > 1 and key != "language":
                raise _same_meaning(where, *matches[:2])
            keys[key] = matches[0]
    if keys.keys().isdisjoint(("prompt", "read", "expect")) and has_word_column(names):
        keys["read"] = next(name for name in names if bare_name(name) in WORD_NAMES)
    keys = _with_inputs(names, keys)
    for name in names:
        unknown = name not in KNOWN and not any(usual_columns(key, [name]) for key in USUAL_NAMES)
        if unknown and (near := get_close_matches(name.lower(), TYPO_TARGETS, 1, TYPO_SIMILARITY)):
            raise InputError(
                f"{where}: unknown column `{name}`. Did you mean `{near[0]}`? If not, rename it."
            )
    return keys


def _with_inputs(names: Sequence[str], keys: Mapping[str, str]) -> dict[str, str]:
    """Add the columns that name inputs. The recordings of a manifest are not inputs, and are left out."""
    inputs = {
        key: name for key, usual in INPUT_NAMES.items() for name in names[::-1] if bare_name(name) in usual
    }
    if "audio" in inputs and "read" in keys and "prompt" not in keys:
        return {key: name for key, name in keys.items() if key == "voice" or key not in INPUT_KEYS}
    if "ref_audio" not in inputs:
        return inputs | {key: name for key, name in keys.items() if key != "ref_text"}
    texts = [name for name in names if bare_name(name) in REF_TEXT_NAMES and name not in keys.values()]
    return inputs | ({"ref_text": texts[0]} if texts else {}) | dict(keys)


def _same_meaning(where: str, first: str, second: str) -> InputError:
    return InputError(f"{where}: `{first}` and `{second}` mean the same. Rename one.")
