"""Synthesised speech with a fault from the catalogue in it, for the server and for `evalkit measure`."""

from dataclasses import dataclass, replace
from random import Random

from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS, FLAWS, Method, faults_with
from evalkit.faults.recording import Faulty, Recording
from evalkit.faults.synthesis import Utterance
from evalkit.records import Verdict, WordVerdict
from evalkit.sandbox.espeak_voice import EspeakVoice
from evalkit.sandbox.voice import RATE, Voice

AnyVoice = Voice | EspeakVoice


@dataclass(frozen=True)
class Injection:
    """What was done to a clip. Tests and measurements read it, and the judge never does."""

    kind: str | None
    """The name of a fault or a kind of flaw. None for a clean clip."""
    verdict: Verdict
    """The right verdict. A changed phoneme is `degraded`, though it may happen to make another word."""
    word: str | None = None
    word_index: int | None = None
    """The word's place in `text.split()`. Japanese and Mandarin are first respelled, in spaced words."""
    before: str | None = None
    after: str | None = None
    """The phoneme or the word that was said in place of `before`."""
    stall_s: float = 0.0
    """How long the server is to wait before the second chunk of a stream."""


def speak(
    voice: AnyVoice,
    text: str,
    seed: int,
    fault: str | None = None,
    *,
    pace: float = 1.0,
    variation: float = 1.0,
) -> tuple[Audio, Injection]:
    """Say `text` with one fault or flaw, or with none. The seed decides the audio, and where the fault falls.

    A text with no place for the fault gets `junk` instead, so read the kind from the returned record.
    """
    utterance, random = voice.utterance(text, seed, pace=pace, variation=variation), Random(f"fault {seed}")
    if fault is None:
        return utterance.say().audio, Injection(None, Verdict.CORRECT)
    if fault in FLAWS:
        recording = replace(_record(utterance), other_voice=lambda: voice.speak_as_another(text, seed))
        made = random.choice(faults_with(fault)).make(recording, random) or Faulty(recording.audio)
        return made.audio, Injection(fault, Verdict.CORRECT, stall_s=made.stall_s)
    return _garble(utterance, fault, random)


def _garble(utterance: Utterance, name: str, random: Random) -> tuple[Audio, Injection]:
    fault = FAULTS[name]
    is_spliced = fault.method is Method.SPLICE
    made = fault.make(_record(utterance) if is_spliced else utterance, random)
    if made is None:
        return _garble(utterance, "junk", random)
    index = utterance.word_of_group.get(made.word) if is_spliced and made.word is not None else made.word
    word = None if index is None else utterance.bare_word(index)
    return made.audio, Injection(name, Verdict(fault.verdict), word, index, made.before, made.after)


def _record(utterance: Utterance) -> Recording:
    """Say the text correctly. Each group of phonemes counts as one of the recording's words."""
    speech = utterance.say()
    groups = [WordVerdict("", None, start / RATE, end / RATE) for start, end in speech.spans]
    return Recording(speech.audio, groups)
