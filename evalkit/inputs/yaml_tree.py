"""Read YAML as a tree of values as written, so that `no` and `007` stay text and every mistake has a line."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from evalkit.errors import InputError
from evalkit.inputs.common import read_text, require_at_most

MERGE_TAG = "tag:yaml.org,2002:merge"
MAX_YAML_BYTES = 8_000_000
MAX_EXPANDED_VALUES = 1_000_000
MAX_EXPANDED_CHARACTERS = 100_000_000
MAX_DEPTH = 100
MAX_DIGITS = 100

_ODD_SPACE = r"[\u00a0\u2000-\u200b\u202f\u205f\u3000]"
_KEY = r"""["']?[\w.-]+["']?:"""
_ODD_SPACE_IN_SYNTAX = re.compile(
    rf"^[ -]*(?:{_KEY}|\{{(?:.*,)? *{_KEY})?{_ODD_SPACE}"
    rf"""|^[ -]*(?:{_KEY}|-) +{_ODD_SPACE}(?=[ \t]*(?:["'\[{{|>]|$))""",
    re.MULTILINE,
)
"""Matches an unusual space in the indentation, right after a key or a dash, or before a quote or bracket."""


@dataclass(frozen=True)
class Node:
    """A value in a file. Each method returns it as one type, or raises an InputError with its line."""

    path: Path
    name: str
    raw: yaml.Node

    @property
    def line(self) -> int:
        return self.raw.start_mark.line + 1

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"

    @property
    def is_text(self) -> bool:
        return isinstance(self.raw, yaml.ScalarNode)

    def error(self, message: str | InputError) -> InputError:
        return InputError(f"{self.where}: ", message)

    def mapping(self, allowed: Collection[str] | None = None) -> dict[str, "Node"]:
        if not isinstance(self.raw, yaml.MappingNode):
            raise self.error(f"{self.name} must be made of `key: value` lines.")
        inherited: dict[str, Node] = {}
        explicit: dict[str, Node] = {}
        for raw_key, raw_value in self.raw.value:
            key = Node(self.path, "a key", raw_key)
            name = key.text()
            value = Node(self.path, f"`{name}`", raw_value)
            if raw_key.tag == MERGE_TAG:
                for parent in reversed(value.one_or_many()):
                    inherited |= parent.mapping(allowed)
            elif name in explicit:
                raise key.error(f"`{name}` is also on line {explicit[name].line}. Keep one.")
            elif allowed is not None and name not in allowed:
                near = get_close_matches(name.lower(), allowed, n=1)
                advice = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(allowed)}."
                if self.raw.flow_style and raw_value.start_mark.index == raw_value.end_mark.index:
                    advice = "Put quotes around text that holds a comma."
                raise key.error(f"unknown key `{name}` in {self.name}. {advice}")
            else:
                explicit[name] = value
        return inherited | explicit

    def items(self, name: str) -> list["Node"]:
        if not isinstance(self.raw, yaml.SequenceNode) or not self.raw.value:
            raise self.error(f"{self.name} must be a list with at least one item, each after a `- `.")
        return [Node(self.path, name, item) for item in self.raw.value]

    def one_or_many(self) -> list["Node"]:
        return self.items(self.name) if isinstance(self.raw, yaml.SequenceNode) else [self]

    def text(self) -> str:
        if not isinstance(self.raw, yaml.ScalarNode):
            raise self.error(
                f"{self.name} must be text. Put quotes around text that holds [ ], {{ }} or `: `."
            )
        if not self.raw.value.strip():
            raise self.error(
                f"{self.name} is empty. Give it a value, in quotes if it starts with #, or delete it."
            )
        return str(self.raw.value).strip()

    def integer(self, minimum: int) -> int:
        text = self.text()
        if not text.isdecimal() or len(text) > MAX_DIGITS or int(text) < minimum:
            raise self.error(f"{self.name} must be a whole number, {minimum} or more, not {text!r}.")
        return int(text)

    def number(self, minimum: float = -math.inf) -> float:
        try:
            value = float(self.text())
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and value >= minimum):
            bound = f", {minimum:g} or more" if math.isfinite(minimum) else ""
            raise self.error(f"{self.name} must be a number such as 0.9{bound}, not {self.text()!r}.")
        return value

    def value(self) -> Any:
        """Return the value with the type that YAML's own rules give it."""
        try:
            return yaml.SafeLoader("").construct_document(self.raw)
        except (yaml.YAMLError, ValueError) as error:
            raise self.error(
                f"{self.name} cannot be read as a YAML value. If it is a text, put quotes around it."
            ) from error


