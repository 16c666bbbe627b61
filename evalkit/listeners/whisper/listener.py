"""The Whisper listener: two transcripts, a language and the likelihood of a text, from one encoder pass."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import torch

from evalkit.audio.speech import Speech, split_at_pauses
from evalkit.errors import InputError
from evalkit.listeners.batches import Batcher
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.layers.builder import Builder
from evalkit.listeners.roles import Asked
from evalkit.listeners.whisper.decoding import TEXT_TOKENS, WhisperDecoder
from evalkit.listeners.whisper.drafts import as_whisper_writes
from evalkit.listeners.whisper.fold_check import CheckedPlan, check_plans, measure_probes, read_probes
from evalkit.listeners.whisper.folding import FULL_WINDOW, FoldPlan, frames_reached
from evalkit.listeners.whisper.network import WhisperNetwork
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.scoring import Request, WhisperScorer
from evalkit.listeners.whisper.shared_encoder import SharedEncoder
from evalkit.listeners.whisper.trial import Trial, Window, trials_of
from evalkit.listeners.whisper.weights import encoder_fingerprint, open_whisper
from evalkit.readings import WhisperReading
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText
from evalkit.workers import worker_count

WINDOW_S = 30.0
SPARE_TOKENS = 24
TOKENS_PER_SECOND = 16
"""Beyond this, a transcript is taken for a loop."""
HALVE_ABOVE_S = 4.0
PIECE_SHARE = 0.7
"""A piece whose transcript does not end is cut into pieces of at most this share of its length."""
BATCH_FRAMES = {"cpu": 6_000, "cuda": 90_000}


class WhisperListener:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.name
        self.revision = checkpoint.revision
        self.weights = open_whisper(checkpoint)
        self.plan = FULL_WINDOW

    @cached_property
    def encoder_fingerprint(self) -> str:
        return encoder_fingerprint(self.weights)

    @property
    def identity(self) -> dict[str, Any]:
        """Return all that a reading depends on, besides the clip and the text."""
        precision = str(self._precision).removeprefix("torch.")
        return {"model": self.name, "revision": self.revision, "dtype": precision, "plan": asdict(self.plan)}

    def gpu_bytes(self) -> int:
        return self.weights.gpu_bytes

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._precision = precision
        self._network = WhisperNetwork(Builder(self.weights, device, precision))
        self.encoder = SharedEncoder(self._network)
        self._decoder = WhisperDecoder(self._network)
        self._scorer = WhisperScorer(self._decoder)
        self._batcher = Batcher(BATCH_FRAMES[device.type])
        self._workers = worker_count(device.type)

    @deterministic()
    @torch.inference_mode()
    def check_plans(self) -> CheckedPlan:
        return check_plans(self._decoder, self._scorer)

    def warm_up(self) -> None:
        """Run each of the model's passes once."""
        texts, speeches = zip(*read_probes(), strict=True)
        measure_probes(self._decoder, self._scorer, self.encoder.encode(speeches, self.plan), texts)

    def unfolded(self) -> "WhisperListener":
        """Return a listener that runs the same model on its full window."""
        other = copy(self)
        other.plan = FULL_WINDOW
        return other

    def require_language(self, tag: str) -> None:
        if (code := find_language(tag).code) not in self._decoder.languages:
            raise InputError(
                f"{self.name} knows no language {code!r}. Check the code, or judge with Whisper models "
                "that know the language."
            )

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> list[list[WhisperReading]]:
        """Read each text of each clip."""
        plan = self.plan
        sizes = [self._size(speech, plan) for speech, _ in clips]
        return [
            [replace(trial.reading(), full_window=plan == FULL_WINDOW) for trial in trials]
            for trials in self._batcher.map(partial(self._read_batch, plan=plan), clips, sizes)
        ]

    def _size(self, speech: Speech, plan: FoldPlan) -> int:
        """Return a clip's size in frames, for batching.

        A clip gets a batch to itself if it is long, or if it has a full window on a CPU, where batching saves
        no time and would change the rounding.
        """
        if (plan == FULL_WINDOW and self._network.device.type == "cpu") or speech.duration_s > WINDOW_S:
            return self._batcher.budget + 1
        return len(plan.frames(frames_reached(len(speech.samples)))[0])

    def _read_batch(self, clips: Sequence[Asked], plan: FoldPlan) -> list[list[Trial]]:
        if clips[0][0].duration_s > WINDOW_S:
            return [self._read_in_pieces(clip, WINDOW_S, plan) for clip in clips]
        speeches = [speech for speech, _ in clips]
        past = Past(self._network, self.encoder.encode(speeches, plan))
        windows = self._transcribe(past, speeches, [texts[0] for _, texts in clips])
        whole = [row for row, speech in enumerate(speeches) if not _overflows(speech, windows[row])]
        made = iter(
            trials_of([(text, [windows[row]]) for row in whole for text in clips[row][1]], self._workers)
        )
        trials = {row: [next(made) for _ in clips[row][1]] for row in whole}
        placed = [(row, trial) for row, row_trials in trials.items() for trial in row_trials]
        self._score_phrases(past, placed, window=0)
        return [
            trials.get(row) or self._read_in_pieces(clip, clip[0].duration_s * PIECE_SHARE, plan)
            for row, clip in enumerate(clips)
        ]

    def _read_in_pieces(self, clip: Asked, longest_s: float, plan: FoldPlan) -> list[Trial]:
        """Read a clip in pieces, because it or its transcript is too long for one window."""
        speech, texts = clip
        pasts, windows = zip(*self._transcribe_pieces(speech, texts[0], longest_s, plan), strict=True)
        trials = trials_of([(text, windows) for text in texts], workers=0)
        for window, past in enumerate(pasts):
            self._score_phrases(past, [(0, trial) for trial in trials], window)
        return trials

    def _transcribe_pieces(
        self, speech: Speech, text: TokenizedText, longest_s: float, plan: FoldPlan
    ) -> Iterator[tuple[Past, Window]]:
        for piece in split_at_pauses(speech, longest_s):
            past = Past(self._network, self.encoder.encode([piece], plan))
            (window,) = self._transcribe(past, [piece], [text])
            if _overflows(piece, window):
                yield from self._transcribe_pieces(piece, text, piece.duration_s * PIECE_SHARE, plan)
            else:
                yield past, window

    def _transcribe(
        self, past: Past, pieces: Sequence[Speech], texts: Sequence[TokenizedText]
    ) -> list[Window]:
        limits = [_token_limit(piece) for piece in pieces]
        languages = [find_language(text.language).code for text in texts]
        drafts = [as_whisper_writes(text.text) for text in texts]
        forced = self._decoder.transcribe(past, languages, limits, drafts)
        unforced = dict(enumerate(forced))
        rows = [row for row, language in enumerate(languages) if forced[row].detected_language != language]
        if rows:
            again = self._decoder.transcribe(
                Past(self._network, past.audio.select(rows)),
                [forced[row].detected_language for row in rows],
                [limits[row] for row in rows],
                [forced[row].text for row in rows],
            )
            unforced |= dict(zip(rows, again, strict=True))
        return [Window(transcript, unforced[row]) for row, transcript in enumerate(forced)]

    def _score_phrases(self, past: Past, trials: Sequence[tuple[int, Trial]], window: int) -> None:
        """Score each trial's phrases for one of its windows, against the given row of `past`."""
        asking = [(row, trial) for row, trial in trials if trial.questions[window].phrases]
        requests = [
            Request(row, trial.text.language, trial.questions[window].phrases) for row, trial in asking
        ]
        for (_, trial), scores in zip(asking, self._scorer.score(past, requests), strict=True):
            trial.answer(window, scores)


def _token_limit(piece: Speech) -> int:
    return min(SPARE_TOKENS + int(TOKENS_PER_SECOND * piece.duration_s), TEXT_TOKENS)


def _overflows(piece: Speech, window: Window) -> bool:
    return not window.forced.finished and piece.duration_s > HALVE_ABOVE_S
