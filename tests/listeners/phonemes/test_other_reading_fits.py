"""The comparison of a word's wrong readings with its right ones, on frames whose phones are known."""

import pytest
import torch

from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.scores import score_words
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import tokenize


def fit(text, written, spoken, language="en"):
    """Score a text on frames that clearly hold the usual phones of `spoken`, and return one word's fit."""
    phone_set = find_language(language).phone_set.with_all_phones
    phones = [phone for word in tokenize(spoken, language).words for phone in word.pronunciations[0]]
    columns = torch.tensor([column for phone in phones for column in (phone_set.columns[phone], 0)])
    logp = (12.0 * torch.nn.functional.one_hot(columns, len(phone_set.phones) + 1)).log_softmax(1)
    words = tokenize(text, language).words
    reading = score_words(PhoneFrames(phone_set, logp.numpy(), tuple(range(len(logp))), ()), words)
    return reading.words[[word.written for word in words].index(written)].other_reading


MISREAD = [
    ("en", "code KD4B7", "KD4B7", "code K D four D seven", "D", "B"),
    ("en", "code 7G4K3", "7G4K3", "code seven G four K two", "2", "3"),
    ("en", "Wait 10-15 minutes", "10-15", "Wait ten minus fifteen minutes", "ten minus fifteen", ""),
    ("en", "We had 13 guests", "13", "We had thirty guests", "30", ""),
    ("en", "Start an IV drip", "IV", "Start an four drip", "four", ""),
    ("es", "Dio -20 hoy", "-20", "Dio veinte hoy", "20", ""),
    ("de", "Das kostet 8,50 €", "8,50 €", "Das kostet acht Euro fünfzehn", "8,15 €", ""),
    ("zh", "第340名", "340", "第三百零四名", "304", ""),
    ("zh", "重新", "重", "众新", "zhong", ""),
]


@pytest.mark.parametrize(("language", "text", "written", "spoken", "name", "instead_of"), MISREAD)
def test_a_misreading_is_named(language, text, written, spoken, name, instead_of):
    found = fit(text, written, spoken, language)
    assert (found.name, found.instead_of, found.ruled_out) == (f'"{name}"', instead_of, True)
    assert found.nats > 5


@pytest.mark.parametrize(("language", "text", "written"), [row[:3] for row in MISREAD])
def test_a_right_reading_has_a_margin_over_the_best_wrong_one(language, text, written):
    found = fit(text, written, text, language)
    assert found.ruled_out and found.nats < -5


def test_a_reading_that_is_only_unlikely_is_reported_only_if_it_fits_best():
    assert fit("The Dr. came", "Dr", "The doctor came") is None
    found = fit("The Dr. came", "Dr", "The drive came")
    assert not found.ruled_out and found.nats > 5


def test_an_ordinary_word_has_no_other_reading():
    assert fit("the river", "river", "the liver") is None
