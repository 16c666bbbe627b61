"""The table of listeners, and what each must do. This module does not import torch.

Caching, `doctor`, stored readings and exported columns all follow from `ROLES`, as does loading an optional
listener.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from evalkit.judges import SECOND_OPINION
from evalkit.listeners.packaged import RESEMBLYZER
from evalkit.readings import PhonemeReading, QualityReading, VoiceReading, WhisperReading

if TYPE_CHECKING:  # These load SciPy and torch, which judging a run again can do without.
    import torch

    from evalkit.audio.speech import Speech
    from evalkit.listeners.checkpoints import Checkpoint
    from evalkit.text.tokenized import TokenizedText

Asked = tuple["Speech", Sequence["TokenizedText"]]
"""What a listener is given: a clip, and the texts in one language to compare it with."""


class Listener(Protocol):
    """A loaded model. Its class is called with a `Checkpoint`, and lives in a folder of its own."""

    @property
    def identity(self) -> dict[str, Any]:
        """The `model`, its `revision`, and all else that a reading depends on besides the clip and text."""

    def gpu_bytes(self) -> int: ...

    def move(self, device: "torch.device", precision: "torch.dtype") -> None:
        """Move the model to the device, once, before any reading. `precision` is the fastest type there."""

    def read(self, clips: Sequence[Asked]) -> Iterable[Sequence[Any]]:
        """Return a reading for each text of each clip."""


@dataclass(frozen=True)
class Role:
    name: str
    title: str
    reading: type
    """The frozen dataclass that holds one of this listener's readings."""
    option: str
    """The option that names a model for this role."""
    files: tuple[str, ...] = ("config.json",)
    """The files that the model needs beside its weights."""
    hears_broken: bool = False
    """Whether it is also asked about a clip whose signal is broken."""
    listener: str = ""
    """An optional listener's class, as `module:name`. It is imported only when there is something to hear."""
    model: str | None = None
    """An optional listener's default model. With none, it listens only when an option names a model."""
    columns: Mapping[str, type] = field(default_factory=dict)
    """The fields of an optional listener's reading that are exported."""
    shortest_s: float = 0.0
    """An optional listener hears only clips with this much speech, and is not loaded if there is none."""
    hears_reference: bool = False
    """Whether an optional listener also reads each clip's `ref_audio`."""

    @property
    def optional(self) -> bool:
        """Whether it is loaded apart from the panel, and stores its readings under a key of their own."""
        return bool(self.listener)

    @property
    def subject(self) -> str:
        """The listener's name, as the subject of a sentence in a message."""
        return f"The {self.name.replace('_', ' ')} listener"

    def load(self, checkpoint: "Checkpoint") -> Listener:
        """Load an optional listener."""
        return resolve_name(self.listener)(checkpoint)


ROLES = {
    role.name: role
    for role in (
        Role("ci", "CI judge", WhisperReading, "ci_model", hears_broken=True),
        Role("forced", "Forced Whisper", WhisperReading, "forced_model"),
        Role("phonemes", "Phoneme model", PhonemeReading, "phoneme_model"),
        Role(
            SECOND_OPINION,
            "Second opinion",
            PhonemeReading,
            "phoneme_model",
            ("config.json", "preprocessor_config.json", "vocab.json"),
            listener="evalkit.listeners.second_opinion.listener:SecondOpinionListener",
        ),
        Role(
            "voice",
            "Speaker model",
            VoiceReading,
            "voice_model",
            ("config.json", "preprocessor_config.json"),
            listener="evalkit.listeners.voice.listener:VoiceListener",
            model=RESEMBLYZER,
            shortest_s=1.2,
            hears_reference=True,
        ),
        Role(
            "quality",
            "Quality model",
            QualityReading,
            "quality_model",
            listener="evalkit.listeners.quality.listener:QualityListener",
            columns={"mos": float},
        ),
    )
}
"""A role that is not optional has a field of its name in `Reading`, and a model in each of `PANELS`."""

VOTERS = tuple(name for name, role in ROLES.items() if not role.optional)
WHISPERS = tuple(name for name, role in ROLES.items() if role.reading is WhisperReading)
