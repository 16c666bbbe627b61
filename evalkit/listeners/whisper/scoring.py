"""How likely Whisper finds given texts.

The phrases asked of one clip form a tree with its transcript, so the prompt and any common beginning are
computed once, and whatever the transcript has is not computed again. A good sentence then needs no pass of
the decoder at all. The new branches of a batch of clips go through together.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from evalkit.listeners.batches import by_length, on_device
from evalkit.listeners.whisper.decoding import PROMPT_TOKENS, TEXT_TOKENS, WhisperDecoder
from evalkit.listeners.whisper.network import LOGIT_ROWS
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.phrases import Phrase
from evalkit.text.language_table import find_language

if TYPE_CHECKING:
    from whisper.tokenizer import Tokenizer

LOWEST_LOGP = -40.0
"""A floor for likelihoods, and the score of a token beyond the decoder's reach."""
LOWEST_STOP_LOGP = float(np.log(1e-6))
PASS_TOKENS = {"cpu": 320, "cuda": 8_000}
NEW_TOKEN_STEP = {"cpu": 16, "cuda": 1_000}
"""Trees are grouped by their number of new nodes, in steps of this size, so that a pass pads little."""

_ENDING = re.compile(r"[.!?,。！？…]+[\"']?")


@dataclass(frozen=True)
class Request:
    """Phrases to score against the clip in one row of a batch."""

    row: int
    language: str
    phrases: Sequence[Phrase]


class _Tree:
    """A prefix tree of token sequences that start with the same prompt. Each node holds one token.

    The first nodes are the `known` tokens, which have already been decoded. The rest are `new`.
    """

    def __init__(self, known: Sequence[int], rows: Sequence[Sequence[int]]) -> None:
        nodes: dict[tuple[int, int], int] = {}
        _, *self.paths = [
            list(accumulate(row, lambda at, token: nodes.setdefault((at, token), len(nodes)), initial=-1))[1:]
            for row in (known, *rows)
        ]
        self.parents, self.tokens = np.array(list(nodes)).T
        self.new = range(len(known), len(nodes))

    def lineage(self) -> np.ndarray:
        """Return a table that says at [i, j] whether node i follows or is node j."""
        follows = np.eye(len(self.tokens), dtype=bool)
        follows[: self.new.start, : self.new.start] = np.tri(self.new.start)
        for node in self.new:
            follows[node] |= follows[max(self.parents[node], 0)]
        return follows


def _batches(trees: Sequence[_Tree], device_type: str) -> Iterator[list[int]]:
    """Yield the indices of the trees that go through the decoder together."""
    alike: dict[int, list[int]] = {}
    for index, tree in enumerate(trees):
        alike.setdefault(ceil(len(tree.new) / NEW_TOKEN_STEP[device_type]), []).append(index)
    for indices in alike.values():
        for batch in by_length([len(trees[index].tokens) for index in indices], PASS_TOKENS[device_type]):
            yield [indices[place] for place in batch]


def _decode_new_nodes(trees: Sequence[_Tree], past: Past) -> None:
    """Decode each tree's new nodes. Node n of tree i then has its hidden state in `past.states[i, n]`."""
    if count := max(len(tree.new) for tree in trees):
        tokens = np.zeros((len(trees), count), dtype=np.int64)
        follows = np.zeros((len(trees), count, max(len(tree.tokens) for tree in trees)), dtype=bool)
        follows[..., 0] = True  # Every row starts alike, and the padding must follow something too.
        for row, tree in enumerate(trees):
            tokens[row, : len(tree.new)] = tree.tokens[tree.new.start :]
            follows[row, : len(tree.new), : len(tree.tokens)] = tree.lineage()[tree.new.start :]
        past.decode(tokens, follows)


