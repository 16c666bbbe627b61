"""The names of the groups of clips that a document's counts link to, and that a page sorts its clips into."""

READ_AGAIN = "read again: with the full window"
TONES = "heard: tones"
OTHER_LANGUAGE = "heard: another language"
NEVER_CHECKED = "unchecked: every flaw"


def with_verdict(verdict: str) -> str:
    """Name the samples with this verdict. Unlike the kind of that name, the group includes duplicates."""
    return f"verdict: {verdict}"


def failed_by(listener: str) -> str:
    return f"failed by: {listener}"


def missed_by(listener: str) -> str:
    """Name the garbled clips that a listener passes."""
    return f"missed by: {listener}"


def overruled(listener: str, cause: str) -> str:
    """Name a listener's false alarms and misses that have this cause."""
    return f"{listener} overruled: {cause}"


def abstained(listener: str) -> str:
    return f"abstained: {listener}"


def heard_as(language: str) -> str:
    return f"heard as: {language}"


def unchecked(flaw: str, reason: str) -> str:
    return f"unchecked for {flaw}: {reason}"


def lacking(reason: str) -> str:
    """Name the clips that missed a check for this reason, which the user can fix."""
    return f"lacking: {reason}"
