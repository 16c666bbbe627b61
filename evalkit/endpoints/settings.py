"""What all of a run's requests share, with the sampling settings of Qwen3-Omni's three stages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Stages = Mapping[str, Mapping[str, Any]]
"""The sampling settings of the thinker, the talker and code2wav, in that order."""

TALKER_CONSTRAINTS: Mapping[str, Any] = {"stop_token_ids": [2150], "detokenize": False}
"""What the server adds to a deploy file's talker. An entry that lacks the stop token may never end."""
DEFAULT_STAGES: Stages = {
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


def complete_stages(stages: Stages, talker_temperature: float | None) -> Stages:
    """Complete entries, since each replaces the server's settings for its stage and is not merged."""
    talker = {**TALKER_CONSTRAINTS, **stages["talker"]}
    talker.pop("seed", None)
    if talker_temperature is not None:
        talker["temperature"] = talker_temperature
    return {**stages, "talker": talker}


@dataclass(frozen=True)
class TalkerSettings:
    model: str
    voice: str | None
    system_prompt: str | None
    stream: bool
    stages: Stages | None
    """For vllm-omni's chat. None leaves the server's settings alone, and sends no seed."""
