"""What all of a run's requests share."""

from dataclasses import dataclass

from evalkit.endpoints.stages import Stages


@dataclass(frozen=True)
class TalkerSettings:
    model: str
    voice: str | None
    system_prompt: str | None
    stream: bool
    stages: Stages | None
    """For vllm-omni's chat. None leaves the server's settings alone, and sends no seed."""
