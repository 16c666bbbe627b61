"""A run as tidy pandas frames. The column names are public: add to them, and never rename.

A column's type never depends on its values, so an empty run, or one with errors, has the same dtypes as any.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas

from evalkit.judges import SECOND_OPINION
from evalkit.listeners.roles import VOTERS
from evalkit.records import ListenerCall, Result, Verdict
from evalkit.reporting.rows import CALL_PARTS, EXTRA_PREFIX, OWN_PREFIX, Row, column_types
from evalkit.stats.compare import Comparison
from evalkit.stats.slices import Slice
from evalkit.stats.trials import RATES, by_rate
from evalkit.stats.words.worst import Worst
from evalkit.text.phone_alignment import PhoneEdit, align_phones

VERDICT = pandas.CategoricalDtype([verdict.value for verdict in reversed(Verdict)], ordered=True)
EDIT = pandas.CategoricalDtype(["same", "tolerated", "changed", "dropped", "added"])
JUDGE_ERROR = pandas.CategoricalDtype(["false alarm", "miss"])

_DTYPES = {str: "string", int: "Int64", float: "float64", bool: "boolean", list: "object"}
_CATEGORIES = dict.fromkeys(("case", "language", "panel", "detected_language"), "category")
_LISTENERS = (*VOTERS, SECOND_OPINION)
_IN_OTHER_FRAMES = {"words", *(f"{who}_{what}" for who in _LISTENERS for what in CALL_PARTS)}
_KEYS = {"id": "string", "case": "category", "verdict": VERDICT}
READING_DTYPES = _KEYS | {
    "listener": pandas.CategoricalDtype(_LISTENERS),
    "heard": "string",
    "passed": "boolean",
    "judge_error": JUDGE_ERROR,
    "cause": "category",
}
PHONEME_DTYPES = _KEYS | {
    "word_index": "Int64",
    "word": "string",
    "start_s": "float64",
    "end_s": "float64",
    "position": "Int64",
    "expected": "category",
    "heard": "category",
    "edit": EDIT,
}
_COUNT = {"failures": "Int64", "trials": "Int64"} | dict.fromkeys(("rate", "low", "high"), "float64")
_TALLY = {"language": "category", **_COUNT}
SLICE_DTYPES = {
    "slice": "string",
    "samples": "Int64",
    **{f"{rate}_{part}": dtype for rate in RATES for part, dtype in _COUNT.items()},
    "p_value": "float64",
    "adjusted_p_value": "float64",
    "worse": "boolean",
}
_GAP = dict.fromkeys(("difference", "adjusted_p_value"), "float64")
SIDE_DTYPES = {"slice": "string", "name": "string", **_COUNT, **_GAP}
WORD_DTYPES = {"word": "string", **_TALLY, "clips": "object"}
SOUND_DTYPES = {"sound": "string", **_TALLY, "became": "object", "words": "object"}


def samples_frame(rows: Sequence[Row], results: Sequence[Result]) -> pandas.DataFrame:
    """Build a row for each sample from the exported rows. Each rate's column is null outside its trials."""
    types = column_types(rows)
    ours = {name: _DTYPES[kind] for name, kind in types.items() if name not in _IN_OTHER_FRAMES}
    extras = [name for name in (rows[0] if rows else ()) if name not in types]
    frame = _frame(rows, ours | _CATEGORIES | {"verdict": VERDICT} | dict.fromkeys(extras, "string"))
    for place, rate in enumerate(RATES, start=list(ours).index("verdict") + 1):
        ours_yields = rate == "flawed"  # As with the measures, a manifest's column keeps this name.
        free: str = rate
        while free in frame:
            free = (OWN_PREFIX if ours_yields else EXTRA_PREFIX) + free
        frame = frame if ours_yields else frame.rename(columns={rate: free})
        outcomes = zip(rows, map(by_rate(rate), results), strict=True)
        failed = [outcome if row["trial"] else None for row, outcome in outcomes]
        frame.insert(place, free if ours_yields else rate, pandas.array(failed, "boolean"))
    return frame


def readings_frame(results: Iterable[Result]) -> pandas.DataFrame:
    """Build a row for each listener that heard each sample."""
    rows = [
        _keys(result) | vars(call) | {"judge_error": _judge_error(call, result.judgement.verdict)}
        for result in results
        for call in result.judgement.calls
    ]
    return _frame(rows, READING_DTYPES)


def phonemes_frame(results: Iterable[Result]) -> pandas.DataFrame:
    """Build a row for each step of each word's alignment of expected with heard phonemes."""
    return _frame([row for result in results for row in _phoneme_rows(result)], PHONEME_DTYPES)


def words_frame(worst: Worst) -> pandas.DataFrame:
    return _frame([vars(word) for word in worst.words], WORD_DTYPES)


def sounds_frame(worst: Worst) -> pandas.DataFrame:
    return _frame([vars(sound) for sound in worst.sounds], SOUND_DTYPES)


def slices_frame(slices: Mapping[str, Slice]) -> pandas.DataFrame:
    rows = [
        {"slice": value, **vars(one)}
        | {f"{rate}_{part}": figure for rate in RATES for part, figure in vars(getattr(one, rate)).items()}
        for value, one in slices.items()
    ]
    return _frame(rows, SLICE_DTYPES)


def sides_frame(comparison: Comparison) -> pandas.DataFrame:
    """Build a row for each side, within each slice if there are any. Differences are from the first side."""
    rows = []
    slices: Iterable[tuple[str | None, Comparison]] = comparison.slices.items() or [(None, comparison)]
    for value, one in slices:
        gaps = {pair.b: pair for pair in one.pairs if pair.a == one.arms[0].name}
        for arm in one.arms:
            gap = {name: getattr(gaps.get(arm.name), name, None) for name in _GAP}
            rows.append({"slice": value, **vars(arm), **gap})
    return _frame(rows, SIDE_DTYPES)


def _frame(rows: Sequence[Row], dtypes: Mapping[str, Any]) -> pandas.DataFrame:
    """Build a frame a column at a time. From rows, pandas would turn integers with nulls into floats."""
    return pandas.DataFrame(
        {name: pandas.Series([row[name] for row in rows], dtype=dtype) for name, dtype in dtypes.items()}
    )


def _keys(result: Result) -> Row:
    return {"id": result.sample.id, "case": result.sample.case, "verdict": result.judgement.verdict.value}


def _judge_error(call: ListenerCall, verdict: Verdict) -> str | None:
    if call.passed != verdict.counts_as("garbled"):
        return None
    return "miss" if call.passed else "false alarm"


def _phoneme_rows(result: Result) -> Iterator[Row]:
    for index, word in enumerate(result.judgement.words):
        of_word = _keys(result) | vars(word) | {"word_index": index}
        edits = align_phones(word.expected_phones, word.heard_phones, result.sample.language)
        for position, edit in enumerate(edits):
            yield of_word | vars(edit) | {"position": position, "edit": _kind(edit)}


def _kind(edit: PhoneEdit) -> str:
    if not edit.cost:
        return "same" if edit.expected == edit.heard else "tolerated"
    return "added" if edit.expected is None else "dropped" if edit.heard is None else "changed"
