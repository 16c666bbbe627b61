"""Read a case's inputs other than its prompt: media, earlier turns, and a voice by name or to clone."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.common import require_at_most
from evalkit.inputs.media import MAX_CASE_BYTES, read_medium
from evalkit.inputs.yaml_prose import prose
from evalkit.inputs.yaml_tree import Node, node_of
from evalkit.records import MEDIA_KINDS, Case, Medium, Turn

SPEAKERS = ("user", "assistant")
ROLES = (*SPEAKERS, "system")
TURN_KEYS = ("role", "content", *SPEAKERS, *MEDIA_KINDS)
TURN_FORMS = "Write `{role: user, content: TEXT}`, or `{user: TEXT, assistant: TEXT}`."


class InputReader:
    """Reads the inputs of one suite's cases. A file that many cases share is read once."""

    def __init__(self, roots: Sequence[Path] | None) -> None:
        """Allow only files under `roots`. None allows any file, for paths that the user passes in Python."""
        self._roots = roots
        self._cache: dict[tuple[str, str], tuple[Medium, int]] = {}
        self._case_bytes = 0

    def add(self, case: Case, node: Node, keys: Mapping[str, Node]) -> Case:
        """Return the case with the inputs that `keys` give. `node` is the case's place in its file."""
        if "ref_text" in keys and "ref_audio" not in keys:
            raise keys["ref_text"].error(
                "`ref_text` is the transcript of `ref_audio`, which is missing. Add `ref_audio`, or delete "
                "`ref_text`."
            )
        self._case_bytes = 0
        case = replace(
            case,
            **self._media(keys),
            history=self._history(keys["history"]) if "history" in keys else (),
            voice=keys["voice"].text() if "voice" in keys else None,
            ref_audio=self._medium(keys["ref_audio"], "audio") if "ref_audio" in keys else None,
            ref_text=prose(keys["ref_text"]) if "ref_text" in keys else None,
        )
        require_at_most(self._case_bytes, MAX_CASE_BYTES, node.where, "bytes of media", "Send fewer files.")
        return case

    def _media(self, keys: Mapping[str, Node]) -> dict[str, Any]:
        return {
            kind: tuple(self._medium(node, kind) for node in keys[kind].one_or_many())
            for kind in MEDIA_KINDS
            if kind in keys
        }

    def _medium(self, node: Node, kind: str) -> Medium:
        written = node.text()
        if (written, kind) not in self._cache:
            try:
                medium = read_medium(written, node.path.parent, kind, self._roots)
            except InputError as error:
                raise node.error(error) from error
            self._cache[written, kind] = medium, medium.source.stat().st_size if medium.source else 0
        medium, size = self._cache[written, kind]
        self._case_bytes += size
        return medium

    def _history(self, node: Node) -> tuple[Turn, ...]:
        items = node.items("a turn")
        if not all(item.is_text for item in items):
            return tuple(turn for item in items for turn in self._turns(item))
        if len(items) % 2:
            raise node.error(
                "a `history` of plain texts has the user and the assistant take turns, so it needs an even "
                f"number of them. Add the last reply. Or name the speakers: w{TURN_FORMS[1:]}"
            )
        return tuple(Turn(role, prose(item)) for role, item in zip(cycle(SPEAKERS), items, strict=False))

    def _turns(self, node: Node) -> list[Turn]:
        """Read an item of `history`, which is one turn, or a user's turn and the assistant's reply."""
        keys = node.mapping(TURN_KEYS)
        named = [role for role in SPEAKERS if role in keys]
        if bool(named) == ("role" in keys) or (named and "content" in keys):
            raise node.error(f"a turn must name its speaker exactly once. {TURN_FORMS}")
        texts = {role: keys.get(role) for role in named} or {keys["role"].text().lower(): keys.get("content")}
        if not texts.keys() <= set(ROLES):
            raise keys["role"].error(f"`role` must be {', '.join(ROLES)}, not {keys['role'].text()!r}.")
        if (media := self._media(keys)) and "user" not in texts:
            raise node.error(f"only the user's turns can have `{next(iter(media))}`. Move or delete it.")
        if not media and None in texts.values():
            raise node.error(f"this turn is empty. {TURN_FORMS}")
        return [
            Turn(role, prose(text) if text else "", **(media if role == "user" else {}))
            for role, text in texts.items()
        ]


def with_inputs(case: Case, given: Mapping[str, Any]) -> Case:
    """Add inputs from a Python call's keywords, named as in a suite. Paths start at the working folder."""
    filled = {key: value for key, value in given.items() if value not in (None, (), [])}
    try:
        fields = json.loads(json.dumps(filled, default=os.fspath), parse_int=str, parse_float=str)
        node = node_of(Path("call"), 1, "the call", fields)
    except (TypeError, ValueError) as error:
        raise InputError(f"{', '.join(filled)} must be a path or a text, or a list of them.") from error
    try:
        return InputReader(None).add(case, node, node.mapping())
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{node.where}: ")) from error
