"""The panels, the options that choose one, and what one is given. This module does not import torch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalkit.errors import InputError

if TYPE_CHECKING:  # These load SciPy, which judging a run again can do without.
    from evalkit.audio.speech import Speech
    from evalkit.audio.wav import Audio
    from evalkit.text.tokenized import TokenizedText

CI_MODEL = "openai/whisper-small"
OWN_HEAD = "facebook/wav2vec2-base-960h"
PANELS = {
    "full": {
        "forced": "openai/whisper-large-v3",
        "ci": CI_MODEL,
        "phonemes": "facebook/wav2vec2-lv-60-espeak-cv-ft",
    },
    "turbo": {"forced": "openai/whisper-large-v3-turbo", "ci": CI_MODEL, "phonemes": OWN_HEAD},
    "small": {"forced": "openai/whisper-small", "ci": CI_MODEL, "phonemes": OWN_HEAD},
}
SEATS = ("forced", "ci")
"""Those that a Whisper takes."""
REFERENCE_ENGINE = "openai-whisper"
ENGINES = ("transformers", REFERENCE_ENGINE)

Asked = tuple["Speech", Sequence["TokenizedText"]]
"""What a listener is given: a clip, and the texts in one language to set it against."""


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


@dataclass(frozen=True)
class Clip:
    """Audio, and the texts in one language that it is set against."""

    audio: "Audio"
    speech: "Speech"
    texts: tuple["TokenizedText", ...]
    faults: tuple[str | None, ...]
    """For each text, what is wrong with the signal. Only the CI judge hears a broken clip."""
