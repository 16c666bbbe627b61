"""The stand-in for Qwen3-Omni, which answers a request with a text and its speech."""

import hashlib
import random
import re
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from evalkit.audio.wav import to_pcm16
from evalkit.endpoints.attachments import pcm_frames
from evalkit.errors import InputError
from evalkit.inputs.languages import language_of
from evalkit.inputs.suites.instructions import instructed_text
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case, conversations_of
from evalkit.sandbox.defects import Defect, Defects
from evalkit.sandbox.espeak_voice import cached_espeak_voice
from evalkit.sandbox.faults import AnyVoice, Injection, speak
from evalkit.sandbox.voice import VOICE_LANGUAGE, Voice
from evalkit.text.language_table import find_language, whole_tag

SPEAKER_PACES = {"chelsie": 1.0, "ethan": 0.92, "aiden": 1.08}
FRAME_SAMPLES = 1920
USUAL_TEMPERATURE = 0.9
MAX_VARIATION = 2.5
MAX_KEPT_INJECTIONS = 100_000
NO_PROMPT = "I have your file."
_READ_ALOUD = re.compile(r"\s*(?:please )?(?:read|say|repeat)\b[^:]*:\s*(.+)", re.IGNORECASE | re.DOTALL)


Message = tuple[str, tuple[str, ...]]
"""A text, and the digests of the media that come with it."""


@dataclass(frozen=True)
class Question:
    """The parts of a request that decide its answer."""

    prompt: str
    speaker: str
    thinker: Mapping[str, Any]
    talker: Mapping[str, Any]
    media: tuple[str, ...] = ()
    """The digests of the media that come with the prompt."""
    history: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Reply:
    """A text, and the voice that speaks its language."""

    text: str
    voice: AnyVoice


@dataclass(frozen=True)
class Spoken:
    """One clip that the sandbox made, and what it did to it."""

    text: str
    seed: int
    injection: Injection


class StandIn:
    """Knows the answers of some suites, reads out what it is asked to, and echoes anything else.

    Where several suites have the same question or answer, the last one counts.
    """

    def __init__(
        self,
        voice: Voice,
        suites: Iterable[Suite],
        garble_rate: float,
        faults: Sequence[str],
        defects: Iterable[Defect | str] = (),
    ) -> None:
        self.garble_rate = garble_rate
        self.spoken: deque[Spoken] = deque(maxlen=MAX_KEPT_INJECTIONS)
        self.defects = Defects(defects)
        self._voice = voice
        self._faults = faults
        cases = [
            case for suite in suites for turns in conversations_of(suite.cases) for case in _answered(turns)
        ]
        self._cases = {_key(_messages(case)): case for case in cases}
        self._language_of_text = {case.text_to_speak: whole_tag(case) for case in cases}

    def think(self, question: Question) -> Reply:
        """Write the reply's text. For `max_tokens`, a word counts as a token.

        Raise ModelError if its language cannot be spoken.
        """
        last = (question.prompt, question.media)
        case = self._cases.get(_key([*question.history, last])) or self._cases.get(_key([last]))
        text, language = _answer(last, case)
        voice = self._voice_for(whole_tag(case) if case else language or _script_language(text))
        return Reply("".join(words_of(text)[: question.thinker["max_tokens"]]), voice)

    def file_digest(self, pcm: bytes) -> str:
        """Return the digest of the suite's audio file that these frames were converted from, or their own."""
        digest = hashlib.sha256(pcm).hexdigest()
        return self._files_by_pcm.get(digest, digest)

    @cached_property
    def _files_by_pcm(self) -> dict[str, str]:
        clips = {clip for case in self._cases.values() for turn in case.turns for clip in turn.audio}
        return {
            hashlib.sha256(pcm_frames(clip.source.read_bytes())).hexdigest(): PurePosixPath(clip.file).stem
            for clip in clips
            if clip.source
        }

    def recite(self, text: str) -> Reply:
        """Reply with the very text, as the speech route does. Its requests name no language."""
        return Reply(text, self._voice_for(self._language_of_text.get(text) or _script_language(text)))

    def _voice_for(self, tag: str) -> AnyVoice:
        return self._voice if find_language(tag).code == VOICE_LANGUAGE else cached_espeak_voice(tag)

    def talk(
        self, question: Question, reply: Reply, on_injection: Callable[[Injection], object] = id
    ) -> np.ndarray:
        """Speak a reply as 16-bit samples, and pass `on_injection` the record of any fault in them.

        The text, the speaker, and the talker's seed and temperature decide the samples.
        """
        text, seed, temperature = reply.text, question.talker["seed"], question.talker["temperature"]
        seed = secrets.randbits(31) if seed is None else seed
        # Greedy decoding has no use for a seed.
        used_seed = self.defects.seed(seed, text) if temperature > 0 else 0
        chance = random.Random(f"garble {used_seed} {text}")
        variation = min(temperature / USUAL_TEMPERATURE, MAX_VARIATION)
        # At twice the usual temperature, a clip is as likely to be good as four usual ones all are.
        fault_rate = 1 - (1 - self.garble_rate) ** (variation**2)
        fault = chance.choice(self._faults) if chance.random() < fault_rate else None
        pace = SPEAKER_PACES[question.speaker]
        with self.defects.batch(text) as batch:
            audio, injection = speak(reply.voice, text, used_seed, fault, pace=pace, variation=variation)
        self.spoken.append(Spoken(text, seed, injection))
        on_injection(injection)
        frames = question.talker["max_tokens"]
        samples = audio.samples[: None if frames is None else frames * FRAME_SAMPLES]
        return to_pcm16(self.defects.decoded(samples, batch))


def words_of(text: str) -> list[str]:
    """Split a text into the sandbox's tokens: its words, each with the space before it."""
    return re.findall(r"\s*\S+", text)


def _answer(message: Message, case: Case | None) -> tuple[str, str | None]:
    """Return the answer to a message, and its language if the message shows that."""
    prompt, media = message
    if instructed := instructed_text(prompt):
        return instructed
    if asked := _READ_ALOUD.fullmatch(prompt):
        return asked[1].strip(), None
    return case.expect[0] if case and case.expect else prompt or NO_PROMPT * bool(media), None


def _answered(turns: Sequence[Case]) -> Iterator[Case]:
    """Yield each turn of a conversation as it will be asked: after the sandbox's own answers."""
    answers: list[str] = []
    for case in turns:
        yield case.after(answers)
        if case.turn:
            answers.append(_answer(_messages(case)[-1], case)[0])


def _script_language(text: str) -> str:
    """Infer a language from a text's script. The Piper voice says what is unclear."""
    try:
        return language_of(text, None, "the request")
    except InputError:
        return VOICE_LANGUAGE


def _messages(case: Case) -> list[Message]:
    turns = (turn for turn in case.turns if turn.role != "system")
    return [(turn.content, tuple(PurePosixPath(one.file).stem for one in turn.media)) for turn in turns]


def _key(messages: Iterable[Message]) -> tuple[Message, ...]:
    return tuple((" ".join(text.casefold().split()).rstrip("."), media) for text, media in messages)
