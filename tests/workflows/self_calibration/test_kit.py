from collections import Counter

from evalkit.audio.checks import signal_fault
from evalkit.audio.speech import prepare
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.workflows.self_calibration.fit import is_checked
from evalkit.workflows.self_calibration.kit import AUDIO_FILE, SENTENCE_FAULTS, takes


def test_the_kit_is_small_and_both_of_its_parts_have_every_kind_of_fault():
    kinds = Counter()
    for take in takes():
        first = take.samples[0]
        kinds[is_checked(take.recording), " " in first.text, first.extra["fault"]] += 1
        if not first.extra["fault"]:
            assert first.text != take.samples[1].text
            assert not signal_fault(take.audio, prepare(take.audio), syllable_range(tokenize(first.text)))
    for checked in (False, True):
        assert kinds[checked, False, ""] >= 20
        assert all(kinds[checked, True, fault] for fault in ("", *SENTENCE_FAULTS))
    assert AUDIO_FILE.stat().st_size < 1_000_000
