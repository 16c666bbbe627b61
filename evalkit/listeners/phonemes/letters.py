"""A second opinion on English words, from the base model's own head, which spells."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from evalkit.listeners.phonemes.ctc import gains_without, gaps_between, place_words
from evalkit.readings import PhonemeReading
from evalkit.text.tokenized import TokenizedText


def with_letters(
    reading: PhonemeReading, logp: Tensor, tokens: Sequence[str], text: TokenizedText
) -> PhonemeReading:
    """Add the scores of the text's spelling to a reading.

    `logp` has a column for each of `tokens`. Spaces and apostrophes count as blanks.
    """
    letters = {token.lower(): index for index, token in enumerate(tokens) if token.isalpha()}
    others = [index for index in range(len(tokens)) if index not in letters.values()]
    logp = logp.clone()
    logp[:, 0] = logp[:, others].logsumexp(1)
    logp[:, others[1:]] = -float("inf")
    spellings = [
        [tuple(frozenset([letters[char]]) for char in form if char in letters) for form in word.forms]
        for word in text.words
    ]
    placements = place_words(logp, spellings)
    chosen = [options[place.choice] for options, place in zip(spellings, placements, strict=True)]
    words = (
        replace(
            word, scores=replace(word.scores, letters_logp=round(max(place.logps), 3), letters_lost_nats=lost)
        )
        if word.scores
        else word
        for word, place, lost in zip(
            reading.words, placements, gains_without(logp, chosen, placements), strict=True
        )
    )
    gaps = (
        replace(gap, letters_nats=round(-float(logp[rows.start : rows.stop, 0].sum()), 2))
        for gap, rows in zip(reading.gaps, gaps_between(placements, len(logp)), strict=True)
    )
    return replace(reading, words=tuple(words), gaps=tuple(gaps))
