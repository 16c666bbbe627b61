"""Which sampling settings a vllm-omni model's stages are sent, and which stage gets the seed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalkit.errors import InputError, Mention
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
    r"|(?<![a-z])aura(?:[-_ ]?omni|$)|audex|joyai|voicechat|personaplex",
    re.IGNORECASE,
)
_HUB_CACHE = re.compile(r"models--[^/]+--([^/]+)(?:/snapshots/[^/]+)?")
_SUBFOLDER = re.compile(
    r"(?:checkpoints?|ckpt|(?:global_)?step|epoch|iter|v|version|fp|bf|int)?[-_]?[\d._-]*"
    r"|snapshots|[\da-f]{7,}|main|latest|last|best|final|merged|hf|huggingface|models?|weights"
    r"|base|instruct|awq|gptq",
    re.IGNORECASE,
)
"""A folder that holds one version of the model which its parent names."""
_VERSIONS_WITHOUT_STOP_TOKEN = re.compile(r"0\.(?:1\d|2[0-7])\.")
"""The versions of a server that does not add Qwen3-Omni's stop token to a request's stage settings."""


@dataclass(frozen=True)
class Staging:
    """The stage settings that were chosen for a model, and what the user should know about them."""

    stages: Stages | None = None
    """Whole entries, since each replaces the server's settings for its stage. None sends no seed either."""
    notes: tuple[str, ...] = ()
    """What was withheld or assumed."""
    may_lack_stop_token: bool = False
    """The model is unknown, so its talker's entry has no stop token."""

    def changed(self, settings: Mapping[str, Any]) -> "Staging":
        """Return these stages with some settings replaced. Each is named as in `talker.top_k`."""
        if not (settings and self.stages):
            return self
        stages = {name: dict(entry) for name, entry in self.stages.items()}
        for name, value in settings.items():
            stage, _, key = name.partition(".")
            if stage not in stages or not key:
                raise InputError(
                    f"{name} is no stage setting. Write STAGE.KEY, where STAGE is one of {', '.join(stages)}."
                )
            if name == "talker.seed":
                raise InputError(
                    "Each sample gets its own talker.seed. To send only one, use ", Mention("fixed_seed"), "."
                )
            stages[stage][key] = value
        return replace(self, stages=stages)

    def require_stop_token(self, server_version: str | None) -> None:
        """Refuse to replace a talker's settings on a server that would then let it run on."""
        if self.may_lack_stop_token and _VERSIONS_WITHOUT_STOP_TOKEN.match(server_version or ""):
            raise InputError(
                "The server's name for its model does not say which it is, and version "
                f"{server_version} needs the talker's stop token in each request. Pass a deploy "
                "file that has `pipeline:` or the talker's `stop_token_ids` as ",
                Mention("deploy_config"),
                ", or use ",
                Mention("as_deployed", True),
                ".",
            )


def bare_model_name(name: str) -> str:
    """Return a model's name without its organisation, the folders above it, or the version below it."""
    parts = _HUB_CACHE.sub(r"/\1", name.replace("\\", "/")).split("/")
    while len(parts) > 1 and _SUBFOLDER.fullmatch(parts[-1]):
        parts.pop()
    return parts[-1]


def choose_stages(served: Sequence[str | None], deploy: Deploy | None, temperature: float | None) -> Staging:
    """Choose the stage settings. `served` holds the model's id, and then the root that it was loaded from.

    The id may be any alias, so it counts only where the root does not name a known model.
    """
    names = [name for name in served if name]
    known = [name for name in names if _is_qwen3(name) is not None][-1:]
    known += deploy.names if deploy else ()
    is_qwen3 = any(map(_is_qwen3, known))
    others = [name for name in known if _is_qwen3(name) is False]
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
    stages = _named_stages(deploy) if deploy else QWEN3_STAGES
    if is_qwen3:
        return Staging(_with_talker(stages, {**QWEN3_TALKER, **stages["talker"]}, temperature))
    if deploy:
        sent, fix = f"the stage settings of {deploy.path.name}", "Name it under `pipeline:` in that file"
    else:
        sent, fix = "Qwen3-Omni's stage settings", "If it is another, pass its file as --deploy-config"
    warning = (
        f"The name {' or '.join(dict.fromkeys(names))} does not say which model this is. It is sent {sent}, "
        f"with the seed in stage 1, and no stop token is added. {fix}, or use --as-deployed."
    )
    stages = _with_talker(stages, stages["talker"], temperature)
    return Staging(stages, (warning,), may_lack_stop_token="stop_token_ids" not in stages["talker"])


def _is_qwen3(name: str) -> bool | None:
    """Tell whether a name is Qwen3-Omni's, or None if it is no known model's.

    In `A-distilled-from-B`, the model is A.
    """
    match = _MODEL.search(bare_model_name(name))
    return bool(match["qwen3"]) if match else None


def _other_model(name: str, deploy: Deploy | None, temperature: float | None) -> Staging:
    if re.search(_MING, bare_model_name(name), re.IGNORECASE):
        note = f"The talker of {name} takes no seed or sampling settings, so no stage settings are sent."
        return Staging(None, (note,))
    if deploy is None:
        note = (
            f"{name} is not Qwen3-Omni, so it is sent no stage settings, and no seed reaches its talker. "
            "The server's own seed applies, so repeats may be identical. "
            "To seed the talker, pass the server's deploy file as --deploy-config."
        )
        return Staging(None, (note,))
    if {_is_qwen3(deployed) for deployed in deploy.names} - {None} == {True}:
        raise InputError(
            f"{deploy.path} is Qwen3-Omni's deploy file, and the server has {name}. "
            "Give the file that this server was deployed with."
        )
    stages = _named_stages(deploy)
    note = (
        f"The stage settings are those of {deploy.path.name}. The seed reaches stage "
        f"{list(stages).index('talker')} of stages 0 to {len(stages) - 1}, and no other."
    )
    return Staging(_with_talker(stages, stages["talker"], temperature), (note,))


def _named_stages(deploy: Deploy) -> Stages:
    """Name a deploy file's stages. The talker is the last but one: the last turns its tokens into sound."""
    count = len(deploy.stages)
    names = [f"stage {number}" for number in range(count)]
    names[max(count - 2, 0)] = "talker"
    return dict(zip(QWEN3_STAGES if count == len(QWEN3_STAGES) else names, deploy.stages, strict=True))


def _with_talker(stages: Stages, talker: Mapping[str, Any], temperature: float | None) -> Stages:
    entry = {name: value for name, value in talker.items() if name != "seed"}
    return {**stages, "talker": entry if temperature is None else entry | {"temperature": temperature}}
