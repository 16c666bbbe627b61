"""Count how often good speech changes each phone, for `evalkit/verdicts/usual_edits.py`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

from evalkit.readings import PhonemeReading
from evalkit.text.phone_alignment import align_phones
from evalkit.verdicts.usual_edits import EDITS_FILE, NO_PHONE, UNSEEN_NATS, keyed, rarity_table

PRIOR_PHONES = 50
"""A phone is taken to have been heard rightly this many more times, so that a rare phone proves little."""


def write_usual_edits(good: Iterable[PhonemeReading]) -> None:
    """Write the rarity of each change in these readings of good clips.

    Each count is lowered by one. Otherwise the fit would find every change in a good clip to be a known one,
    if only from that clip itself, and would learn that good speech never does anything new.
    """
    chances: Counter[str] = Counter()
    changes: Counter[tuple[str, str]] = Counter()
    for reading in good:
        for word in reading.words:
            if word.scores and not word.guessed:
                edits = align_phones(word.expected, word.heard, reading.language)
                for edit, (said, heard, cost) in zip(edits, keyed(edits), strict=True):
                    changes[said, heard] += bool(cost)
                    if edit.expected:  # A phone may also be added in each such place.
                        chances.update([said, said.replace(edit.expected, NO_PHONE, 1)])
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for (said, heard), count in sorted(changes.items()):
        if count > 1 and (nats := -log((count - 1) / (chances[said] + PRIOR_PHONES))) < UNSEEN_NATS:
            table[said][heard] = round(nats, 1)
    rows = (json.dumps({said: row}, ensure_ascii=False)[1:-1] for said, row in table.items())
    EDITS_FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
    rarity_table.cache_clear()
