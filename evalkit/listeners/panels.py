"""The built-in panels, and the `Clip` that a panel listens to. This module does not import torch."""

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
READINGS_VERSION = 4
"""Raise this when readings gain evidence that verdicts use. Judging an older run then listens to it again."""
REFERENCE_ENGINE = "openai-whisper"


@dataclass(frozen=True)
class Clip:
    """Audio, and the texts in one language that it is compared with."""

    audio: Callable[[], "Audio"] | None
    """Loads the original audio, which only the reference engine needs. A piece of a recording has none."""
    speech: "Speech"
    texts: tuple["TokenizedText", ...]
    faults: tuple[str | None, ...]
    """The fault of the signal for each text, such as silence or a cut-off, or None."""

    def pairs(self, with_broken: bool) -> list[tuple["Speech", "TokenizedText"]]:
        texts = zip(self.texts, self.faults, strict=True)
        return [(self.speech, text) for text, fault in texts if with_broken or fault is None]
