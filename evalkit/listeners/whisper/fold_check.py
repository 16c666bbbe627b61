"""Choosing a fold plan for a checkpoint, by trying plans against its full window.

A plan that suits one checkpoint can make another loop, so none is trusted untried.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalkit.audio.speech import Speech, prepare
from evalkit.audio.wav import read_audio
from evalkit.listeners.whisper.decoding import WhisperDecoder
from evalkit.listeners.whisper.drafts import as_whisper_writes
from evalkit.listeners.whisper.folding import FULL_WINDOW, SAMPLES_PER_FRAME, FoldPlan
from evalkit.listeners.whisper.network import Encoded
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.phrases import Phrase
from evalkit.listeners.whisper.scoring import Request, WhisperScorer

PROBES = Path(__file__).parent / "data"
"""Each FLAC file here says its own name. `tools/make_probes.py` makes them."""
PROBE_LANGUAGE = "en"
PADDING_CHOICES = (96, 240, 500)
SINK_NORM_RATIO = 5.0
RARE_SINKS = 16
"""Up to this many sinks are always kept. If there are more, the sample of the padding includes enough."""
MEAN_GAP_NATS = 0.5
WORST_GAP_NATS = 1.5
PROBE_TOKENS = 16


@dataclass(frozen=True)
class Comparison:
    """How the results for the probes differ between one plan and the full window."""

    padding_frames: int
    same_word_counts: bool
    mean_gap_nats: float
    worst_gap_nats: float

    @property
    def passed(self) -> bool:
        close = self.mean_gap_nats <= MEAN_GAP_NATS and self.worst_gap_nats <= WORST_GAP_NATS
        return self.same_word_counts and close


@dataclass(frozen=True)
class CheckedPlan:
    plan: FoldPlan
    tried: tuple[Comparison, ...]

    @property
    def outcome(self) -> str:
        if self.plan == FULL_WINDOW:
            return "fell back to the full window"
        return (
            f"{'widened to' if len(self.tried) > 1 else 'folds to'} {self.plan.padding_frames} padding frames"
        )


KNOWN_PLANS = {
    "973afd24965f72e36ca33b3055d56a652f456b4d": FoldPlan(96),
    "41f01f3fe87f28c78e2fbf8b568835947dd65ed9": FoldPlan(96, (166, 565, 566, 971, 972, 1454, 1455, 1456)),
}
"""What the check chooses for these revisions of whisper-small and whisper-large-v3-turbo, which skip it."""


def read_probes() -> list[tuple[str, Speech]]:
    """Return each probe's text and speech."""
    paths = sorted(PROBES.glob("*.flac"))
    return [(path.stem.replace("-", " "), prepare(read_audio(path))) for path in paths]


def check_plans(decoder: WhisperDecoder, scorer: WhisperScorer) -> CheckedPlan:
    """Choose the cheapest plan that neither loops nor loses words, and nearly keeps the likelihoods.

    Which word wins a near tie may change under any plan, and the likelihoods already measure that.
    """
    texts, speeches = zip(*read_probes(), strict=True)
    clips = [speech.samples for speech in speeches]
    expected = []
    sinks: set[int] = set()
    for text, clip in zip(texts, clips, strict=True):
        encoded, norms = decoder.network.encode_and_measure(clip)
        expected += measure_probes(decoder, scorer, encoded, [text])
        sinks.update(
            int(at) for at in np.flatnonzero(norms > SINK_NORM_RATIO) if at * SAMPLES_PER_FRAME > len(clip)
        )
    tried = []
    for padding in PADDING_CHOICES:
        plan = FoldPlan(padding, tuple(sorted(sinks)) if len(sinks) <= RARE_SINKS else ())
        heard = measure_probes(decoder, scorer, decoder.network.encode(clips, plan), texts)
        words, gaps = np.abs(np.subtract(heard, expected)).T
        tried.append(
            Comparison(padding, not words.any(), *(round(float(x), 3) for x in (gaps.mean(), gaps.max())))
        )
        if tried[-1].passed:
            return CheckedPlan(plan, tuple(tried))
    return CheckedPlan(FULL_WINDOW, tuple(tried))


def measure_probes(
    decoder: WhisperDecoder, scorer: WhisperScorer, audio: Encoded, texts: Sequence[str]
) -> list[tuple[int, float]]:
    """Return each probe's count of transcribed words, and the likelihood of its text in either case."""
    drafts = list(map(as_whisper_writes, texts))
    past = Past(decoder.network, audio)
    transcripts = decoder.transcribe(past, [PROBE_LANGUAGE] * len(texts), [PROBE_TOKENS] * len(texts), drafts)
    requests = [
        Request(
            row,
            PROBE_LANGUAGE,
            [Phrase(f" {cased}", ((1, len(text) + 1),)) for cased in (text, text.capitalize())],
        )
        for row, text in enumerate(texts)
    ]
    return [
        (len(transcript.text.split()), float(np.logaddexp.reduce(np.concatenate(scores))))
        for transcript, scores in zip(transcripts, scorer.score(past, requests), strict=True)
    ]
