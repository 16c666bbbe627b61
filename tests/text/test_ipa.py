"""Mapping IPA to the inventory, and sound rules over its phones."""

import random

import pytest

from evalkit.text.alphabetic.sound_rules import apply_rules, with_variants
from evalkit.text.inventory import ALL_PHONES
from evalkit.text.ipa import inventory_phones


@pytest.mark.parametrize(
    ("ipa", "overrides", "phones"),
    [
        ("/bɔ̃ˈʒuːʁ/", "", "b ɔ̃ ʒ u ʁ"),
        ("ˈt͡ɕʰa̠ŋ.gɯ", "", "tɕʰ a ŋ ɡ ɯ"),
        ("ɪç", "", "ɪ ç"),
        ("ˈpalla", "", "p a l a"),
        ("t s ts", "", "t s ts"),
        ("haɪ", "h= aɪ=a+j", "a j"),
        ("y yː", "y=ʏ yː=y", "ʏ y"),
    ],
)
def test_ipa_becomes_the_nearest_phones(ipa, overrides, phones):
    assert inventory_phones(ipa, overrides) == tuple(phones.split())


def test_every_phone_stands_for_itself():
    assert [inventory_phones(phone) for phone in ALL_PHONES] == [(phone,) for phone in ALL_PHONES]


def test_any_string_gives_only_phones_of_the_inventory():
    characters = [*map(chr, range(0x20, 0x370)), *"ж語ᵻ"]
    generator = random.Random(0)
    for _ in range(500):
        assert set(inventory_phones("".join(generator.choices(characters, k=10)))) <= set(ALL_PHONES)


@pytest.mark.parametrize(
    ("rules", "before", "after"),
    [
        ("b|d > p|t / _ #", "b a d", "b a t"),
        ("s > z / V _ V", "s a s a ts a", "s a z a ts a"),
        ("ə n > m / [p b] _; h > -", "h a b ə n", "a b m"),
        ("- > ə / C C _ C", "a s t m a", "a s t ə m a"),
    ],
)
def test_a_rule_changes_whole_phones_in_its_context(rules, before, after):
    assert apply_rules(rules, tuple(before.split())) == tuple(after.split())


def test_optional_rules_combine_and_keep_the_original_first():
    assert with_variants("a > e; t > d", (("a", "t"),)) == (("a", "t"), ("e", "t"), ("a", "d"), ("e", "d"))
