"""The panels, and what one is given. This module does not import torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # These load SciPy, which judging a run again can do without.
    from evalkit.audio.speech import Speech
    from evalkit.audio.wav import Audio
    from evalkit.text.tokenized import TokenizedText

CI_MODEL = "openai/whisper-small"
OWN_HEAD = "facebook/wav2vec2-base-960h"
"""The model whose hidden layers evalkit's own phoneme head reads."""
PANELS = {
    "full": {"forced": "openai/whisper-large-v3", "ci": CI_MODEL, "phonemes": OWN_HEAD},
    "turbo": {"forced": "openai/whisper-large-v3-turbo", "ci": CI_MODEL, "phonemes": OWN_HEAD},
    "small": {"forced": "openai/whisper-small", "ci": CI_MODEL, "phonemes": OWN_HEAD},
}
SECOND_OPINIONS = {"full": "facebook/wav2vec2-lv-60-espeak-cv-ft"}
"""The phoneme model that listens beside a panel, unless the options name another."""
READINGS_VERSION = 3
"""Raised when readings gain evidence that verdicts use, so that a run judged again is heard again."""
REFERENCE_ENGINE = "openai-whisper"


@dataclass(frozen=True)
class Clip:
    """Audio, and the texts in one language that it is compared with."""

    audio: Callable[[], "Audio"]
    """As it was recorded. Few listeners need that, so it is not held or sent between processes."""
    speech: "Speech"
    texts: tuple["TokenizedText", ...]
    faults: tuple[str | None, ...]
    """For each text, what is wrong with the signal."""

    def pairs(self, with_broken: bool) -> list[tuple["Speech", "TokenizedText"]]:
        texts = zip(self.texts, self.faults, strict=True)
        return [(self.speech, text) for text, fault in texts if with_broken or fault is None]
