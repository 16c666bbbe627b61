"""Have a panel hear long recordings: scan them for their phones, cut them, and hear the pieces as clips.

Only a few chunks of audio are in memory at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from evalkit.audio.checks import runaway_fault, signal_fault
from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import Speech
from evalkit.audio.wav import open_audio
from evalkit.listeners.panels import Clip
from evalkit.readings import Reading, TimedPhones
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.align import align_words
from evalkit.text.syllables import syllable_range
from evalkit.text.transcripts import compare
from evalkit.workers import spread
from evalkit.workflows.judge.clips import Timed, load_audio, load_span, prepare_span, require_unchanged
from evalkit.workflows.judge.long.cutting import Piece, cut_into_pieces
from evalkit.workflows.judge.long.pauses import powers_of
from evalkit.workflows.judge.long.sections import Measured, divide_recordings, measure_sections

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

SCAN_WINDOW_S = 20
"""Once sped up, this is about the length on which Whisper's encoder is fastest per second of audio."""
SCAN_SHARE = 0.2
"""The part of the progress that scanning stands for."""

Window = tuple[Sample, float, float]
"""A part of a recording, with its start and end in seconds."""


@dataclass(frozen=True)
class RecordingListener:
    panel: "Panel"
    run: RunFolder
    read_clips: Callable[[Sequence[Clip]], list[Reading]]
    """Gives the panel's reading of ordinary clips."""
    advance: Callable[[float], None]
    """Is told of each step of progress, in seconds of audio."""

    def read(self, recordings: Sequence[Timed]) -> list[tuple[Reading, Measured]]:
        """Return each recording's reading, and what its signal shows. All share the panel's batches.

        Any workers read the scripts during the scan, and measure the signal while the scripts are aligned.
        """
        run, workers = self.run, self.panel.workers
        for sample, _ in recordings:
            self.panel.require_language(sample.language)
            require_unchanged(run, sample)
        dividing = divide_recordings(run, recordings, workers)
        scans = list(self._scan(recordings))
        divided = list(dividing)
        to_cut = (((one, *scan), one.signal.duration_s) for one, scan in zip(divided, scans, strict=True))
        cutting, measuring = spread(_cut, to_cut, workers), measure_sections(run, divided, workers)
        scripts = list(zip(divided, cutting, strict=True))
        heard = self._hear(
            [(one.sample, piece) for one, pieces in scripts for piece in pieces if not piece.is_skipped]
        )
        readings = [
            self._whole(one, [_skipped(piece) if piece.is_skipped else next(heard) for piece in pieces])
            for one, pieces in scripts
        ]
        return list(zip(readings, measuring, strict=True))

    def _scan(self, recordings: Sequence[Timed]) -> Iterator[tuple[TimedPhones, np.ndarray]]:
        """Yield each recording's phones, and its power over time."""
        spans = [_windows(duration_s) for _, duration_s in recordings]
        windows = [
            ((sample, start_s, end_s), end_s - start_s)
            for (sample, _), own in zip(recordings, spans, strict=True)
            for start_s, end_s in own
        ]
        scanned: list[tuple[TimedPhones, np.ndarray]] = []
        for chunk, seconds in self.panel.in_lanes(partial(_load_window, self.run), self._scan_chunk, windows):
            scanned += chunk
            self.advance(SCAN_SHARE * seconds)
        results = iter(scanned)
        for own in spans:
            parts, powers = zip(*islice(results, len(own)), strict=True)
            phones = tuple(phone for part in parts for phone in part.phones)
            yield TimedPhones(phones, tuple(at_s for part in parts for at_s in part.at_s)), np.hstack(powers)

    def _scan_chunk(self, loaded: list[tuple[Speech, np.ndarray]]) -> list[tuple[TimedPhones, np.ndarray]]:
        speeches, powers = zip(*loaded, strict=True)
        return list(zip(self.panel.scan(speeches), powers, strict=True))

    def _hear(self, asked: Sequence[tuple[Sample, Piece]]) -> Iterator[Reading]:
        """Return the pieces' readings, in their order.

        Pieces of like length share a batch. So do those with no text, which Whisper writes a token at a time.
        """
        lengths_s = [piece.end_s - piece.start_s for _, piece in asked]
        order = sorted(range(len(asked)), key=lambda at: (bool(asked[at][1].text.words), -lengths_s[at]))
        sized = [(asked[at], lengths_s[at]) for at in order]
        heard: list[Reading] = []
        for readings, seconds in self.panel.in_lanes(partial(_load_piece, self.run), self.read_clips, sized):
            self.advance((1 - SCAN_SHARE) * seconds)
            heard += readings
        return (heard[place] for place in np.argsort(order))

    def _whole(self, recording: Measured, pieces: Sequence[Reading]) -> Reading:
        """Put a recording's pieces together with what can only be said of all of it."""
        sample, text, whole = recording.sample, recording.text, pieces[0]
        if len(pieces) > 1:
            words = tuple(word.written for word in text.words)
            start_s, end_s = pieces[0].start_s or 0.0, pieces[-1].end_s or 0.0
            fault = runaway_fault(end_s - start_s, syllable_range(text)[1])
            whole = Reading(text.text, words, None, fault, start_s=start_s, end_s=end_s, pieces=tuple(pieces))
        with open_audio(self.run.audio_path(sample)) as audio:
            whole = replace(whole, warnings=seam_warnings(audio, sample.chunk_samples))
        return self.panel.with_reference_transcripts(
            whole, partial(load_audio, self.run, sample), text.language
        )


def _windows(duration_s: float) -> list[tuple[float, float]]:
    """Return the spans to scan. They start on whole seconds, and the last is never very short."""
    return list(pairwise([*range(0, int(duration_s) - 1, SCAN_WINDOW_S), duration_s]))


def _load_window(run: RunFolder, window: Window) -> tuple[Speech, np.ndarray]:
    audio = load_span(run, *window)
    return prepare_span(audio, window[1]), powers_of(audio)


def _cut(scanned: tuple[Measured, TimedPhones, np.ndarray]) -> list[Piece]:
    recording, heard, powers = scanned
    written = recording.sample.text or ""
    return cut_into_pieces(recording.text, written, heard, powers, recording.signal.duration_s)


def _load_piece(run: RunFolder, asked: tuple[Sample, Piece]) -> Clip:
    sample, piece = asked
    audio = load_span(run, sample, piece.start_s, piece.end_s)
    speech = prepare_span(audio, piece.start_s)
    fault = signal_fault(audio, speech, syllable_range(piece.text)) if piece.text.words else None
    return Clip(None, speech, (piece.text,), (fault,))


def _skipped(piece: Piece) -> Reading:
    """Make the reading of words that have no audio. In the error rates, each Whisper has left them out."""
    text, nothing = piece.text, replace(piece.text, text="", words=(), asides=())
    whisper = compare(text, nothing, align_words(text, nothing))
    words = tuple(word.written for word in text.words)
    return Reading(
        text.text, words, forced=whisper, ci=whisper, start_s=piece.start_s, end_s=piece.end_s, skipped=True
    )
