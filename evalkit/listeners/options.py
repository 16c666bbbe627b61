"""The options that choose a panel. This module does not import torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalkit.judges import SECOND_OPINION
from evalkit.listeners.checkpoints import is_base_of_head
from evalkit.listeners.panels import PANELS, SECOND_OPINIONS
from evalkit.listeners.roles import ROLES
from evalkit.options import Judging
from evalkit.store.meta import RunMeta
from evalkit.text.upstream import CHAT_RULE, ONE_WORD_RULE, SPEECH_RULE

SPEECH_PROTOCOLS = ("vllm-omni-speech", "vllm-omni-speech-stream", "openai-speech")
ONE_WORD_SUITE = "london"
"""The suite that repeats upstream's one-word test."""
OFF = "none"
"""The model name that switches an optional listener off. A run keeps the readings that it already has."""


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(Judging):
    """The judging options, and the panel that follows from them."""

    @property
    def models(self) -> dict[str, str]:
        """The model in each of the panel's roles."""
        return {role: self._named(role) or default for role, default in PANELS[self.panel].items()}

    @property
    def optional_models(self) -> dict[str, str]:
        """The model of each optional listener that is to listen."""
        models = {name: self._named(name) or role.model for name, role in ROLES.items() if role.optional}
        return {name: model for name, model in models.items() if model and model.lower() != OFF}

    @property
    def second_opinion(self) -> str | None:
        """The phoneme model that is to listen beside the panel, if any."""
        return self.optional_models.get(SECOND_OPINION)

    @cached_property
    def _phoneme_models(self) -> dict[str, str]:
        """The role of `phoneme_model`: it votes if evalkit's head reads it, and else is a second opinion."""
        named = str(self.phoneme_model or SECOND_OPINIONS.get(self.panel, ""))
        if named and is_base_of_head(named):
            return {"phonemes": named, SECOND_OPINION: ""}
        return {"phonemes": "", SECOND_OPINION: named}

    def _named(self, role: str) -> str:
        if role in self._phoneme_models:
            return self._phoneme_models[role]
        return str(getattr(self, ROLES[role].option) or "")

    @property
    def settings(self) -> dict[str, Any]:
        """The options, apart from the models, that change what a panel hears."""
        return {"engine": self.engine, "exact": self.exact, "ci_english": self.ci_english}

    def ci_rule_for(self, meta: RunMeta) -> str:
        """Choose a run's rule. It is applied to stored transcripts, so it is none of the `settings`."""
        if self.ci_rule != "auto":
            return self.ci_rule
        if meta.settings.get("protocol") in SPEECH_PROTOCOLS:
            return SPEECH_RULE
        return ONE_WORD_RULE if meta.suite == ONE_WORD_SUITE else CHAT_RULE

    @property
    def name(self) -> str:
        """The panel's name, or `custom` when the models are those of no panel."""
        return next((name for name, models in PANELS.items() if models == self.models), "custom")
