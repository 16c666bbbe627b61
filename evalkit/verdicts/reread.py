"""Choose the readings that Whisper must make again with its full window."""

from evalkit.readings import Reading, WhisperReading
from evalkit.records import Sample
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import plain_fault
from evalkit.verdicts.odds import weigh

BAND_LOG_ODDS = 0.6
"""Read again at full length within this margin of the threshold. Folding moves the log-odds by less."""
HEARD_REPEAT_NATS = 10.0


def near_the_threshold(sample: Sample, reading: Reading, calibration: Calibration) -> bool:
    reading = calibration.voting(reading)
    if not reading.words or plain_fault(sample, reading):
        return False
    return abs(weigh(reading, calibration).clip - calibration.threshold_log_odds) < BAND_LOG_ODDS


def loops_by_itself(whisper: WhisperReading, reading: Reading) -> bool:
    """Tell whether a transcript loops, apart from one repeat that the phoneme listener heard too."""
    gaps = reading.phonemes.gaps if reading.phonemes else ()
    repeated_words = sum(gap.copy.count for gap in gaps if gap.copy and gap.copy.nats > HEARD_REPEAT_NATS)
    return whisper.loops and not 0 < whisper.word_edits.errors <= repeated_words
