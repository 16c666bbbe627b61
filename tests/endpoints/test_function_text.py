"""A Python talker that returns a text of its own."""

import pytest
from scripted_server import RATE, tone, wav

from evalkit.endpoints.function import NO_AUDIO
from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case, Verdict
from evalkit.verdicts.decide import decide
from evalkit.workflows.collect import CollectOptions, collect

CASE = Case("city", "Which city?", ("London",))
CLIP = {"audio": tone(0.2), "sampling_rate": RATE}


@pytest.fixture
def gather(tmp_path):
    def gather(function):
        options = CollectOptions(function, repeats=1, progress=False)
        return collect(Suite("one", (CASE,)), options, tmp_path).samples()[0]

    return gather


@pytest.mark.parametrize(
    ("returned", "text"),
    [
        (CLIP | {"text": "Paris"}, "Paris"),
        ({"audio": wav(tone(0.2)), "text": "Paris"}, "Paris"),
        (CLIP | {"text": ""}, ""),
        (CLIP | {"text": None}, "London"),
        (CLIP, "London"),
    ],
)
def test_its_own_text_takes_the_place_of_the_one_that_it_was_given(gather, returned, text):
    sample = gather(lambda text: returned)
    assert (sample.text, sample.chunk_samples, sample.error) == (text, (4800,), None)


def test_a_generators_texts_are_joined(gather):
    sample = gather(lambda text, prompt: iter([{"text": prompt}, CLIP | {"text": " Paris"}, CLIP]))
    assert (sample.text, sample.chunk_samples) == ("Which city? Paris", (4800, 4800))


def test_a_wrong_text_without_audio_is_broken_and_a_thinker_fault(gather):
    sample = gather(lambda text: {"text": "Paris", "audio": None, "sampling_rate": RATE})
    judgement = decide(sample, CASE, None, None)
    assert (sample.talker_fault, judgement.verdict) == (NO_AUDIO, Verdict.BROKEN)
    assert "Paris" in judgement.thinker_fault


@pytest.mark.parametrize(
    "returned",
    [CLIP | {"text": ["Paris"]}, {"text": "Paris", "audio": tone(0.2)}, {"text": "Paris", "wav": b""}],
)
def test_a_mapping_that_cannot_be_read_stops_the_run(gather, returned):
    with pytest.raises(InputError, match="returned"):
        gather(lambda text: returned)


def test_the_key_is_blanked_from_its_text(gather, monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-test-0123456789")
    assert "sk-test" not in gather(lambda text: CLIP | {"text": "It is sk-test-0123456789"}).text
