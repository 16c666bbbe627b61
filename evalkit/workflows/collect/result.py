"""A run folder, with what one call added to it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Self

from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of


class CollectedRun(RunFolder):
    """A resumed run holds old audio, which says nothing about the server as it is now."""

    sent = 0
    """Samples that this call sent."""
    kept = 0
    """Samples that were there before, and were not sent again."""
    kept_at: str | None = None
    """When the newest of those was requested."""
    stale: str | None = None
    """Why the kept audio cannot stand for the talker as it is now, with the audio's date, as a clause."""

    def counted(self, sent: int, kept: Sequence[Sample]) -> Self:
        self.sent, self.kept = sent, len(kept)
        if kept:
            times = [sample.attempts[-1].started_at for sample in kept if sample.attempts]
            newest = max(map(datetime.fromisoformat, times or [self.meta.created_at]))
            self.kept_at = newest.astimezone(UTC).isoformat(timespec="seconds")
        return self

    @property
    def note(self) -> str | None:
        """None when this call collected everything."""
        if self.kept_at is None:
            return None
        sent = f"Sent {count_of(self.sent, 'sample')}" if self.sent else "Nothing was sent"
        when = f"{datetime.fromisoformat(self.kept_at):%Y-%m-%d %H:%M} UTC"
        return f"{sent}: {self.path} already held {count_of(self.kept, 'sample')}, collected up to {when}."
