"""What all of a run's requests share."""

from dataclasses import dataclass

from evalkit.endpoints.stages import Stages
from evalkit.records import Case


@dataclass(frozen=True)
class TalkerSettings:
    model: str
    voice: str | None
    system_prompt: str | None
    stream: bool
    stages: Stages | None
    """For vllm-omni's chat. None leaves the server's settings alone, and sends no seed."""
    model_root: str | None = None

    def voice_for(self, case: Case) -> str | None:
        """The run's voice is not for a case that names one, or clones one."""
        return case.voice or (None if case.ref_audio else self.voice)
