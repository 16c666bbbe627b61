"""A clip's numbers, by exported column, and whether its stream stalled."""

from itertools import accumulate

from evalkit.audio.embeddings import unpack
from evalkit.records import Flaw, FlawKind, Sample
from evalkit.verdicts.flaws.evidence import Evidence, Outcome, Unchecked

MEASURES = ("duration_s", "rtf", "underrun_s", "longest_pause_s", "loudness_lufs", "speaker_similarity")
FLAWS_COLUMN = "flaws"
AUDIBLE_UNDERRUN_S = 0.1


def measures_of(clip: Evidence) -> dict[str, float]:
    """Those that it has."""
    if (signal := clip.signal) is None:
        return {}
    found = delivery(clip.sample, signal.duration_s)
    if signal.speech_s:
        found["longest_pause_s"] = round(signal.pause.length_s, 2) if signal.pause else 0.0
    if signal.loudness_lufs is not None:
        found["loudness_lufs"] = signal.loudness_lufs
    if clip.voice and clip.reference:
        similarity = unpack(clip.voice.embedding) @ unpack(clip.reference.embedding)
        found["speaker_similarity"] = round(float(similarity), 4)
    return found


def delivery(sample: Sample, duration_s: float) -> dict[str, float]:
    """The measures that need no judging."""
    found = {"duration_s": duration_s}
    if sample.total_s is not None and duration_s:
        found["rtf"] = sample.total_s / duration_s
    if deficits := _deficits(sample, duration_s):
        found["underrun_s"] = max(deficits)[0]
    return {name: round(value, 4) for name, value in found.items()}


def stall(sample: Sample, duration_s: float) -> Outcome:
    """It spans from where the player first runs dry to where it is furthest behind."""
    if not (deficits := _deficits(sample, duration_s)):
        return Unchecked("no arrival times were recorded")
    worst_s, worst_at_s = max(deficits)
    if worst_s <= AUDIBLE_UNDERRUN_S:
        return None
    first_at_s = next(at_s for deficit_s, at_s in deficits if deficit_s > AUDIBLE_UNDERRUN_S)
    reason = f"a player runs out of audio at {first_at_s:.1f} s, and falls {worst_s:.2f} s behind the stream"
    return Flaw(FlawKind.STALL, round(first_at_s, 2), round(worst_at_s, 2), reason)


def _deficits(sample: Sample, duration_s: float) -> list[tuple[float, float]]:
    """At each chunk: how far a player that never waits is ahead of the audio, and the audio so far."""
    if len(sample.chunk_arrivals_s) != len(sample.chunk_samples):
        return []
    chunks = [chunk for chunk in zip(sample.chunk_samples, sample.chunk_arrivals_s, strict=True) if chunk[0]]
    total = sum(sample.chunk_samples)
    received_s = accumulate((size / total * duration_s for size, _ in chunks), initial=0.0)
    return [
        (at_s - chunks[0][1] - had_s, had_s) for (_, at_s), had_s in zip(chunks, received_s, strict=False)
    ]
