"""Read a case that has `turns` as one case for each turn, so that each reply has its own answer and rate."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from evalkit.inputs.common import require_at_most
from evalkit.inputs.media import MAX_CASE_BYTES
from evalkit.inputs.yaml_prose import prose
from evalkit.inputs.yaml_tree import Node, node_of
from evalkit.records import Case

SHARED_KEYS = ("id", "turns", "history", "language", "pronunciations", "tags", "voice")
"""The keys that a conversation can have. Any other belongs to one of its turns."""
MAX_TURNS = 100
NAME_DIGEST_CHARACTERS = 8


def turn_nodes(conversation: Node) -> list[Node]:
    """Check a conversation's keys, and return each of its turns in the form of a case."""
    keys = conversation.mapping()
    if misplaced := [key for key in keys if key not in SHARED_KEYS]:
        raise keys[misplaced[0]].error(
            f"a case that has `turns` cannot also have `{misplaced[0]}`. Move it into a turn."
        )
    items = keys["turns"].items("a turn")
    require_at_most(len(items), MAX_TURNS, conversation.where, "turns")
    nodes = [
        node_of(item.path, item.line, item.name, {"prompt": prose(item)}) if item.is_text else item
        for item in items
    ]
    for node in nodes:
        if nested := node.mapping().keys() & {"turns", "history"}:
            raise node.error(f"a turn cannot have `{nested.pop()}`. Give that to the whole conversation.")
        if node.mapping().keys() & {"role", "assistant"}:
            raise node.error("`turns` holds only the user's messages. Write fixed replies under `history`.")
    return nodes


def conversation_name(node: Node, turns: Sequence[Case], taken: Collection[str]) -> str:
    """Return a conversation's id. By default it is its first turn's, with a digest if that is in use."""
    given = node.mapping().get("id")
    name = given.text() if given else turns[0].id
    if name in taken and not given:
        sent = json.dumps([[turn.prompt, turn.inputs(lambda medium: medium.name)] for turn in turns])
        name += "-" + hashlib.sha256(sent.encode()).hexdigest()[:NAME_DIGEST_CHARACTERS]
    if name in taken:
        raise node.error(f"an earlier conversation also has the id {name!r}. Give this one another `id`.")
    return name


def linked_turns(name: str, shared: Case, turns: Sequence[tuple[Node, Case]]) -> Iterator[Case]:
    """Number the turns, and give each what the conversation shares and the user's messages before it."""
    history = shared.history
    for number, (node, turn) in enumerate(turns, start=1):
        turn = replace(
            turn,
            id=turn.id if "id" in node.mapping() else f"{name}-turn{number}",
            conversation=name,
            turn=number,
            history=history,
            voice=turn.voice or shared.voice,
            tags={**(shared.tags or {}), **(turn.tags or {})} or None,
        )
        size = sum(medium.source.stat().st_size for medium in turn.media if medium.source)
        require_at_most(size, MAX_CASE_BYTES, node.where, "bytes of media so far", "Send fewer files.")
        history = turn.turns
        yield turn
