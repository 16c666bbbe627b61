"""Check a stored reading against its sample, which a person may have edited, and parse a stored verdict."""

from typing import Any

from pydantic import TypeAdapter

from evalkit.records import Judgement, Sample
from evalkit.store.cache import short_digest
from evalkit.upgrade.runs import upgrade_judgement, upgrade_reading

INPUTS_KEY = "inputs"
JUDGEMENT = TypeAdapter(Judgement)


def inputs_digest(sample: Sample) -> str:
    """Digest everything that a reading depends on. Runs store this, so it must never change."""
    return short_digest(
        sample.audio_sha256, sample.text, sample.language, sample.pronunciations, sample.talker_fault
    )


def is_reading_of(row: dict[str, Any], sample: Sample) -> bool:
    inputs = inputs_digest(sample)
    return upgrade_reading(row, sample, inputs).get(INPUTS_KEY) == inputs


def parse_judgement(row: dict[str, Any]) -> Judgement:
    """Parse a row of verdicts.jsonl, which an earlier version may have written. Raises ValidationError."""
    return upgrade_judgement(JUDGEMENT.validate_python(row))
