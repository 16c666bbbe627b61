"""The options that choose a panel. This module does not import torch."""

from dataclasses import dataclass

from evalkit.listeners.panels import PANELS
from evalkit.options import Judging


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(Judging):
    """The judging options, and the panel that follows from them."""

    @property
    def models(self) -> dict[str, str]:
        """The model in each role."""
        chosen = {"forced": self.forced_model, "ci": self.ci_model, "phonemes": self.phoneme_model}
        return {role: str(chosen[role] or own) for role, own in PANELS[self.panel].items()}

    @property
    def settings(self) -> dict[str, str | bool]:
        """What, besides the models, makes two panels hear differently."""
        return {"engine": self.engine, "exact": self.exact, "ci_english": self.ci_english}

    @property
    def name(self) -> str:
        """The panel's name, or `custom` when the models are those of no panel."""
        return next((name for name, models in PANELS.items() if models == self.models), "custom")
