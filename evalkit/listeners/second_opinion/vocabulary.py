"""Map the tokens of any CTC phoneme model onto the common phones, which are those of English."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import torch
from torch import Tensor

from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.text.foreign import COMMON_PHONE_SET
from evalkit.text.phones import Phones, from_arpabet, has_tone_tag, split_model_token, split_phones

COLUMNS = COMMON_PHONE_SET.columns


class Vocabulary:
    """A model's tokens, in IPA or ARPAbet. Tokens that are no sound count as the blank."""

    def __init__(self, tokens: Sequence[str], blank: int) -> None:
        self.tokens = tuple(tokens)
        arpabet = {"aa", "iy", "sh"} <= {token.lower().rstrip("012") for token in tokens}
        split = from_arpabet if arpabet else split_model_token
        self._phones: list[Phones] = [
            () if index == blank or token.startswith(("<", "[")) else split(token)
            for index, token in enumerate(tokens)
        ]
        self.marks_tones = not arpabet and any(
            has_tone_tag(token) for token, phones in zip(tokens, self._phones, strict=True) if phones
        )
        self.covered_phones = {phone for phones in self._phones for phone in phones}
        self._by_letter = not arpabet and "aɪ" not in self.covered_phones
        # One matrix for each place within a token: the column that the token votes for there.
        self._votes = torch.zeros(max(1, *map(len, self._phones)), len(tokens), len(COLUMNS) + 1)
        for place, votes in enumerate(self._votes):
            for index, phones in enumerate(self._phones):
                votes[index, COLUMNS[phones[min(place, len(phones) - 1)]] if phones else 0] = 1.0

    def frames(self, logp: Tensor) -> PhoneFrames:
        """Map a model's log-probabilities, of shape (frame, token), onto the common phones."""
        best = logp.argmax(1).tolist()
        rows = [
            (frame, place)
            for frame, token in enumerate(best)
            for place in range(1 if best[frame + 1 : frame + 2] == [token] else len(self._phones[token]) or 1)
        ]
        frames, places = zip(*rows, strict=True)
        probabilities = (logp.exp() @ self._votes)[list(places), list(frames)]
        runs = [(token, list(run)) for token, run in groupby(range(len(rows)), lambda row: best[frames[row]])]
        sounded = [(token, run) for token, run in runs if self._phones[token]]
        if self._by_letter:
            self._join_letters(probabilities, sounded)
        return PhoneFrames(
            COMMON_PHONE_SET,
            probabilities.clamp_min(1e-30).log().numpy(),
            frames,
            tuple(self.tokens[token] for token, _ in sounded),
        )

    def _join_letters(self, probabilities: Tensor, runs: list[tuple[int, list[int]]]) -> None:
        """Merge pairs of tokens into phones such as `aɪ`, for a model that has a token for each letter."""
        for (first, first_rows), (second, second_rows) in pairwise(runs):
            joined = split_phones(self.tokens[first] + self.tokens[second])
            if len(joined) == 1 and self._phones[first] != self._phones[second]:
                for token, rows, target in (
                    (first, first_rows, COLUMNS[joined[0]]),
                    (second, second_rows, 0),
                ):
                    source = COLUMNS[self._phones[token][0]]
                    moved = probabilities[rows, source]
                    probabilities[rows, source] = 0.0
                    probabilities[rows, target] += moved
