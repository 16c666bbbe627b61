"""Upgrade what earlier versions stored in a run folder. 0.1.0 and 0.2.0 wrote format 1."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evalkit.judges import DEFAULT_THRESHOLD
from evalkit.records import Fault, Judgement, Sample
from evalkit.upgrade.labels import calibration_label, is_calibrated, is_released_format, self_check_notes

CI_RULE_OF_0_1_0 = "0.1.0"
"""0.1.0 had one rule for the CI judge, and did not record it."""

_LATER_TAKE = re.compile(r"\.\d+\.wav$")
_TAG_OR_LATEX = re.compile(r"[<\\]|\$.*\$|[_^]\{", re.DOTALL)


def upgrade_run(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of run.json in today's format. In format 1, the last panel was the current one."""
    upgraded = stored | {"format_version": 2}
    if isinstance(panels := stored.get("panels"), dict) and panels:
        upgraded["panels"] = {key: _upgrade_panel(record) for key, record in panels.items()}
        if stored["format_version"] == 1:
            upgraded["current_panel"] = list(panels)[-1]
            upgraded["judged_at"] = stored.get("judged_at") or stored.get("created_at")
    return upgraded


def _upgrade_panel(record: Any) -> Any:
    """Fill in what earlier releases left out. A damaged record stays as it is, for its reader to refuse."""
    with suppress(AttributeError, KeyError, TypeError):
        if is_released_format(record["calibration"]):
            calibration = {"line": DEFAULT_THRESHOLD, **record["calibration"]}
            return {
                "ci_rule": CI_RULE_OF_0_1_0,
                "readings_version": 1,
                "calibration_label": calibration_label(calibration),
                "calibrated": is_calibrated(calibration),
                **record,
                "calibration": calibration,
                "notes": self_check_notes(calibration),
            }
    return record


def upgrade_reading(row: dict[str, Any], sample: Sample, inputs: str) -> dict[str, Any]:
    """Give a reading of 0.1.0 the digest of the sample's `inputs`, if it is a reading of that sample.

    That release recorded no digest. It could not collect a sample again, so it heard the first take.
    """
    if "inputs" in row or _LATER_TAKE.search(sample.audio or ""):
        return row
    return row | {"inputs": inputs} if _has_text(row, sample.text or "") else row


def upgrade_judgement(judgement: Judgement) -> Judgement:
    """Give a failing judgement that has no fault records one, from its reason and its failed words."""
    if judgement.faults or not judgement.verdict.counts_as("garbled"):
        return judgement
    failed = [index for index, word in enumerate(judgement.words) if word.failed]
    words = judgement.words[failed[0] : failed[-1] + 1] if failed else ()
    fault = Fault(
        judgement.verdict.value,
        judgement.verdict,
        judgement.reason,
        words[0].start_s if words else None,
        words[-1].end_s if words else None,
        text=" ".join(word.word for word in words) or judgement.text or "",
        heard=" ".join(phone for word in words for phone in word.heard_phones),
        probability=judgement.p_garbled or 1.0,
        first_word=failed[0] if failed else 0,
        word_count=len(words),
    )
    return replace(judgement, faults=(fault,))


def _has_text(row: Mapping[str, Any], written: str) -> bool:
    """Tell whether a reading is of this text. 0.1.0 removed markup first, and read tags and LaTeX its way."""
    spoken = row.get("text")
    if not isinstance(spoken, str) or spoken == written:
        return True
    from evalkit.text.markup import plain

    if spoken in (plain(written), plain(written, keep_tags=True)):
        return True
    letters = iter(html.unescape(written))
    in_order = all(letter in letters for letter in spoken if letter.isascii() and letter.isalnum())
    return in_order and bool(_TAG_OR_LATEX.search(written))
