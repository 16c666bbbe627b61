"""Have gates say that their run was judged before it was extended."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from evalkit.gates import AnyGate
from evalkit.store.run_folder import RunFolder


def with_earlier_looks(gates: Iterable[AnyGate], paths: Iterable[str | Path]) -> tuple[AnyGate, ...]:
    """Add a reason to each gate for each of these runs that was extended after judging. No status changes."""
    looks = [
        f"{path} was looked at before it was extended (repeats: {', '.join(map(str, sizes))}), "
        "and each look is another chance to pass by luck"
        for path in paths
        if RunFolder.exists(path) and (sizes := RunFolder.open(path).meta.judged_at_repeats)
    ]
    return tuple(replace(gate, reasons=(*gate.reasons, *looks)) for gate in gates)
