"""The sandbox's /v1/audio/speech/stream, which speaks a text once all its pieces have come."""

import json
from collections.abc import Iterator

from evalkit.sandbox.model import Question
from evalkit.sandbox.replies import Json, speech_reply
from evalkit.sandbox.requests import MODELS, read_speech_request
from evalkit.sandbox.socket_session import SocketSession
from evalkit.sandbox.voice import RATE


class SpeechSession(SocketSession):
    """Speaks each text as one sentence, as vllm-omni does by default."""

    _config: Json | None = None
    _text = ""
    _utterances = 0

    def answer(self, event: Json) -> Iterator[Json | bytes]:
        match event:
            case {"type": "session.config"}:
                if event.get("stream_audio") and event.get("response_format") != "pcm":
                    raise ValueError("Invalid session config: only PCM can be streamed.")
                self._config = {"model": MODELS[0], **event}
            case _ if self._config is None:
                raise ValueError("Send session.config first.")
            case {"type": "input.text", "text": str(piece)}:
                self._text += piece
            case {"type": "input.done"}:
                text, self._text = self._text.strip(), ""
                if text:
                    yield from self._sentence(self._config or {}, text)
                done = {"utterance_index": self._utterances, "total_sentences": int(bool(text))}
                self._utterances += 1
                yield {"type": "session.done", **done}
            case _:
                if event.get("type") != "session.close":
                    raise ValueError(f"The event {event.get('type')!r} is unknown or lacks a field.")

    def error_event(self, message: str) -> Json:
        return {"type": "error", "message": message}

    def _sentence(self, config: Json, text: str) -> Iterator[Json | bytes]:
        payload = json.dumps(config | {"input": text}).encode()
        question, audio_format = read_speech_request(payload, self._shape.default_speaker)
        is_streamed = bool(config.get("stream_audio"))
        place = {"utterance_index": self._utterances, "sentence_index": 0}
        stated = {"sample_rate": RATE, "channels": 1} if is_streamed and self._shape.states_format else {}
        yield {"type": "audio.start", **place, "sentence_text": text, "format": audio_format, **stated}
        total_bytes = 0
        for chunk in self._audio(question, audio_format, is_streamed):
            total_bytes += len(chunk)
            yield chunk
        yield {"type": "audio.done", **place, "total_bytes": total_bytes, "error": False}

    def _audio(self, question: Question, audio_format: str, is_streamed: bool) -> Iterator[bytes]:
        reply = self._model.recite(question.prompt)
        if is_streamed:
            yield from self._pcm_chunks(question, reply)
        else:
            yield speech_reply(self._model.talk(question, reply), audio_format)
