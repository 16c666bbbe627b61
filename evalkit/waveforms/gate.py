"""Turn the findings of a waveform check into its gate."""

from collections.abc import Sequence

from evalkit.gates import Gate, Status


def waveform_gate(
    name: str,
    *,
    faults: Sequence[str] = (),
    missing: Sequence[str] = (),
    inconclusive: Sequence[str] = (),
    require: bool = False,
) -> Gate:
    """Decide a check from three kinds of reason. With no reason of any kind, it passes.

    A fault fails it, even if evidence is `missing`. Missing evidence says nothing about the talker, so it
    never fails. Evidence that is all there but `inconclusive` fails if a conclusion is required.
    """
    if faults:
        return Gate(name, Status.FAILED, tuple(faults))
    if missing:
        return Gate(name, Status.UNDECIDED, tuple(missing))
    if inconclusive:
        return Gate(name, Status.FAILED if require else Status.UNDECIDED, tuple(inconclusive))
    return Gate(name, Status.PASSED)
