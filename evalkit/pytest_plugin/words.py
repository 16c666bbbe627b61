"""What the assertions about words share: checks of their arguments, and the messages of their failures."""

from pathlib import Path
from typing import Any

from evalkit.audio.coerce import Samples, coerce_audio
from evalkit.errors import EndpointError, InputError
from evalkit.records import Result
from evalkit.reporting.terminal.evidence import evidence_lines
from evalkit.stats.trials import by_rate
from evalkit.wording import count_of
from evalkit.workflows.gated import GateResult

__tracebackhide__ = True

SHOWN_CLIPS = 3


def conclude(ended: GateResult, folder: Path) -> GateResult:
    """The result of a gate that passed. Any other ending is raised, with its evidence."""
    if ended.outcome == "error":
        raise EndpointError(ended.reason)
    if ended.outcome == "thinker fault":
        evidence = evidence_lines(ended.results[-1], folder)
        raise AssertionError("\n".join([f"thinker fault, not a garble: {ended.reason}", *evidence]))
    if ended.outcome == "failed":
        failing = [result for result in ended.results if by_rate(ended.on)(result)]
        lines = [line for result in failing[:SHOWN_CLIPS] for line in clip_lines(result, folder)]
        if (more := len(failing) - SHOWN_CLIPS) > 0:
            lines.append(f"{count_of(more, 'more failing clip')} in {folder}")
        raise AssertionError("\n".join([ended.reason, *lines]))
    return ended


def clip_lines(result: Result, folder: Path) -> list[str]:
    return [f"{result.judgement.verdict}: {result.judgement.reason}", *evidence_lines(result, folder)]


def one_clip(audio: Any, rate: int | None) -> Path | bytes | Samples:
    """With only one clip, a `rate` that does not apply to it is a mistake."""
    clip = coerce_audio(audio, rate)
    if rate is None:
        return clip
    if not isinstance(clip, Samples):
        raise InputError(
            'A file holds its own rate, so leave rate out. For raw PCM, pass numpy.frombuffer(data, "<i2").'
        )
    if rate != clip.rate:
        raise InputError("A pair must be (samples, rate), in that order, with no other rate beside it.")
    return clip


def require_text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be a string with something in it, not {value!r:.40}.")
    return value
