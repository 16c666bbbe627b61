"""How rare each change of a phone is in good speech, as the phoneme head hears it.

Good speakers often say s for the z of "Tuesday", and hardly ever w for the l of "London". The head has
confusions of its own, too. `tools/verdict/fit_verdict.py` counts both in good clips of all ten languages.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.phone_alignment import PhoneEdit

EDITS_FILE = Path(__file__).parent / "data" / "usual-edits.json"
UNSEEN_NATS = 8.0
"""The rarity of a change that good speech was not heard to make."""
NO_PHONE = "-"


def rarities_nats(edits: Sequence[PhoneEdit]) -> list[float]:
    """Return minus the log of the rate in good speech, for each step of an alignment that has a cost."""
    known = rarity_table()
    return [known.get(said, {}).get(heard, UNSEEN_NATS) for said, heard, cost in keyed(edits) if cost]


def keyed(edits: Sequence[PhoneEdit]) -> Iterator[tuple[str, str, float]]:
    """Yield each step's expected phone with its place, the phone that was heard, and the step's cost.

    A consonant is far clearer before a vowel than elsewhere, so the two places are counted apart.
    """
    for index, edit in enumerate(edits):
        following = next((later.expected for later in edits[index + 1 :] if later.expected), None)
        place = " before a vowel" if following in ALL_VOWELS else ""
        yield (edit.expected or NO_PHONE) + place, edit.heard or NO_PHONE, edit.cost


@cache
def rarity_table() -> Mapping[str, Mapping[str, float]]:
    table: dict[str, dict[str, float]] = json.loads(EDITS_FILE.read_bytes())
    return table
