"""Detect ordinary writing that YAML takes for syntax, and would shorten or split without an error."""

import re
from itertools import pairwise

import yaml

from evalkit.inputs.common import warn
from evalkit.inputs.yaml_tree import Node

_COMMENT = re.compile(r"([ \t]+)#(\S?)[^\n\0]*")
_TAG_OR_ANCHOR = re.compile(r"!(?!!)\S*|&\S+")
_ESCAPED_WORD = re.compile(r"(?<!\\)\\[abefrtv][a-z]+")
_THOUSANDS = re.compile(r"\d{3}(?!\d)")


def prose(node: Node) -> str:
    """Return a node's text. Refuse one that YAML surely cut short, and warn of one that it may have."""
    text, raw = node.text(), node.raw
    source, end = raw.start_mark.buffer, raw.end_mark.pointer
    if source is None or end is None:  # It is not from a YAML file.
        return text
    written = source[raw.start_mark.pointer : end]
    if written.endswith('"') and _is_quoted(raw) and (escape := _ESCAPED_WORD.search(written)):
        warn(
            f"{node.where}: YAML reads the start of {escape[0]} as an escape. Put the text in single quotes."
        )
    if _is_quoted(raw):
        return text
    if (mark := _TAG_OR_ANCHOR.match(written)) and f"*{mark[0][1:]}" not in source:
        _refuse_or_warn(node, f"YAML drops {mark[0]!r} from the start of {node.name}", sure=mark[0][0] == "!")
    if comment := _COMMENT.match(source, end):
        set_apart, attached = comment[1] != " ", bool(comment[2])
        if attached or not set_apart:
            lost = f"YAML takes {comment[0].strip()!r} for a comment, which leaves {text!r}"
            _refuse_or_warn(node, lost, sure=attached and not set_apart, comment=True)
    return text


def prose_list(node: Node) -> list[str]:
    """Return the texts of a node that holds one text or a list of them."""
    items = node.one_or_many()
    is_json = node.path.suffix.lower() == ".json"  # In JSON, [1,500] can only be two numbers.
    for first, second in () if is_json else pairwise(items):
        start, end = second.raw.start_mark, first.raw.end_mark
        between = (start.buffer or "")[end.pointer : start.pointer]
        if between == "," and not (_is_quoted(first.raw) or _is_quoted(second.raw)):
            before, after = first.text(), second.text()
            if before[-1].isdecimal() and after[0].isdecimal():
                split = f"YAML splits '{before},{after}' at its comma"
                _refuse_or_warn(second, split, sure=bool(_THOUSANDS.match(after)))
    return list(map(prose, items))


def _is_quoted(raw: yaml.Node) -> bool:
    return isinstance(raw, yaml.ScalarNode) and raw.style is not None


def _refuse_or_warn(node: Node, fault: str, *, sure: bool, comment: bool = False) -> None:
    message = f"{fault}. Put quotes around the text."
    if comment:
        message += " For a comment, put two spaces before the # and one after."
    if sure:
        raise node.error(message)
    warn(f"{node.where}: {message}")
