"""A server on loopback that speaks one sentence in a real voice, or gives something else in its place."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
from scripted_server import (
    DONE,
    RATE,
    Play,
    ScriptedServer,
    _Handler,
    audio_event,
    b64,
    failure,
    text_event,
    wav,
    whole,
)

SENTENCE = "The old bridge crosses the river behind the station."
OTHER_SENTENCES = ("My brother keeps three yellow birds in his kitchen.", "Paris is lovely in the spring.")
KINDS = ("wrong text", "other words", "noise", "silence", "nothing", "small part")


@dataclass(frozen=True)
class Sabotage:
    """A wrong text is clearly spoken. Other words are spoken under the right text."""

    kind: str
    other_sentence: str = OTHER_SENTENCES[0]
    noise_level: float = 0.3
    seconds: float = 2.0
    kept: int = 1
    """How many samples make the small part."""


class SabotagedServer(ScriptedServer):
    """It is honest while `sabotage` is None. A seed always gives the same reply."""

    def __init__(self, voice):
        super().__init__()
        self.RequestHandlerClass = _SabotagedHandler
        self._speak = cache(lambda text, seed: voice.speak(text, seed, variation=0.5).samples)
        self.start(None)

    def start(self, sabotage):
        self.sabotage, self._answered = sabotage, count()

    def speech(self, seed):
        """Return the text and the 16-bit samples of a reply."""
        sabotage = self.sabotage or Sabotage("none")
        length = round(sabotage.seconds * RATE)
        text = sabotage.other_sentence if sabotage.kind == "wrong text" else SENTENCE
        match sabotage.kind:
            case "wrong text" | "other words":
                samples = self._speak(sabotage.other_sentence, seed)
            case "noise":
                samples = np.random.default_rng(seed).uniform(-1, 1, length) * sabotage.noise_level
            case "silence":
                samples = np.zeros(length + seed % 1000)
            case "nothing":
                samples = np.zeros(0)
            case _:
                samples = self._speak(SENTENCE, seed)
        return text, (np.clip(samples, -1, 1) * 32767).astype("<i2")

    def reply(self, body):
        if (
            self.sabotage
            and self.sabotage.kind == "small part"
            and next(self._answered) >= self.sabotage.kept
        ):
            return failure(400, "This request is refused.")
        text, samples = self.speech(body["sampling_params_list"][1]["seed"])
        if body["stream"]:
            return Play([text_event(text), *[audio_event(wav(samples))] * bool(len(samples)), DONE])
        audio = {"data": b64(wav(samples))} if len(samples) else None
        return whole({"choices": [{"index": 0, "message": {"content": text, "audio": audio}}]})


class _SabotagedHandler(_Handler):
    def do_POST(self):
        self._play(self.server.reply(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
