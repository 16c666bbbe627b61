"""The options that choose a panel. This module does not import torch."""

import re
from dataclasses import dataclass

from evalkit.errors import InputError
from evalkit.listeners.panels import ENGINES, PANELS


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    """Who listens, and how."""

    panel: str = "full"
    forced_model: str | None = None
    """A hub name, a folder or a `.pt` file, in place of the panel's own."""
    ci_model: str | None = None
    phoneme_model: str | None = None
    engine: str = "transformers"
    """`openai-whisper` runs the CI judge exactly as upstream does."""
    exact: bool = False
    """Use Whisper's full window, and do not fold it."""
    ci_english: bool = False
    """Force the CI judge to English, as upstream's newer test does."""
    cache: bool = True
    device: str = "auto"
    calibration: str | None = None
    """A file from `evalkit calibrate`."""
    progress: bool = True
    threshold: float | None = None
    """The `p_garbled` above which a clip fails, in place of the calibration's."""

    def __post_init__(self) -> None:
        if self.panel not in PANELS:
            raise InputError(f"There is no panel {self.panel!r}. Choose one of: {', '.join(PANELS)}.")
        if self.engine not in ENGINES:
            raise InputError(f"There is no engine {self.engine!r}. Choose one of: {', '.join(ENGINES)}.")
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"There is no device {self.device!r}. Choose auto, cpu, cuda or cuda:N.")

    @property
    def models(self) -> dict[str, str]:
        """The model in each seat."""
        chosen = {"forced": self.forced_model, "ci": self.ci_model, "phonemes": self.phoneme_model}
        return {seat: str(chosen[seat] or own) for seat, own in PANELS[self.panel].items()}

    @property
    def settings(self) -> dict[str, str | bool]:
        """What, besides the models, makes two panels hear differently."""
        return {"engine": self.engine, "exact": self.exact, "ci_english": self.ci_english}

    @property
    def name(self) -> str:
        """The panel's name, or `custom` when the seats are those of no panel."""
        return next((name for name, models in PANELS.items() if models == self.models), "custom")
