"""A Python function from a text and a seed to audio, as a talker."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Real
from typing import Any

from evalkit.audio.coerce import FILE_TYPES, Samples, coerce_audio
from evalkit.audio.riff import damage
from evalkit.audio.wav import Audio, as_wav, wav_bytes
from evalkit.endpoints.loading import name_of
from evalkit.endpoints.protocols import Abilities
from evalkit.endpoints.replies import (
    MAX_MESSAGE_CHARACTERS,
    Chunks,
    Ending,
    FailedAttemptError,
    Reply,
    still_arriving,
)
from evalkit.errors import InputError
from evalkit.records import Attempt

Speak = Callable[..., Any]
NO_AUDIO = "the function gave no audio"
_FORMS = "Return (samples, rate), an audio file's bytes or its path, or yield several (samples, rate)."


class _UnusableError(InputError):
    """What the function returns is not audio, and no other text would change that."""


def function_abilities(function: Speak) -> Abilities:
    return Abilities("a Python function", seed="honoured" if _caller(function)[1] else "none")


class FunctionTalker:
    """The function runs in the thread that calls `speak`, and a coroutine on one loop of its own."""

    def __init__(self, function: Speak, timeout_s: float) -> None:
        self._name = name_of(function)
        self._call, _ = _caller(function)
        self._timeout_s = timeout_s
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def speak(self, text: str, seed: int | None) -> tuple[dict[str, Any], Reply]:
        """The arguments, and the reply. An exception is the sample's error, and is not retried."""
        started_at, start = datetime.now(UTC).isoformat(timespec="milliseconds"), time.monotonic()
        chunks = Chunks()
        try:
            ending = self._gather(self._call(text, seed), chunks, start + self._timeout_s)
        except _UnusableError as error:
            raise InputError(f"{self._name} {error}") from None
        except FailedAttemptError as error:
            ending = Ending(error=str(error))
        except (Exception, SystemExit) as error:
            message = " ".join(str(error).split())[:MAX_MESSAGE_CHARACTERS]
            ending = Ending(error=f"the function failed with {type(error).__name__}: {message}".rstrip(": "))
        reply = chunks.reply(ending, start, NO_AUDIO)
        attempt = Attempt(started_at, reply.total_s or 0.0, None, reply.error)
        return {"text": text} | ({} if seed is None else {"seed": seed}), replace(reply, attempts=(attempt,))

    def close(self) -> None:
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None

    def _gather(self, returned: Any, chunks: Chunks, deadline: float) -> Ending:
        if inspect.isawaitable(returned):
            returned = self._await(returned)
        for piece in returned if isinstance(returned, Iterator) else [returned]:
            chunks.add_audio(_wav(piece))
            if isinstance(returned, Iterator):
                if time.monotonic() > deadline:
                    return still_arriving(self._timeout_s)
                if ending := chunks.runaway():
                    return ending
        return Ending()

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        """On a loop in another thread, since this one may be running Jupyter's."""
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


def _caller(function: Speak) -> tuple[Callable[[str, int | None], Any], bool]:
    """How to call it, and whether it gets the seed. An optional argument counts only if named `seed`."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # A compiled function has no signature.
        return function, True

    def takes(*arguments: object, **keywords: object) -> bool:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError:
            return False
        return True

    if "seed" in signature.parameters and takes("", seed=0):
        return lambda text, seed: function(text, seed=seed), True
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    if takes("", 0) and (not takes("") or inspect.Parameter.VAR_POSITIONAL in kinds):
        return function, True
    if takes(""):
        return lambda text, _: function(text), False
    raise InputError(f"{name_of(function)} takes {signature}. A talker takes (text, seed), or (text).")


def _wav(piece: Any) -> bytes:
    """One clip or chunk as a WAV. Empty for no audio."""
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
    if found := damage([clip if isinstance(clip, bytes) else clip.read_bytes()]):
        raise FailedAttemptError(found)
    return wav


def _audio_source(piece: Any) -> Any:
    """A file, or `(samples, rate)` from any of the forms that speech libraries return."""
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
