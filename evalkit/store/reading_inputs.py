"""Tell whether a stored reading is still of its sample, whose row a person may have edited since."""

from typing import Any

from evalkit.records import Sample
from evalkit.store.cache import short_digest
from evalkit.upgrade.runs import upgrade_reading

INPUTS_KEY = "inputs"


def inputs_digest(sample: Sample) -> str:
    """Digest everything that a reading depends on. Runs store this, so it must never change."""
    return short_digest(
        sample.audio_sha256, sample.text, sample.language, sample.pronunciations, sample.talker_fault
    )


def is_reading_of(row: dict[str, Any], sample: Sample) -> bool:
    inputs = inputs_digest(sample)
    return upgrade_reading(row, sample, inputs).get(INPUTS_KEY) == inputs