def node_of(path: Path, line: int, name: str, fields: Mapping[str, Any]) -> Node:
    """Wrap the fields from a line of another format as a node, so that they are checked like YAML."""
    mark = yaml.Mark(str(path), 0, line - 1, 0, None, 0)

    def raw(value: str | list[Any] | Mapping[str, Any]) -> yaml.Node:
        if isinstance(value, str):
            return yaml.ScalarNode("", value, mark, mark)
        if isinstance(value, list):
            return yaml.SequenceNode("", list(map(raw, value)), mark, mark)
        return yaml.MappingNode("", [(raw(key), raw(value[key])) for key in value], mark, mark)

    return Node(path, name, raw(fields))


def read_yaml(path: Path, name: str) -> Node:
    return parse_yaml(read_text(path, MAX_YAML_BYTES), path, name)


def parse_yaml(text: str, path: Path, name: str) -> Node:
    _refuse_odd_spaces(text, path)
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(
            f"{path}, line {line}: {error.problem}{start}. "
            "Indent with spaces, and put quotes around text that holds `: ` or starts with a symbol."
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{path}, line {line}: YAML does not allow the control character in this line. Delete it."
        ) from error
    except RecursionError as error:
        raise _too_deep(path) from error
    if root is None:
        raise InputError(f"{path} is empty.")
    size = _expanded_size(root, path, {})
    require_at_most(size.values, MAX_EXPANDED_VALUES, path, "values once its aliases are expanded")
    require_at_most(
        size.characters, MAX_EXPANDED_CHARACTERS, path, "characters once its aliases are expanded"
    )
    return Node(path, name, root)


def _refuse_odd_spaces(text: str, path: Path) -> None:
    """Refuse a space that looks ordinary but is a letter to YAML, such as one pasted from a web page."""
    matches = list(_ODD_SPACE_IN_SYNTAX.finditer(text))
    if not matches:
        return
    in_texts: set[int] = set()
    with suppress(yaml.YAMLError):
        for token in yaml.scan(text, yaml.SafeLoader):
            if isinstance(token, yaml.ScalarToken) and token.style:  # In quotes, or a block.
                assert token.start_mark and token.end_mark  # The scanner marks every token.
                in_texts.update(range(token.start_mark.index, token.end_mark.index))
    for place in (match.end() - 1 for match in matches):
        if place not in in_texts:
            line, character = text.count("\n", 0, place) + 1, text[place]
            raise InputError(
                f"{path}, line {line}: YAML does not take the {unicodedata.name(character).lower()} "
                f"(U+{ord(character):04X}) here for a space. Replace each one with an ordinary space."
            )


class _Size(NamedTuple):
    values: int
    characters: int
    depth: int


def _expanded_size(raw: yaml.Node, path: Path, known: dict[int, _Size], level: int = 0) -> _Size:
    """Measure a value as if every alias were written out, without writing any out."""
    if isinstance(raw, yaml.ScalarNode):
        return _Size(1, len(raw.value), 0)
    if id(raw) not in known and level <= MAX_DEPTH:
        children = chain.from_iterable(raw.value) if isinstance(raw, yaml.MappingNode) else raw.value
        sizes = [_Size(1, 0, 0), *(_expanded_size(child, path, known, level + 1) for child in children)]
        values, characters, depths = zip(*sizes, strict=True)
        known[id(raw)] = _Size(sum(values), sum(characters), max(depths) + 1)
    if level > MAX_DEPTH or known[id(raw)].depth > MAX_DEPTH:
        raise _too_deep(path)
    return known[id(raw)]


def _too_deep(path: Path) -> InputError:
    return InputError(
        f"{path} is nested more than {MAX_DEPTH} levels deep, or has an alias that refers to itself. "
        "Flatten it."
    )
