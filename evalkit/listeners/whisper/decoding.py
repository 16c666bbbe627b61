"""Whisper's greedy transcripts, and the language that it detects on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from whisper.tokenizer import LANGUAGES, get_tokenizer

from evalkit.listeners.whisper.drafts import Draft
from evalkit.listeners.whisper.network import LOGIT_ROWS, Encoded, Past, WhisperNetwork

PROMPT_TOKENS = 4
TEXT_TOKENS = 448 - PROMPT_TOKENS
DROP_AT_SHARE = 0.85
"""Dropping finished rows copies the rest, so it waits until no more than this share is left."""
GUESSES = {"cpu": (3, 12), "cuda": (15, 48)}
"""How many tokens a pass checks in each row of a large batch, and in one clip. Wrong ones waste work."""


@dataclass(frozen=True)
class Transcript:
    text: str
    finished: bool
    """False when it was stopped at its token limit."""
    detected_language: str
    """What Whisper would have chosen, whichever language was forced."""
    language_logp: float = 0.0
    """How likely it found the language that was forced."""


@dataclass
class _Row:
    """A transcript that is being written."""

    index: int
    limit: int
    draft: Draft
    written: list[int] = field(default_factory=list)
    ended: bool = False

    @property
    def is_open(self) -> bool:
        return not self.ended and len(self.written) < self.limit

    def guesses(self, count: int) -> list[int]:
        room = self.limit - len(self.written) - 1
        return self.draft.after(self.written, min(count, room)) if self.is_open else []

    def take(self, chosen: Sequence[int], guesses: Sequence[int], end: int) -> int:
        """Write Whisper's choices as far as they follow from right guesses. Returns how many were right."""
        for right, token in enumerate(chosen):
            self.ended = token == end
            self.written += [] if self.ended else [token]
            if [token] != guesses[right : right + 1]:
                break
        return right


class WhisperDecoder:
    def __init__(self, network: WhisperNetwork, vocabulary_size: int, language_count: int) -> None:
        self.network = network
        self.tokenizer = tokenizer = get_tokenizer(multilingual=True, num_languages=language_count)
        self.languages = tuple(LANGUAGES)[:language_count]
        task = tokenizer.transcribe, tokenizer.no_timestamps
        self.prompts = {
            code: (tokenizer.sot, tokenizer.to_language_token(code), *task) for code in self.languages
        }
        self._suppressed = self.ids(
            [*tokenizer.non_speech_tokens, *range(tokenizer.eot + 1, vocabulary_size)]
        )
        self._blank = self.ids([*tokenizer.encode(" "), tokenizer.eot])

    def transcribe(
        self, audio: Encoded, languages: Sequence[str], limits: Sequence[int], drafts: Sequence[str]
    ) -> list[Transcript]:
        """Decode each clip greedily, without timestamps, up to its limit of tokens.

        Each pass also tries the next tokens of the row's draft. That saves passes, and changes no choice.
        """
        all_rows = rows = [
            _Row(index, limit, Draft(text, self.tokenizer))
            for index, (limit, text) in enumerate(zip(limits, drafts, strict=True))
        ]
        known = np.array([self.prompts[language] for language in languages])
        past = Past.empty(len(rows), self.network.device)
        detected: list[tuple[str, float]] = []
        fewest, most = GUESSES[self.network.device.type]
        while True:
            guesses = [row.guesses(max(most // len(rows), fewest)) for row in rows]
            tried = np.zeros((len(rows), max(map(len, guesses))), dtype=np.int64)
            for tokens, guessed in zip(tried, guesses, strict=True):
                tokens[: len(guessed)] = guessed
            hidden = self.network.decode(self.ids(np.hstack([known, tried])), audio, past)
            detected = detected or self._detect_languages(hidden[:, 0], languages)
            chosen = self._choose(hidden[:, known.shape[1] - 1 :], rows, guesses)
            right = [
                row.take(choices, guessed, self.tokenizer.eot) if row.is_open else 0
                for row, choices, guessed in zip(rows, chosen, guesses, strict=True)
            ]
            if not (live := [place for place, row in enumerate(rows) if row.is_open]):
                return [
                    Transcript(self.tokenizer.decode(row.written), row.ended, *language)
                    for row, language in zip(all_rows, detected, strict=True)
                ]
            past.take_back([tried.shape[1] - count for count in right])
            if len(live) <= len(rows) * DROP_AT_SHARE:
                rows, audio = [rows[place] for place in live], audio.select(live)
                past.keep(self.ids(live))
            known = np.array([row.written[-1:] for row in rows])

    def _detect_languages(self, start: Tensor, forced: Sequence[str]) -> list[tuple[str, float]]:
        """Return each row's likeliest language, and the log-probability of its forced one.

        `start` is the state of the prompt's first token, which precedes the forced language.
        """
        first = self.tokenizer.sot + 1
        logits = self.network.few_logits(start, slice(first, first + len(self.languages)))
        return [
            (self.languages[logp.argmax()], round(float(logp[self.languages.index(language)]), 3))
            for logp, language in zip(logits.float().log_softmax(-1).cpu().numpy(), forced, strict=True)
        ]

    def _choose(self, hidden: Tensor, rows: Sequence[_Row], guesses: Sequence[list[int]]) -> list[list[int]]:
        """Return the likeliest token after each open row's last token, and after each of its guesses."""
        counts = np.array(
            [(len(tokens) + 1) * row.is_open for row, tokens in zip(rows, guesses, strict=True)]
        )
        places = np.argwhere(np.arange(hidden.shape[1]) < counts[:, None])
        first = (places[:, 1] == 0) & (not rows[0].written)
        chosen = []
        for part in self.ids(np.column_stack([places, first])).split(LOGIT_ROWS[self.network.device.type]):
            logits = self.network.logits(hidden[part[:, 0], part[:, 1]])
            logits.index_fill_(1, self._suppressed, -torch.inf)
            logits[:, self._blank] += (1 - part[:, 2:]).log()
            chosen.append(logits.argmax(-1))
        return [tokens.tolist() for tokens in np.split(torch.cat(chosen).cpu().numpy(), counts.cumsum()[:-1])]

    def ids(self, ids: Sequence[int] | np.ndarray) -> Tensor:
        return torch.tensor(ids).to(self.network.device, non_blocking=True)
