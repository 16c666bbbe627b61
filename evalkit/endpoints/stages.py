"""Which sampling settings a vllm-omni model's stages are sent, and which stage gets the seed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.deploy import Deploy

Stages = Mapping[str, Mapping[str, Any]]
"""The sampling settings of each stage, in order. The one named `talker` gets the seed."""

QWEN3_STAGES: Stages = {
    "thinker": {"temperature": 0.0, "max_tokens": 2048},
    "talker": {"temperature": 0.9, "top_k": 50, "max_tokens": 4096, "repetition_penalty": 1.05},
    "code2wav": {
        "temperature": 0.0,
        "top_p": 1.0,
        "top_k": -1,
        "max_tokens": 65536,
        "repetition_penalty": 1.1,
    },
}
QWEN3_TALKER: Mapping[str, Any] = {"stop_token_ids": [2150], "detokenize": False}
"""What the server adds to Qwen3-Omni's deploy file. To other models, 2150 can be an ordinary sound."""

_MING = r"(?<![a-z])ming[-_ ]?(?:flash|lite|omni)"
_MODEL = re.compile(
    r"(?P<qwen3>qwen[-_ ]?3[-_ ]?omni|evalkit-sandbox)"
    rf"|qwen[-_ ]?\d[\d._]*[-_ ]?(?:omni|audio|tts)|minicpm|{_MING}|(?:mimo|covo|step|kimi)[-_ ]?audio"
    r"|(?<![a-z])aura(?:[-_ ]?omni|team|$)|audex|joyai|voicechat|personaplex",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Staging:
    stages: Stages | None = None
    """Whole entries, since each replaces the server's settings for its stage. None sends no seed either."""
    notes: tuple[str, ...] = ()
    """What was withheld or assumed."""


def choose_stages(served: Iterable[str | None], deploy: Deploy | None, temperature: float | None) -> Staging:
    """`served` holds the server's names for its model: the id, and the root that it was loaded from."""
    names = [name for name in served if name]
    in_file = deploy.names if deploy else ()
    is_qwen3 = any(map(_is_qwen3, (*names, *in_file)))
    others = [name for name in (*names, *in_file) if _is_qwen3(name) is False]
    if deploy and deploy.pipeline and not _is_qwen3(deploy.pipeline):
        others.append(deploy.pipeline)
    if deploy and not (is_qwen3 or len(deploy.stages) == len(QWEN3_STAGES)):
        others.append(f"The model of {deploy.path.name}")
    if others:
        return _other_model(others[0], deploy, temperature)
    if deploy and len(deploy.stages) != len(QWEN3_STAGES):
        raise InputError(
            f"{deploy.path} has {len(deploy.stages)} stages, and Qwen3-Omni has 3 "
            f"({', '.join(QWEN3_STAGES)}). Give the file that this server was deployed with."
        )
    stages = _named(deploy) if deploy else QWEN3_STAGES
    stages = _with_talker(stages, {**QWEN3_TALKER, **stages["talker"]}, temperature)
    if is_qwen3:
        return Staging(stages)
    fix = "name it under `pipeline:` in the deploy file" if deploy else "pass its file as --deploy-config"
    warning = (
        f"The name {' or '.join(dict.fromkeys(names))} does not say which model this is. It is taken for "
        f"Qwen3-Omni, whose stop token can cut another model's speech short. If it is another, {fix}, "
        "or use --as-deployed."
    )
    return Staging(stages, (warning,))


def _is_qwen3(name: str) -> bool | None:
    """None for a name that tells nothing. In a path, the last model named counts."""
    found = list(_MODEL.finditer(name))
    return bool(found[-1]["qwen3"]) if found else None


def _other_model(name: str, deploy: Deploy | None, temperature: float | None) -> Staging:
    if re.search(_MING, name, re.IGNORECASE):
        note = f"The talker of {name} takes no seed or sampling settings, so no stage settings are sent."
        return Staging(None, (note,))
    if deploy is None:
        note = (
            f"{name} is not Qwen3-Omni, so it is sent no stage settings, and no seed reaches its talker. "
            "The server's own seed applies, so repeats may be identical. "
            "To seed the talker, pass the server's deploy file as --deploy-config."
        )
        return Staging(None, (note,))
    if {_is_qwen3(own) for own in deploy.names} - {None} == {True}:
        raise InputError(
            f"{deploy.path} is Qwen3-Omni's deploy file, and the server has {name}. "
            "Give the file that this server was deployed with."
        )
    stages = _named(deploy)
    note = (
        f"The stage settings are those of {deploy.path.name}. The seed reaches stage "
        f"{list(stages).index('talker')} of stages 0 to {len(stages) - 1}, and no other."
    )
    return Staging(_with_talker(stages, stages["talker"], temperature), (note,))


def _named(deploy: Deploy) -> Stages:
    """The last stage turns codec tokens into sound, and the one before it samples them."""
    count = len(deploy.stages)
    names = [f"stage {number}" for number in range(count)]
    names[max(count - 2, 0)] = "talker"
    return dict(zip(QWEN3_STAGES if count == len(QWEN3_STAGES) else names, deploy.stages, strict=True))


def _with_talker(stages: Stages, talker: Mapping[str, Any], temperature: float | None) -> Stages:
    entry = {name: value for name, value in talker.items() if name != "seed"}
    return {**stages, "talker": entry if temperature is None else entry | {"temperature": temperature}}
