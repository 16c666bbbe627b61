"""Every fault that evalkit makes on purpose: its name, how it is made, and what the judge should say of it.

`--help` lists these names, so this module imports only the standard library. That is why the functions that
make the faults, the verdicts and the kinds of flaw are given by name.
"""

from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from random import Random
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalkit.faults.recording import Faulty


class Method(StrEnum):
    """How a fault is made. The value is the module that has its function."""

    SYNTHESIS = "synthesis"
    """A synthetic voice says the text wrongly. It needs an `Utterance`."""
    SPLICE = "splices"
    """A clip is cut at its words. It needs a `Recording` with the words' times."""
    IMPAIRMENT = "impairments"
    """A clip is changed without regard to its words. Any `Recording` will do."""


@dataclass(frozen=True)
class Fault:
    name: str
    method: Method
    function: str
    verdict: str = "correct"
    """The `Verdict` that the judge should give."""
    flaw: str | None = None
    """The `FlawKind` that the judge should find."""
    in_sandbox: bool = False
    """Whether `serve --fault` takes this name. It also takes each kind of flaw."""
    needs_other_voice: bool = False
    former_name: str | None = None

    @property
    def harmless(self) -> bool:
        """Whether this is a control, in which the judge should find nothing wrong."""
        return self.verdict == "correct" and self.flaw is None

    @property
    def key(self) -> str:
        """The name for seeds and sample ids. It survives a renaming, so the same clips are made as before."""
        return self.former_name or self.name

    def make(self, speech: Any, random: Random) -> "Faulty | None":
        """Put this fault into an `Utterance` or a `Recording`. Return None if that has no place for it."""
        if self.method is Method.SPLICE and not speech.spans:
            return None
        if self.method is Method.IMPAIRMENT and not speech.samples.any():
            return None
        return getattr(import_module(f"evalkit.faults.{self.method}"), self.function)(speech, random)


_FAULTS = (
    Fault("phoneme", Method.SYNTHESIS, "change_phoneme", "degraded", in_sandbox=True),
    Fault("word", Method.SYNTHESIS, "change_word", "wrong", in_sandbox=True),
    Fault("junk", Method.SYNTHESIS, "add_junk", "wrong", in_sandbox=True),
    Fault("silence", Method.SYNTHESIS, "replace_with_silence", "broken", in_sandbox=True),
    Fault("noise", Method.SYNTHESIS, "replace_with_noise", "broken", in_sandbox=True),
    Fault("cutoff", Method.SYNTHESIS, "cut_off", "broken", in_sandbox=True),
    Fault("runaway", Method.SYNTHESIS, "run_away", "broken", in_sandbox=True),
    Fault("no-audio", Method.SYNTHESIS, "say_nothing", "broken", in_sandbox=True),
    Fault("slurred", Method.SYNTHESIS, "slur", "degraded"),
    Fault("repeat", Method.SPLICE, "repeat_word", "wrong", in_sandbox=True),
    Fault("stutter", Method.SPLICE, "stutter", "degraded", in_sandbox=True),
    Fault("leak", Method.SPLICE, "add_speech_before", "wrong", in_sandbox=True),
    Fault("tail", Method.SPLICE, "add_speech_after", "wrong", in_sandbox=True),
    Fault("clipped", Method.SPLICE, "clip_last_word", "degraded", in_sandbox=True),
    Fault("lost", Method.SPLICE, "lose_word", "wrong", in_sandbox=True),
    Fault("lost-short", Method.SPLICE, "lose_short_word", "wrong"),
    Fault("lost-digit", Method.SPLICE, "lose_digit", "wrong"),
    Fault("swapped", Method.SPLICE, "swap_word", "wrong"),
    Fault("short-pause", Method.SPLICE, "add_short_pause", former_name="pause"),
    Fault("breath", Method.SPLICE, "add_breath"),
    Fault("gain", Method.SPLICE, "change_gain"),
    Fault("codec", Method.SPLICE, "pass_through_codec"),
    Fault("second-speaker", Method.IMPAIRMENT, "switch_voice", flaw="voice_change", needs_other_voice=True),
    Fault("other-speaker", Method.IMPAIRMENT, "replace_voice", flaw="other_voice", needs_other_voice=True),
    Fault("long-pause", Method.IMPAIRMENT, "add_long_pause", flaw="pause", former_name="silence"),
    Fault("slow", Method.IMPAIRMENT, "slow_down", flaw="pace"),
    Fault("fast", Method.IMPAIRMENT, "speed_up", flaw="pace"),
    Fault("hum", Method.IMPAIRMENT, "add_hum", flaw="background"),
    Fault("music", Method.IMPAIRMENT, "add_music", flaw="background"),
    Fault("hiss", Method.IMPAIRMENT, "add_hiss", flaw="background", former_name="noise"),
    Fault("breathing", Method.IMPAIRMENT, "add_breathing", flaw="background"),
    Fault("rising-noise", Method.IMPAIRMENT, "add_rising_noise", flaw="background"),
    Fault("quiet", Method.IMPAIRMENT, "lower_level", flaw="level"),
    Fault("late-chunk", Method.IMPAIRMENT, "delay_second_chunk", flaw="stall"),
    Fault("underruns", Method.IMPAIRMENT, "insert_gaps", flaw="choppy"),
    Fault("lost-packets", Method.IMPAIRMENT, "lose_packets", flaw="choppy"),
    Fault("second-reply", Method.IMPAIRMENT, "add_second_reply", flaw="overlap", needs_other_voice=True),
    Fault("echo", Method.IMPAIRMENT, "add_echo", flaw="overlap"),
)

FAULTS = {fault.name: fault for fault in _FAULTS}
SPLICES = tuple(fault.name for fault in _FAULTS if fault.method is Method.SPLICE)
HARMLESS = tuple(fault.name for fault in _FAULTS if fault.harmless)
SANDBOX_GARBLES = tuple(fault.name for fault in _FAULTS if fault.in_sandbox)
FLAWS = tuple(dict.fromkeys(fault.flaw for fault in _FAULTS if fault.flaw))


def faults_with(flaw: str) -> list[Fault]:
    """Return the faults that give a clip this kind of flaw."""
    return [fault for fault in _FAULTS if fault.flaw == flaw]
