"""Whisper's greedy transcripts, and the language that it detects on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from evalkit.listeners.batches import on_device
from evalkit.listeners.whisper.drafts import Draft
from evalkit.listeners.whisper.network import LOGIT_ROWS, WhisperNetwork
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.vocabulary import languages_and_tokenizer

PROMPT_TOKENS = 4
TEXT_TOKENS = 448 - PROMPT_TOKENS
FEWEST_GUESSES, FIRST_GUESSES = {"cpu": 3, "cuda": 48}, {"cpu": 7, "cuda": 48}
"""How many tokens of its draft a pass checks in each row. Wrong guesses waste work."""
GUESS_GROWTH = 1.5
"""A pass guesses this many times as far as the rows got in the last one."""
DROP_AT_SHARE = {"cpu": 0.85, "cuda": 0.5}
"""Dropping finished rows copies the rest, so it waits until this share is left."""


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
        return self.draft.tokens[: min(count, room)] if self.is_open else []

    def take(self, chosen: Sequence[int], guesses: Sequence[int], end: int) -> int:
        """Write Whisper's choices as far as they follow from right guesses. Returns how many were right."""
        for right, token in enumerate(chosen):
            self.ended = token == end
            self.written += [] if self.ended else [token]
            if [token] != guesses[right : right + 1]:
                break
        if self.is_open:
            self.draft.revise(chosen, self.written, right + 1)
        return right


class WhisperDecoder:
    def __init__(self, network: WhisperNetwork) -> None:
        self.network = network
        self.languages, tokenizer = languages_and_tokenizer(network.vocabulary_size)
        self.tokenizer = tokenizer
        task = tokenizer.transcribe, tokenizer.no_timestamps
        self.prompts = {
            code: (tokenizer.sot, tokenizer.to_language_token(code), *task) for code in self.languages
        }
        self._suppressed = self.ids(
            [*tokenizer.non_speech_tokens, *range(tokenizer.eot + 1, network.vocabulary_size)]
        )
        self._blank = self.ids([*tokenizer.encode(" "), tokenizer.eot])

    def transcribe(
        self, past: Past, languages: Sequence[str], limits: Sequence[int], drafts: Sequence[str]
    ) -> list[Transcript]:
        """Decode each clip greedily, without timestamps, up to its limit of tokens.

        Each pass also tries the next tokens of the row's draft. That saves passes, and changes no choice.
        `past` must be new, and ends up holding each row's prompt and transcript.
        """
        all_rows = rows = [
            _Row(index, limit, Draft(text, self.tokenizer))
            for index, (limit, text) in enumerate(zip(limits, drafts, strict=True))
        ]
        known = np.array([self.prompts[language] for language in languages])
        device = self.network.device.type
        detected: list[tuple[str, float]] = []
        count = FIRST_GUESSES[device]
        while True:
            guesses = [row.guesses(count) for row in rows]
            start = known.shape[1]
            tokens = np.pad(known, ((0, 0), (0, max(map(len, guesses)))))
            for tried, guessed in zip(tokens, guesses, strict=True):
                tried[start : start + len(guessed)] = guessed
            hidden = past.decode(tokens)
            detected = detected or self._detect_languages(hidden[:, 0], languages)
            chosen = self._choose(hidden[:, start - 1 :], rows, guesses)
            gained = [
                start + row.take(choices, guessed, self.tokenizer.eot) if row.is_open else 0
                for row, choices, guessed in zip(rows, chosen, guesses, strict=True)
            ]
            past.accept([tried[:length] for tried, length in zip(tokens.tolist(), gained, strict=True)])
            if not (live := [place for place, row in enumerate(rows) if row.is_open]):
                return [
                    Transcript(self.tokenizer.decode(row.written), row.ended, *language)
                    for row, language in zip(all_rows, detected, strict=True)
                ]
            right = sum(gained[place] - start for place in live) / len(live)
            count = max(round(GUESS_GROWTH * right), FEWEST_GUESSES[device])
            if len(live) <= len(rows) * DROP_AT_SHARE[device]:
                rows = [rows[place] for place in live]
                past.keep_open(live)
            known = np.array([row.written[-1:] for row in rows])

    def _detect_languages(self, start: Tensor, forced: Sequence[str]) -> list[tuple[str, float]]:
        """Return each row's likeliest language, and the log-probability of its forced one.

        `start` is the state of the prompt's first token, which precedes the forced language.
        """
        first = self.tokenizer.sot + 1
        logits = self.network.few_logits(start, slice(first, first + len(self.languages)))
        logp = logits.float().log_softmax(-1).cpu().numpy()
        of_forced = logp[np.arange(len(forced)), list(map(self.languages.index, forced))]
        return [
            (self.languages[best], round(own, 3))
            for best, own in zip(logp.argmax(1).tolist(), of_forced.tolist(), strict=True)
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
        tokens = iter(torch.cat(chosen).tolist())
        return [list(islice(tokens, count)) for count in counts.tolist()]

    def ids(self, ids: Sequence[int] | np.ndarray) -> Tensor:
        return on_device(self.network.device, ids)
