"""Convert a `JudgeRecord` to and from its entry under `panels` in run.json."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from evalkit.judges import JudgeRecord

_RECORD = TypeAdapter(JudgeRecord)


def record_json(record: JudgeRecord) -> dict[str, Any]:
    """Return the entry. The panel's key is not in it, because the entry is stored under that key."""
    judge, panel = record.judge, asdict(record.judge.panel)
    panel["seats"] = panel.pop("roles")
    del panel["key"]
    return panel | {
        "calibration": judge.calibration_json,
        "calibration_label": judge.calibration.label,
        "calibrated": judge.calibration.calibrated,
        "ci_rule": record.ci_rule,
        "optional": record.optional_listeners,
    }


def parse_record(key: str, stored: Mapping[str, Any]) -> JudgeRecord:
    """Parse the entry of the panel `key`. Raises pydantic's ValidationError if it is damaged."""
    content = stored.get("calibration")
    judge = {
        "panel": {**stored, "key": key, "roles": stored.get("seats")},
        "calibration": {**stored, "label": stored.get("calibration_label"), "content": content},
        "threshold": content.get("line") if isinstance(content, Mapping) else None,
    }
    return _RECORD.validate_python(
        {**stored, "judge": judge, "optional_listeners": stored.get("optional", {})}
    )
