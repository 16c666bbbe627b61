"""Make the table of the nearest English phone to each foreign IPA letter.

    python tools/make_nearest_phones.py

Nearness is panphon's weighted distance between articulatory features. panphon takes two seconds to load,
so evalkit ships this table instead.
"""

import json

import panphon

from evalkit.text.phones import ENGLISH_PHONES, NEAREST_PHONES_FILE


def nearest_phones() -> dict[str, str]:
    table = panphon.FeatureTable()
    english = [phone for phone in ENGLISH_PHONES if table.seg_known(phone)]
    return {
        letter: min(english, key=lambda phone: table.fts(letter).weighted_distance(table.fts(phone)))
        for letter in sorted(table.seg_dict)
        if len(letter) == 1 and letter.isalpha()
    }


if __name__ == "__main__":
    NEAREST_PHONES_FILE.write_text(json.dumps(nearest_phones(), ensure_ascii=False) + "\n", encoding="utf-8")
