"""Refuse a case that a talker cannot be sent in full, so that no part of one is ever dropped."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from evalkit.endpoints.protocols import PROTOCOLS
from evalkit.endpoints.talker import Abilities
from evalkit.errors import InputError, Mention, listed
from evalkit.records import Case

FIELD_KEYS = {"voice": "voice", "speaker": "voice", "ref_audio": "ref_audio", "ref_text": "ref_text"}
"""Fields of a request, and the key of a case that sets each."""


def require_sendable(cases: Iterable[Case], abilities: Abilities, extra_body: Mapping[str, Any]) -> None:
    for case in cases:
        if not (keys := case.input_keys):
            continue
        if refused := [key for key in keys if key not in abilities.inputs]:
            named = ", ".join("`turns`" if key == "history" and case.turn else f"`{key}`" for key in refused)
            raise InputError(
                f"Case {case.conversation or case.id!r} has {named}, which cannot be sent to "
                f"{abilities.name}. ",
                *_fix(keys, abilities),
            )
        if not (abilities.has_thinker or case.text_to_speak):
            raise InputError(f"Case {case.id!r} gives {abilities.name} no text to speak. Add `expect`.")
        for medium in (medium for turn in case.turns for medium in turn.audio):
            if abilities.audio_suffixes and PurePosixPath(medium.file).suffix not in abilities.audio_suffixes:
                raise InputError(
                    f"Case {case.id!r} has the `audio` {medium.name}, and {abilities.name} takes only "
                    f"{' and '.join(abilities.audio_suffixes)}. Convert it."
                )
        for field in extra_body:
            if FIELD_KEYS.get(field) in keys:
                raise InputError(
                    Mention("extra_body"),
                    f" sets `{field}`, and case {case.id!r} has its own `{FIELD_KEYS[field]}`. Drop one.",
                )


def _fix(keys: Iterable[str], abilities: Abilities) -> list[str | Mention]:
    if not abilities.is_server:
        return ["Give the function a parameter of that name, or take the key out of the case."]
    capable = [
        Mention("protocol", name)
        for name, protocol in PROTOCOLS.items()
        if set(keys) <= set(protocol.abilities.inputs)
    ]
    if not capable:
        return ["Take the key out of the case."]
    return ["Use ", *listed(capable, " or "), ", or take the key out of the case."]
