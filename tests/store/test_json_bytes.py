"""Stored JSON means what the standard library would have written."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from evalkit.store.json_bytes import decode, encode

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(VALUES)
@example({"file \udcff": ["\udce9", 1e-7]})
def test_a_value_comes_back_unchanged_from_one_line(value):
    line = encode(value)
    assert line.index(b"\n") == len(line) - 1
    # Stored digests are made from this text, so it must be the same to the last digit.
    assert json.dumps(decode(line)) == json.dumps(json.loads(line)) == json.dumps(value)
