"""A Python function from a text and a seed to audio, and perhaps to a text of its own, as a talker."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from numbers import Real
from typing import Any, Literal

from evalkit.audio.coerce import FILE_TYPES, Samples, coerce_audio
from evalkit.audio.riff import damage
from evalkit.audio.wav import Audio, as_wav, wav_bytes
from evalkit.endpoints.attachments import attachment
from evalkit.endpoints.loading import name_of
from evalkit.endpoints.replies import (
    MAX_MESSAGE_CHARACTERS,
    Chunks,
    Ending,
    FailedAttemptError,
    Reply,
    safe_text,
    still_arriving,
)
from evalkit.endpoints.talker import Abilities, Identity, Send, Talker, TalkerSettings
from evalkit.errors import InputError
from evalkit.interrupts import interruptible
from evalkit.options import Collecting
from evalkit.records import INPUT_KEYS, MEDIA_KINDS, Attempt, Case
from evalkit.secrets import api_key, blank_message

Speak = Callable[..., Any]
NO_AUDIO = "the function gave no audio"
_FORMS = "Return (samples, rate), an audio file's bytes or its path, or yield several (samples, rate)."


class _UnusableError(InputError):
    """What the function returns is not audio, and no other text would change that."""


class _Returned(Chunks):
    """What a function has returned or yielded so far."""

    has_text = False

    def add_piece(self, piece: Any) -> None:
        """Add a clip or a chunk. A mapping may have `text` beside its audio, or in place of it."""
        if isinstance(piece, Mapping) and "text" in piece:
            self._add_own_text(piece["text"])
            if piece.keys() <= {"text", "audio", "sampling_rate"} and _is_file_or_none(piece.get("audio")):
                piece = piece.get("audio")
        self.add_audio(_wav(piece))

    def _add_own_text(self, text: Any) -> None:
        if not isinstance(text, str | None):
            raise _UnusableError(f"returned a `text` of type {type(text).__name__}. Return one string.")
        if text is not None:
            self.add_text(text)
            self.has_text = True


@dataclass(frozen=True)
class FunctionProtocol:
    """How to call one function. Its signature says what it accepts."""

    function: Speak

    @property
    def abilities(self) -> Abilities:
        named, takes_any = _named_inputs(self.function)
        _, takes_seed = _caller(self.function)
        inputs = tuple(key for key in INPUT_KEYS if takes_any or key in named)
        seed: Literal["honoured", "none"] = "honoured" if takes_seed else "none"
        return Abilities("a Python function", seed, inputs=inputs, is_server=False)

    def open(self, options: Collecting) -> "FunctionTalker":
        name = options.endpoint if isinstance(options.endpoint, str) else name_of(self.function)
        return FunctionTalker(self.function, name, options.timeout)


class FunctionTalker(Talker):
    """Runs a function in the thread that sends, and a coroutine on an event loop of its own."""

    def __init__(self, function: Speak, name: str, timeout_s: float) -> None:
        self._name = name
        self._call, _ = _caller(function)
        self._named, _ = _named_inputs(function)
        self._timeout_s = timeout_s
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def wait_until_healthy(self, wait_s: float) -> None:
        """Return at once, since a function is always up."""

    def identify(self, model: str | None) -> Identity:
        return Identity(model or self._name.rpartition(":")[2])

    def request(self, settings: TalkerSettings, case: Case, seed: int | None) -> dict[str, Any]:
        inputs = _unwrap_single_files(case.inputs(lambda medium: attachment(medium, "path")))
        if "history" in inputs:
            inputs["history"] = list(map(_unwrap_single_files, inputs["history"]))
        if "prompt" in self._named and (
            self._named["prompt"] or case.turn or inputs.keys() & {*MEDIA_KINDS, "history"}
        ):
            inputs["prompt"] = case.prompt
        return {"text": case.text_to_speak} | ({} if seed is None else {"seed": seed}) | inputs

    def conversation(self) -> AbstractContextManager[Send]:
        return nullcontext(self._send)

    @interruptible()
    def _send(self, request: Mapping[str, Any]) -> Reply:
        """Call the function once. An exception that it raises becomes the sample's error."""
        inputs = dict(request)
        text, seed = inputs.pop("text"), inputs.pop("seed", None)
        started_at, start = datetime.now(UTC).isoformat(timespec="milliseconds"), time.monotonic()
        chunks = _Returned()
        try:
            ending = self._gather(self._call(text, seed, **inputs), chunks, start + self._timeout_s)
        except _UnusableError as error:
            raise InputError(f"{self._name} {error}") from None
        except FailedAttemptError as error:
            ending = Ending(error=str(error))
        except (Exception, SystemExit) as error:
            message = " ".join(blank_message(str(error), [api_key()]).split())[:MAX_MESSAGE_CHARACTERS]
            ending = Ending(error=f"the function failed with {type(error).__name__}: {message}".rstrip(": "))
        reply = chunks.reply(ending, start, NO_AUDIO)
        attempt = Attempt(started_at, reply.total_s or 0.0, None, reply.error)
        return replace(reply, text=safe_text(chunks.text) if chunks.has_text else None, attempts=(attempt,))

    def close(self) -> None:
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None

    def _gather(self, returned: Any, chunks: _Returned, deadline: float) -> Ending:
        if inspect.isawaitable(returned):
            returned = self._await(returned)
        for piece in returned if isinstance(returned, Iterator) else [returned]:
            chunks.add_piece(piece)
            if isinstance(returned, Iterator):
                if time.monotonic() > deadline:
                    return still_arriving(self._timeout_s)
                if ending := chunks.runaway():
                    return ending
        return Ending()

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        """Await on a loop in another thread, since this thread may be running Jupyter's loop."""
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_until_stopped, args=[self._loop], daemon=True).start()
        limited = asyncio.wait_for(awaitable, self._timeout_s)
        return asyncio.run_coroutine_threadsafe(limited, self._loop).result()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    for task in (unfinished := asyncio.all_tasks(loop)):  # After an interrupt.
        task.cancel()
    if unfinished:
        loop.run_until_complete(asyncio.wait(unfinished))
    loop.close()


