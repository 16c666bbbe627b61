"""The flaw `stall`: a stream that arrives so late that a player runs out of audio."""

from itertools import accumulate
from typing import NamedTuple

from evalkit.records import Flaw, FlawKind, Sample
from evalkit.verdicts.flaws.evidence import Check, Clip, Outcome, Unchecked

AUDIBLE_UNDERRUN_S = 0.1


class Underrun(NamedTuple):
    length_s: float
    """How late a chunk is for a player that starts at the first chunk and never waits."""
    at_s: float
    """Where the chunk begins in the audio."""


def underruns(sample: Sample, duration_s: float) -> list[Underrun]:
    """Return the underrun at each chunk. The list is empty if no arrival times were recorded."""
    if len(sample.chunk_arrivals_s) != len(sample.chunk_samples):
        return []
    chunks = zip(sample.chunk_samples, sample.chunk_arrivals_s, strict=True)
    arrivals_s = [arrival_s for size, arrival_s in chunks if size]
    total = sum(sample.chunk_samples)
    starts_s = accumulate((size / total * duration_s for size in sample.chunk_samples if size), initial=0.0)
    return [
        Underrun(arrival_s - arrivals_s[0] - start_s, start_s)
        for arrival_s, start_s in zip(arrivals_s, starts_s, strict=False)
    ]


def find(clip: Clip) -> Outcome:
    """Report a stall from where the player first runs out of audio to where it is furthest behind."""
    if not (at_chunks := underruns(clip.sample, clip.signal.duration_s)):
        return Unchecked("no arrival times were recorded")
    if not (audible := [underrun for underrun in at_chunks if underrun.length_s > AUDIBLE_UNDERRUN_S]):
        return None
    first, worst = audible[0], max(audible)
    reason = (
        f"a player runs out of audio at {first.at_s:.1f} s, "
        f"and falls {worst.length_s:.2f} s behind the stream"
    )
    return Flaw(FlawKind.STALL, round(first.at_s, 2), round(worst.at_s, 2), reason)


CHECK = Check(FlawKind.STALL, find)
