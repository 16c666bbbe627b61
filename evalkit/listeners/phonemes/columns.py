"""What each output of the phoneme head stands for. This module does not import torch."""

from collections.abc import Sequence

from evalkit.text.inventory import ALL_PHONES

BLANK, BROKEN_OFF = "<blank>", "<broken off>"
"""The head writes `BROKEN_OFF` where speech stops in the middle of a word."""
COLUMNS = {token: column for column, token in enumerate((BLANK, *ALL_PHONES, BROKEN_OFF))}


def columns_for(phones: Sequence[str]) -> list[int]:
    """Return the outputs that are open for these phones: the blank, the phones in order, and `BROKEN_OFF`."""
    return [COLUMNS[token] for token in (BLANK, *phones, BROKEN_OFF)]
