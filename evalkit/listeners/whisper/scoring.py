"""How likely Whisper finds given texts.

The phrases asked of one clip go through the decoder as one tree, so the prompt and any common beginning are
computed once. The trees of a batch of clips go through together.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from evalkit.listeners.batches import by_length
from evalkit.listeners.whisper.decoding import PROMPT_TOKENS, TEXT_TOKENS, WhisperDecoder
from evalkit.listeners.whisper.network import LOGIT_ROWS, Encoded
from evalkit.listeners.whisper.phrases import Phrase
from evalkit.text.language_table import find_language

LOWEST_LOGP = -40.0
"""A floor for likelihoods, and the score of a token beyond the decoder's reach."""
LOWEST_STOP_LOGP = float(np.log(1e-6))
PASS_TOKENS = {"cpu": 320, "cuda": 8_000}

_CONTINUES_WORD = re.compile(rb"[A-Za-z0-9]")
_ENDING = re.compile(r"[.!?,。！？…]+[\"']?")


@dataclass(frozen=True)
class Request:
    """Phrases to score against the clip in one row of a batch."""

    row: int
    language: str
    phrases: Sequence[Phrase]


class _Tree:
    """Rows of tokens that begin with one prompt. A node is a token in its place, and follows its parent."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        nodes: dict[tuple[int, int], int] = {}
        self.paths = [
            list(accumulate(row, lambda at, token: nodes.setdefault((at, token), len(nodes)), initial=-1))[1:]
            for row in rows
        ]
        self.parents, self.tokens = np.array(list(nodes)).T


class WhisperScorer:
    def __init__(self, decoder: WhisperDecoder) -> None:
        self._decoder, self._network, self._tokenizer = decoder, decoder.network, decoder.tokenizer
        end = self._tokenizer.eot
        pieces = self._tokenizer.encoding.decode_tokens_bytes(list(range(end)))
        kinds = np.zeros((self._tokenizer.encoding.n_vocab, 3), dtype=np.float32)
        kinds[:, 0] = 1
        kinds[:end, 0] = [not _CONTINUES_WORD.match(piece) for piece in pieces]
        kinds[:end, 1] = [bool(_ENDING.fullmatch(piece.decode(errors="replace"))) for piece in pieces]
        kinds[end, 2] = 1
        self._kinds = torch.from_numpy(kinds).to(self._network.device)
        """Which tokens stop a word, which are closing punctuation, and which ends the text."""

    def score(self, audio: Encoded, requests: Sequence[Request]) -> list[list[np.ndarray]]:
        """Return the log-likelihood of each part of each phrase, given the clip and what precedes the part.

        A part's score includes that the word stops there, so "London" gets no credit for "Londonderry".
        The last part's includes that the text ends, with any closing punctuation or none.
        """
        rows = [[self._encode(phrase.text) for phrase in request.phrases] for request in requests]
        trees = [
            self._tree_of(request.language, tokens) for request, tokens in zip(requests, rows, strict=True)
        ]
        tables: dict[int, np.ndarray] = {}
        for batch in by_length([len(tree.tokens) for tree in trees], PASS_TOKENS[self._network.device.type]):
            clips = audio.select([requests[index].row for index in batch])
            tables.update(zip(batch, self._run([trees[index] for index in batch], clips), strict=True))
        return [
            [
                self._score_parts(phrase, row, tables[index][path[PROMPT_TOKENS - 1 :]])
                for phrase, row, path in zip(request.phrases, rows[index], trees[index].paths, strict=True)
            ]
            for index, request in enumerate(requests)
        ]

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encoding.encode_ordinary(text))

    def _tree_of(self, tag: str, rows: Sequence[list[int]]) -> _Tree:
        language = find_language(tag)
        prompt, stop = self._decoder.prompts[language.code], self._encode(language.full_stop)
        return _Tree([[*prompt, *[*row, *stop][:TEXT_TOKENS]] for row in rows])

    def _run(self, trees: Sequence[_Tree], audio: Encoded) -> list[np.ndarray]:
        """Return the log-likelihood of each node's token, and of each kind of token that may come next."""
        width = max(len(tree.tokens) for tree in trees)
        tokens, parents = np.zeros((2, len(trees), width), dtype=np.int64)
        visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
        for row, tree in enumerate(trees):
            tokens[row, : len(tree.tokens)] = tree.tokens
            parents[row, : len(tree.tokens)] = tree.parents
        for node in range(1, width):  # The padding's parent is the first token.
            visible[:, node] |= visible[np.arange(len(trees)), parents[:, node]]
        # Nothing is asked of the prompt before its last token, or of the padding.
        asked = np.arange(width) < np.array([[len(tree.tokens)] for tree in trees])
        asked[:, : PROMPT_TOKENS - 1] = False
        place = asked.cumsum().reshape(asked.shape) - 1
        follows = np.where(parents >= PROMPT_TOKENS - 1, np.take_along_axis(place, parents, 1), -1)
        ids, mask, wanted, before = (
            torch.from_numpy(array).to(self._network.device)
            for array in (tokens, visible, asked, follows[asked])
        )
        hidden = self._network.decode(ids, audio, visible=mask)
        table = np.zeros((len(trees), width, 4))
        table[asked] = self._likelihoods(hidden[wanted], ids[wanted], before).cpu().numpy()
        return list(table)

    def _likelihoods(self, hidden: Tensor, tokens: Tensor, parents: Tensor) -> Tensor:
        table = torch.zeros(len(hidden), 4, device=hidden.device)
        rows = LOGIT_ROWS[hidden.device.type]
        for start in range(0, len(hidden), rows):
            logp = self._network.logits(hidden[start : start + rows]).log_softmax(-1)
            children = ((parents >= start) & (parents < start + rows)).nonzero()[:, 0]
            table[children, 0] = logp[parents[children] - start, tokens[children]]
            table[start : start + rows, 1:] = (logp.exp_() @ self._kinds).log()
        return table

    def _score_parts(self, phrase: Phrase, row: list[int], path: np.ndarray) -> np.ndarray:
        """Sum the scores of each part of a phrase.

        `path` holds the rows from `_run` for the prompt's last token, the phrase's tokens and a full stop.
        """
        token_logps, stops, punctuation, end_of_text = path.T.tolist()
        reached = min(len(row), len(path) - 2)
        tokens = [*token_logps[1 : reached + 1], *[LOWEST_LOGP] * (len(row) - reached)]
        pieces = self._tokenizer.encoding.decode_tokens_bytes(row)
        token_ends = list(accumulate(map(len, pieces)))
        scores = []
        for characters in phrase.parts:
            first, after = (bisect_right(token_ends, len(phrase.text[:at].encode())) for at in characters)
            scores.append(sum(tokens[first:after]))
            if first < after < reached and not _CONTINUES_WORD.match(pieces[after]):
                scores[-1] += max(stops[after], LOWEST_STOP_LOGP)
        if phrase.parts:
            scores[-1] += np.logaddexp(end_of_text[reached], punctuation[reached] + end_of_text[-1])
        return np.array([min(max(score, LOWEST_LOGP), 0.0) for score in scores])