def _unwrap_single_files(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Pass one file as itself, and several as a list."""
    return {
        key: value[0] if key in MEDIA_KINDS and len(value) == 1 else value for key, value in inputs.items()
    }


def _named_inputs(function: Speak) -> tuple[dict[str, bool], bool]:
    """Return the inputs that it names, each with whether it is required, and whether it has **kwargs."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except ValueError:
        return {}, False
    named = {
        one.name: one.default is one.empty
        for one in parameters
        if one.name in (*INPUT_KEYS, "prompt") and one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
    }
    return named, any(one.kind is one.VAR_KEYWORD for one in parameters)


def _caller(function: Speak) -> tuple[Callable[..., Any], bool]:
    """Return a way to call it with a text and a seed, and whether that passes the seed on.

    An optional parameter is given the seed only if it is named `seed`.
    """
    try:
        signature = inspect.signature(function)
    except ValueError:  # A compiled function has no signature.
        return function, True
    required = {name: None for name, is_required in _named_inputs(function)[0].items() if is_required}
    call = partial(function, **required)

    def takes(*arguments: object, **keywords: object) -> bool:
        try:
            signature.bind(*arguments, **keywords, **required)
        except TypeError:
            return False
        return True

    if "seed" in signature.parameters and takes("", seed=0):
        return lambda text, seed, **inputs: call(text, seed=seed, **inputs), True
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    if takes("", 0) and (not takes("") or inspect.Parameter.VAR_POSITIONAL in kinds):
        return call, True
    if takes(""):
        return lambda text, _, **inputs: call(text, **inputs), False
    raise InputError(f"{name_of(function)} takes {signature}. A talker takes (text, seed), or (text).")


def _is_file_or_none(audio: Any) -> bool:
    return audio is None or isinstance(audio, FILE_TYPES)


def _wav(piece: Any) -> bytes:
    """Convert a clip or a chunk to a WAV, which is empty if there is no audio."""
    if piece is None:
        return b""
    source = _audio_source(piece)
    try:
        clip = coerce_audio(source)
    except InputError as error:
        raise _UnusableError(f"returned audio that cannot be stored. {error}") from error
    if isinstance(clip, Samples):
        return wav_bytes(*clip)
    wav = as_wav(clip) if clip else b""
    if problem := damage([clip if isinstance(clip, bytes) else clip.read_bytes()]):
        raise FailedAttemptError(problem)
    return wav


def _audio_source(piece: Any) -> Any:
    """Return a file, or `(samples, rate)`, from any of the forms that speech libraries return."""
    if isinstance(piece, FILE_TYPES):
        return piece
    match piece:
        case Audio(samples, rate):
            return samples, rate
        case {"sampling_rate": rate} if piece.keys() & {"audio", "array"}:
            return piece.get("audio", piece.get("array")), rate
        case (samples, Real() as rate) | (Real() as rate, samples) if not isinstance(samples, Real):
            return samples, rate
    lack = " with no sample rate" if hasattr(piece, "shape") else ""
    raise _UnusableError(f"returned an object of type {type(piece).__name__}{lack}. {_FORMS}")
