"""A reply, and what the readers of every protocol share: server-sent events, errors and limits."""

import base64
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, ClassVar, TypeVar

from evalkit.audio.riff import FORMAT, PCM, JoinedAudio, damage, format_chunk, is_riff, join_chunks, wrap
from evalkit.errors import InputError
from evalkit.records import Attempt
from evalkit.secrets import blank

DEFAULT_RATE = 24_000
HIGHEST_RATE = 768_000
MOST_CHANNELS = 8
PCM_SAMPLE_BYTES = 2
END_OF_STREAM = b"[DONE]"
MAX_AUDIO_S = 600
"""The most audio in a reply. Qwen3-Omni's talker stops by default at 4,096 frames, or about 330 s."""
MAX_TEXT_CHARACTERS = 100_000
MAX_MESSAGE_CHARACTERS = 300
NO_AUDIO = "the server sent no audio"
RUNAWAY = "audio was still arriving at the limit of ten minutes of audio"
_FORMAT_AT = 20
"""The offset of the format's fields in a WAV that begins with its format chunk, as streamed ones do."""
_Message = TypeVar("_Message")


@dataclass(frozen=True)
class Reply:
    """The result of a request. `error` blames the connection or the server, `talker_fault` the talker."""

    text: str | None = None
    wav: bytes | None = None
    chunk_samples: tuple[int, ...] = ()
    chunk_arrivals_s: tuple[float, ...] = ()
    first_audio_s: float | None = None
    total_s: float | None = None
    error: str | None = None
    talker_fault: str | None = None
    attempts: tuple[Attempt, ...] = ()


@dataclass(frozen=True)
class Ending:
    """How one attempt ended. The default is a complete reply."""

    error: str | None = None
    talker_fault: str | None = None
    retry: bool = False


@dataclass(frozen=True)
class PcmFormat:
    """How to play 16-bit frames that have no header. The default is that of every known endpoint."""

    rate: int = DEFAULT_RATE
    channels: int = 1

    def join(self, chunks: list[bytes]) -> JoinedAudio:
        header = wrap(format_chunk(PCM, self.channels, self.rate, PCM_SAMPLE_BYTES), b"")
        joined = join_chunks([header, *chunks])
        return JoinedAudio(joined.wav, joined.chunk_samples[1:])


class ServerError(Exception):
    """An error in the server's own words: an HTTP status, or an event in a stream."""

    def __init__(self, message: str, code: int | None) -> None:
        # The message may echo the key, so it stays out of what a traceback prints.
        super().__init__(code)
        self.message = message
        self.code = code


class NotServedError(ServerError):
    """The server lacks the route or the model, so every other request would fail too."""

    def __init__(self, message: str) -> None:
        super().__init__(message, None)


class FailedAttemptError(Exception):
    """A reply in good form that shows itself to be incomplete, so its audio is not what the talker said."""


def still_arriving(timeout_s: float) -> Ending:
    return Ending(talker_fault=f"audio was still arriving at the limit of {timeout_s:g} s")


@dataclass
class Chunks:
    """One reply, as it arrives."""

    text: str = ""
    chunks: list[bytes] = field(default_factory=list)
    is_raw: bool = False
    """Whether the server's way of sending audio allows frames without a header."""
    pcm: PcmFormat = PcmFormat()
    arrivals: list[float] = field(default_factory=list)
    """When each chunk came, on the monotonic clock."""
    _audio_bytes: int = 0

    def add_text(self, text: str) -> None:
        if len(self.text) + len(text) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"its text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
        self.text += text

    def add_audio(self, chunk: bytes) -> None:
        if chunk:
            self.chunks.append(chunk)
            self._audio_bytes += len(chunk)
            self.arrivals.append(time.monotonic())

    def runaway(self) -> Ending | None:
        is_over = self.chunks and self._audio_bytes > MAX_AUDIO_S * self._bytes_per_second()
        return Ending(talker_fault=RUNAWAY) if is_over else None

    def reply(self, ending: Ending, start: float, no_audio: str = NO_AUDIO) -> Reply:
        """Build the reply of an attempt that began at `start`, on the monotonic clock."""
        total_s = round(time.monotonic() - start, 4)
        reply = Reply(total_s=total_s, error=ending.error, talker_fault=ending.talker_fault)
        try:
            joined, arrivals = self._joined() if self.chunks else (None, [])
        except InputError as error:
            return replace(reply, error=ending.error or str(error), talker_fault=None)
        if joined is None or not any(joined.chunk_samples):
            return replace(reply, talker_fault=no_audio) if ending == Ending() else reply
        arrivals_s = tuple(round(arrival - start, 4) for arrival in arrivals)
        return replace(
            reply,
            wav=joined.wav,
            chunk_samples=joined.chunk_samples,
            chunk_arrivals_s=arrivals_s,
            first_audio_s=next(compress(arrivals_s, joined.chunk_samples)),
        )

    def _joined(self) -> tuple[JoinedAudio, list[float]]:
        """Return the joined audio, and when each of its chunks came."""
        return self._join(self.chunks), self.arrivals

    def _join(self, chunks: list[bytes]) -> JoinedAudio:
        return self.pcm.join(chunks) if self.is_raw and not is_riff(chunks[0]) else join_chunks(chunks)

    def _bytes_per_second(self) -> int:
        first = self.chunks[0]
        if is_riff(first) and first[12:16] == b"fmt " and len(first) >= _FORMAT_AT + FORMAT.size:
            _, _, rate, _, frame_bytes, _ = FORMAT.unpack_from(first, _FORMAT_AT)
            return int(rate * frame_bytes) or 2 * DEFAULT_RATE
        return PCM_SAMPLE_BYTES * self.pcm.rate * self.pcm.channels