def _kinds_of_tokens(tokenizer: "Tokenizer") -> Tensor:
    """Mark in three columns which tokens stop a word, are closing punctuation, and end a text."""
    pieces = tokenizer.encoding.decode_tokens_bytes(range(tokenizer.eot))
    stops = [token for token, piece in enumerate(pieces) if not piece[:1].isalnum()]
    kinds = torch.zeros(tokenizer.encoding.n_vocab, 3)
    kinds[stops, 0] = kinds[tokenizer.eot :, 0] = kinds[tokenizer.eot, 2] = 1
    kinds[[token for token in stops if _ENDING.fullmatch(pieces[token].decode(errors="replace"))], 1] = 1
    return kinds


class WhisperScorer:
    def __init__(self, decoder: WhisperDecoder) -> None:
        self._decoder, self._network, self._tokenizer = decoder, decoder.network, decoder.tokenizer
        self._kinds = _kinds_of_tokens(self._tokenizer).to(self._network.device)

    def score(self, past: Past, requests: Sequence[Request]) -> list[list[np.ndarray]]:
        """Return the log-likelihood of each part of each phrase, given the clip and what precedes the part.

        A part's score includes that the word stops there, so "London" gets no credit for "Londonderry".
        The last part's includes that the text ends, with any closing punctuation or none.
        """
        rows = [[self._encode(phrase.text) for phrase in request.phrases] for request in requests]
        trees = [
            self._tree_of(past.tokens[request.row], request.language, tokens)
            for request, tokens in zip(requests, rows, strict=True)
        ]
        tables: dict[int, np.ndarray] = {}
        for batch in _batches(trees, self._network.device.type):
            clips = past.copy_of([requests[index].row for index in batch])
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

    def _tree_of(self, known: Sequence[int], tag: str, rows: Sequence[list[int]]) -> _Tree:
        language = find_language(tag)
        prompt, stop = self._decoder.prompts[language.code], self._encode(language.full_stop)
        return _Tree(known, [[*prompt, *[*row, *stop][:TEXT_TOKENS]] for row in rows])

    def _run(self, trees: Sequence[_Tree], past: Past) -> list[np.ndarray]:
        """Return the log-likelihood of each node's token, and of each kind of token that may come next."""
        _decode_new_nodes(trees, past)
        width = max(len(tree.tokens) for tree in trees)
        tokens, parents = np.zeros((2, len(trees), width), dtype=np.int64)
        asked = np.zeros((len(trees), width), dtype=bool)
        for row, tree in enumerate(trees):
            tokens[row, : len(tree.tokens)] = tree.tokens
            parents[row, : len(tree.tokens)] = tree.parents
            for path in tree.paths:  # Nothing is asked of the prompt before its last token.
                asked[row, path[PROMPT_TOKENS - 1 :]] = True
        place = np.where(asked, asked.cumsum().reshape(asked.shape) - 1, -1)
        parent_places = np.take_along_axis(place, parents, 1)
        rows, nodes = on_device(self._network.device, asked.nonzero())
        table = np.zeros((len(trees), width, 4))
        likelihoods = self._likelihoods(past.states[rows, nodes], tokens[asked], parent_places[asked])
        table[asked] = likelihoods.cpu().numpy()
        return list(table)

    def _likelihoods(self, hidden: Tensor, tokens: np.ndarray, parents: np.ndarray) -> Tensor:
        table = torch.zeros(len(hidden), 4, device=hidden.device)
        rows = LOGIT_ROWS[hidden.device.type]
        for start in range(0, len(hidden), rows):
            logp = self._network.logits(hidden[start : start + rows]).log_softmax(-1)
            own = np.flatnonzero((parents >= start) & (parents < start + rows))
            children, before, ids = on_device(
                hidden.device, np.stack([own, parents[own] - start, tokens[own]])
            )
            table[children, 0] = logp[before, ids]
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
            if first < after < reached and not pieces[after][:1].isalnum():
                scores[-1] += max(stops[after], LOWEST_STOP_LOGP)
        if phrase.parts:
            scores[-1] += np.logaddexp(end_of_text[reached], punctuation[reached] + end_of_text[-1])
        return np.array([min(max(score, LOWEST_LOGP), 0.0) for score in scores])
