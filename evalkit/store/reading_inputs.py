"""Tell whether a stored reading is still of its sample, whose row a person may have edited since."""

import hashlib
import json
from typing import Any

from evalkit.records import Sample
from evalkit.upgrade.runs import upgrade_reading

INPUTS_KEY = "inputs"
DIGEST_CHARACTERS = 16


def inputs_digest(sample: Sample) -> str:
    """Digest everything that a reading depends on. Runs store this, so it must never change."""
    inputs = [sample.audio_sha256, sample.text, sample.language, sample.pronunciations, sample.talker_fault]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:DIGEST_CHARACTERS]


def is_reading_of(row: dict[str, Any], sample: Sample) -> bool:
    inputs = inputs_digest(sample)
    return upgrade_reading(row, sample, inputs).get(INPUTS_KEY) == inputs