class Reader(Chunks, ABC):
    """What has arrived of a server's reply. Its methods raise ValueError on anything outside the protocol."""

    expects: ClassVar[str]
    """What a reply should be, for the error that says it is not."""
    _is_done = False
    _is_format_stated = False

    def read_headers(self, headers: Mapping[str, str]) -> None:
        """Take the rate and the channels from a response's headers, where vllm-omni states them."""
        stated = (headers.get(name) for name in ("X-Audio-Sample-Rate", "X-Audio-Channels"))
        self._state_format(*(int(value) if value and value.isdecimal() else value for value in stated))

    def read(self, content_type: str, blocks: Iterable[bytes]) -> Ending:
        """Read a successful response's body, in whichever form the server chose."""
        if "text/event-stream" in content_type:
            return self._checked(lambda: self._read_stream(events(blocks), self._add_event))
        return self._checked(lambda: self._read_plain(content_type, blocks))

    def _checked(self, read: Callable[[], Ending]) -> Ending:
        """Read a reply, and fail the attempt if the reply shows itself to be incomplete."""
        try:
            ending = read()
        except FailedAttemptError as error:
            return Ending(error=str(error), retry=True)
        if ending == Ending() and self.chunks and (problem := damage(self._pieces())):
            return Ending(error=problem, retry=True)
        return ending

    def _pieces(self) -> list[bytes]:
        """Return the chunks, with each WAV header in one piece."""
        return self.chunks

    def _read_stream(self, messages: Iterable[_Message], add: Callable[[_Message], None]) -> Ending:
        for message in messages:
            add(message)
            if ending := Ending() if self._is_done else self.runaway():
                return ending
        return Ending(error="the stream broke off before its end", retry=True)

    def _add_event(self, event: bytes) -> None:
        if event == END_OF_STREAM:
            self._is_done = True
        else:
            self.add(event)

    def add(self, payload: bytes) -> None:
        """Add a whole reply in JSON, or one event of a stream."""
        try:
            document = json.loads(payload)
            if document.get("error") or "error" in (document.get("object"), _last_name(document.get("type"))):
                raise self._server_error(payload)
            self._add_document(document)
        except (AttributeError, TypeError, RecursionError) as error:
            raise ValueError("its JSON has another shape") from error

    def _server_error(self, payload: bytes) -> ServerError:
        """Read an event that reports an error."""
        document = json.loads(payload)
        error = document.get("error") or document
        code = error.get("code") if isinstance(error, dict) else None
        return ServerError(error_message(payload), code if isinstance(code, int) else None)

    @abstractmethod
    def _add_document(self, document: Mapping[str, Any]) -> None: ...

    def _read_plain(self, content_type: str, blocks: Iterable[bytes]) -> Ending:
        if body := b"".join(blocks).strip():
            self.add(body)
        return Ending()

    def _state_format(self, rate: Any, channels: Any) -> None:
        """Keep what the server says of its audio. It holds for later chunks that say nothing."""
        if not (rate or channels):
            return
        stated = PcmFormat(sample_rate(rate or self.pcm.rate), _channel_count(channels or self.pcm.channels))
        if self._is_format_stated and self.chunks:
            for name, before, now in (
                ("rate", self.pcm.rate, stated.rate),
                ("number of channels", self.pcm.channels, stated.channels),
            ):
                if now != before:
                    raise FailedAttemptError(f"the audio changes its {name} from {before} to {now}")
        self.pcm, self._is_format_stated = stated, True

    def _add_base64(self, encoded: str) -> None:
        try:
            self.add_audio(base64.b64decode("".join(encoded.split()), validate=True))
        except ValueError as error:
            raise ValueError("its audio is not valid base64") from error


def safe_text(text: str) -> str:
    """Blank the known secrets, and mend broken surrogate pairs, which JSON allows and files do not."""
    return blank(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def sample_rate(stated: Any) -> int:
    """Check the stated rate of frames without a header. The default is that of every known endpoint."""
    rate = stated or DEFAULT_RATE
    if not (isinstance(rate, int | float) and 1 <= rate <= HIGHEST_RATE):
        raise ValueError(f"its sample rate is not from 1 to {HIGHEST_RATE:,}")
    return int(rate)


def _channel_count(stated: Any) -> int:
    if stated not in range(1, MOST_CHANNELS + 1):
        raise ValueError(f"its number of channels is not from 1 to {MOST_CHANNELS}")
    return int(stated)


def events(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the data of each server-sent event, which is one line here.

    Lines are cut as bytes: a text may hold characters that Unicode counts as line breaks.
    """
    pending: list[bytes] = []
    for block in blocks:
        *ended, rest = block.split(b"\n")
        for end in ended:
            line, pending = b"".join([*pending, end]), []
            if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                yield data
        pending.append(rest)
    if b"".join(pending).removeprefix(b"data:").strip() == END_OF_STREAM:
        yield END_OF_STREAM


def error_message(payload: bytes) -> str:
    """Find the message in an error's body, in whichever form the server or a proxy wrote it."""
    try:
        message = json.loads(payload)
    except (ValueError, RecursionError):
        return payload.decode("utf-8", "replace")
    for key in ("error", "detail", "message"):
        if isinstance(message, dict) and message.get(key):
            message = message[key]
    return message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)


def _last_name(event_type: object) -> str:
    """Return the last part of a dotted name, such as `error` for `speech.audio.error`."""
    return str(event_type).rpartition(".")[2]
