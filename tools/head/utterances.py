"""Good speech for training the head: each clip's words, their phones, and when each phone is said."""

from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import torch
from speech_parts import Recorded
from torchaudio.functional import forced_align, merge_tokens

from evalkit.audio.speech import RATE, prepare
from evalkit.audio.wav import Audio, read_audio
from evalkit.faults.recording import Recording
from evalkit.listeners.phonemes.ctc import place_words
from evalkit.listeners.phonemes.head_readings import head_frames, phones_open_for
from evalkit.listeners.whisper.folding import SAMPLES_PER_FRAME
from evalkit.records import WordVerdict
from evalkit.text.phones import Phones
from evalkit.text.tokenized import TokenizedText, tokenize

LONGEST_S = 22.0
PHRASE_S = 7.0
"""A longer utterance is split at its longest pause."""


@dataclass(frozen=True, eq=False)
class Clip:
    samples: np.ndarray
    text: TokenizedText
    group: tuple[str, str]
    """Its language and its source."""

    @property
    def usual_phones(self) -> Phones:
        return tuple(phone for word in self.text.words for phone in word.pronunciations[0])


@dataclass(frozen=True, eq=False)
class Piece:
    """Some speech, its phones, and the sample at which each of those is heard."""

    samples: np.ndarray
    phones: Phones = ()
    heard_at: tuple[int, ...] = ()

    def part(self, start: int, end: int) -> "Piece":
        inside = [
            (phone, at) for phone, at in zip(self.phones, self.heard_at, strict=True) if start <= at < end
        ]
        phones, heard_at = tuple(phone for phone, _ in inside), tuple(at - start for _, at in inside)
        return Piece(self.samples[start:end], phones, heard_at)


@dataclass(frozen=True, eq=False)
class Utterance:
    speech: Piece
    words: tuple[tuple[int, int], ...]
    """The start and the end of each word, in samples."""
    group: tuple[str, str]
    misfit: float = 0.0
    """How badly the phones fit the audio, in nats for each phone."""

    def word(self, index: int) -> Piece:
        return self.speech.part(*self.words[index])


def load(recorded: Recorded) -> Clip | None:
    """Read a clip and pronounce its text. Return None if it is too long, or if a word has no phones."""
    speech, text = prepare(read_audio(recorded.audio)), tokenize(recorded.text, recorded.language)
    if speech.duration_s > LONGEST_S or not text.words or not all(word.pronunciations for word in text.words):
        return None
    return Clip(speech.samples, text, (recorded.language, recorded.source))


def align(clip: Clip, logits: np.ndarray) -> Utterance | None:
    """Choose the pronunciations that fit a head's output best, and find their times."""
    frames = head_frames(logits, phones_open_for(clip.text))
    columns = frames.phone_set.columns
    ways = frames.phone_set.variants([word.pronunciations for word in clip.text.words])
    ways = [[way for way in options if set(way) <= columns.keys()] for options in ways]
    spellings = [[tuple(frozenset([columns[phone]]) for phone in way) for way in options] for options in ways]
    chosen = [
        options[place.choice]
        for options, place in zip(ways, place_words(frames.logp, spellings), strict=True)
    ]
    phones = tuple(phone for way in chosen for phone in way)
    if not 0 < 2 * len(phones) <= len(logits):
        return None
    path, scores = forced_align(
        torch.from_numpy(frames.logp)[None].contiguous(), torch.tensor([[columns[one] for one in phones]])
    )
    spans = merge_tokens(path[0], scores[0])
    remaining, frame_s = iter(spans), SAMPLES_PER_FRAME / RATE
    by_word = [list(islice(remaining, len(way))) for way in chosen if way]
    words = [WordVerdict("", None, word[0].start * frame_s, word[-1].end * frame_s) for word in by_word]
    edges = Recording(Audio(clip.samples, RATE), words).spans
    if len(edges) < len(words):
        return None
    heard_at = [
        int(np.clip((span.start + 0.5) * SAMPLES_PER_FRAME, start, end - 1))
        for word, (start, end) in zip(by_word, edges.values(), strict=True)
        for span in word
    ]
    misfit = float(frames.logp.max(1).sum() - scores.sum().item()) / len(phones)
    return Utterance(Piece(clip.samples, phones, tuple(heard_at)), tuple(edges.values()), clip.group, misfit)


def phrases(utterance: Utterance) -> list[Utterance]:
    """Split an utterance at its longest pauses, until each part is short enough."""
    words, length = utterance.words, len(utterance.speech.samples)
    if length <= PHRASE_S * RATE or len(words) < 8:
        return [utterance]
    pauses = [start - end for (_, end), (start, _) in pairwise(words)]
    first = 3 + int(np.argmax(pauses[2:-2]))
    cut = (words[first - 1][1] + words[first][0]) // 2
    before = replace(utterance, speech=utterance.speech.part(0, cut), words=words[:first])
    later_words = tuple((start - cut, end - cut) for start, end in words[first:])
    after = replace(utterance, speech=utterance.speech.part(cut, length), words=later_words)
    return phrases(before) + phrases(after)
