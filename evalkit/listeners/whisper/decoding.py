"""Whisper's greedy transcripts, and the language that it detects on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from whisper.tokenizer import LANGUAGES, get_tokenizer

from evalkit.listeners.whisper.network import Encoded, Past, WhisperNetwork

PROMPT_TOKENS = 4
TEXT_TOKENS = 448 - PROMPT_TOKENS
DROP_AT_SHARE = 0.85
"""Dropping finished rows copies the rest, so it waits until no more than this share is left."""


@dataclass(frozen=True)
class Transcript:
    text: str
    finished: bool
    """False when it was stopped at its token limit."""
    detected_language: str
    """What Whisper would have chosen, whichever language was forced."""


class WhisperDecoder:
    def __init__(self, network: WhisperNetwork, vocabulary_size: int, language_count: int) -> None:
        self.network = network
        self.tokenizer = tokenizer = get_tokenizer(multilingual=True, num_languages=language_count)
        self.languages = tuple(LANGUAGES)[:language_count]
        self._suppressed = self.ids(
            [*tokenizer.non_speech_tokens, *range(tokenizer.eot + 1, vocabulary_size)]
        )
        self._blank = self.ids([*tokenizer.encode(" "), tokenizer.eot])

    def transcribe(self, audio: Encoded, languages: Sequence[str], limits: Sequence[int]) -> list[Transcript]:
        """Greedy decoding without timestamps, a row a clip, each up to its limit of tokens."""
        written: list[list[int]] = [[] for _ in languages]
        ended: set[int] = set()
        tokens = self.ids([self.prompt(language) for language in languages])
        rows, past = list(range(len(languages))), Past.before(tokens)
        hidden = self.network.decode(tokens, audio, past)
        detected = self._detect_languages(hidden[:, 0])
        while True:
            tokens = self._choose(hidden[:, -1], first=past.length == PROMPT_TOKENS)
            live = []
            for place, (row, (token,)) in enumerate(zip(rows, tokens.tolist(), strict=True)):
                if row in ended or len(written[row]) == limits[row]:
                    continue
                if token == self.tokenizer.eot:
                    ended.add(row)
                    continue
                written[row].append(token)
                if len(written[row]) < limits[row]:
                    live.append(place)
            if not live:
                return [
                    Transcript(self.tokenizer.decode(ids), row in ended, detected[row])
                    for row, ids in enumerate(written)
                ]
            if len(live) <= len(rows) * DROP_AT_SHARE:
                rows, tokens, audio = [rows[place] for place in live], tokens[live], audio.select(live)
                past.keep(self.ids(live))
            hidden = self.network.decode(tokens, audio, past)

    def _detect_languages(self, start: Tensor) -> list[str]:
        """`start` is the state of the prompt's first token, which has not seen the forced language."""
        first = self.tokenizer.sot + 1
        best = self.network.logits(start, slice(first, first + len(self.languages))).argmax(-1)
        return [self.languages[index] for index in best.tolist()]

    def _choose(self, hidden: Tensor, first: bool) -> Tensor:
        logits = self.network.logits(hidden)
        logits[:, self._suppressed] = -torch.inf
        if first:
            logits[:, self._blank] = -torch.inf
        return logits.argmax(-1, keepdim=True)

    def prompt(self, language: str) -> list[int]:
        tokenizer = self.tokenizer
        return [
            tokenizer.sot,
            tokenizer.to_language_token(language),
            tokenizer.transcribe,
            tokenizer.no_timestamps,
        ]

    def ids(self, ids: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
        return torch.tensor(ids, device=self.network.device)
