"""Why a clip that passes is still worth a listen, however far it is from the threshold."""

from collections.abc import Iterator

from evalkit.readings import Reading
from evalkit.verdicts.phone_changes import faulty_edits

OTHER_READING_NATS = 1.5
"""How much better another reading must fit. Some differ from the right one in a single weak sound."""


def doubts_about(reading: Reading) -> Iterator[str]:
    words = reading.phonemes.words if reading.phonemes else ()
    whispers = reading.whispers
    for index, (word, phones) in enumerate(zip(reading.words, words, strict=False)):
        if (other := phones.other_reading) and other.nats > OTHER_READING_NATS:
            yield f"{word} may have been read as {other.name}"
        disputed = (
            any(d.first <= index < d.first + d.count for d in whisper.differences) for whisper in whispers
        )
        if whispers and all(disputed) and faulty_edits(phones, reading.language):
            yield f"no listener heard {word} as written"
