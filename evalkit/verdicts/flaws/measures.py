"""The numbers that are exported for each clip, by column."""

from evalkit.audio.embeddings import unpack
from evalkit.records import Sample
from evalkit.verdicts.flaws.evidence import Evidence
from evalkit.verdicts.flaws.stall import underruns

MEASURES = ("duration_s", "rtf", "underrun_s", "longest_pause_s", "loudness_lufs", "speaker_similarity")
FLAWS_COLUMN = "flaws"


def measures_of(clip: Evidence) -> dict[str, float]:
    """Return those of `MEASURES` that the clip has."""
    if (signal := clip.signal) is None:
        return {}
    measures = delivery(clip.sample, signal.duration_s)
    if signal.speech_s:
        measures["longest_pause_s"] = round(signal.pause.length_s, 2) if signal.pause else 0.0
    if signal.loudness_lufs is not None:
        measures["loudness_lufs"] = signal.loudness_lufs
    if clip.voice and clip.reference:
        similarity = unpack(clip.voice.embedding) @ unpack(clip.reference.embedding)
        measures["speaker_similarity"] = round(float(similarity), 4)
    return measures


def delivery(sample: Sample, duration_s: float) -> dict[str, float]:
    """Return the measures of how the audio arrived, which need no judging."""
    measures = {"duration_s": duration_s}
    if sample.total_s is not None and duration_s:
        measures["rtf"] = sample.total_s / duration_s
    if at_chunks := underruns(sample, duration_s):
        measures["underrun_s"] = max(at_chunks).length_s
    return {name: round(value, 4) for name, value in measures.items()}
