"""A change that good speech often makes is less rare than one that it hardly makes."""

from hypothesis import given
from hypothesis import strategies as st

from evalkit.text.inventory import ALL_PHONES
from evalkit.text.phone_alignment import align_phones
from evalkit.verdicts.usual_edits import UNSEEN_NATS, rarities_nats

WORDS = st.lists(st.sampled_from(ALL_PHONES), max_size=8).map(tuple)


def rarities(expected, heard):
    return rarities_nats(align_phones(tuple(expected.split()), tuple(heard.split())))


def test_a_lost_voicing_is_far_commoner_than_the_slips_of_london():
    (voiceless,) = rarities("t u z d eɪ", "t u s d eɪ")
    for slip in ("w ʌ n d ə n", "m ʌ n d ə n"):
        assert rarities("l ʌ n d ə n", slip)[0] > voiceless + 3


def test_a_consonant_is_lost_more_often_at_the_end_than_before_a_vowel():
    assert rarities("b æ d", "b æ")[0] < rarities("d æ b", "æ b")[0]


@given(WORDS, WORDS)
def test_each_step_with_a_cost_has_one_rarity_within_the_limit(expected, heard):
    edits = align_phones(expected, heard)
    found = rarities_nats(edits)
    assert len(found) == sum(edit.cost > 0 for edit in edits)
    assert all(0 < nats <= UNSEEN_NATS for nats in found)
