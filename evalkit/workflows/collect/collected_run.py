"""A run folder, with what one call added to it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Self

from evalkit.records import Sample
from evalkit.store.files import Content, sha256_of, write_atomically, writing
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of, some_of

FRESH_HOURS = 12
"""Audio older than this no longer stands for the talker as it is now."""


class CollectedRun(RunFolder):
    """A run that tells new samples from old, since old audio says nothing of today's talker."""

    sent = 0
    """Samples that this call sent."""
    kept = 0
    """Samples that were there before, and were not sent again."""
    kept_at: str | None = None
    """When the newest of the kept samples was requested."""
    stale: str | None = None
    """Why the kept audio cannot stand for the talker as it is now, with the audio's date, as a clause."""
    irreplaceable: Collection[str] = ()
    """The ids of failures that have lost their audio. Only the very same audio may take its place."""

    def add_samples(
        self, samples: Iterable[tuple[Sample, Content | None]], *, replaces_error: bool = False
    ) -> list[Sample]:
        """Store samples. Lost audio that has come back unchanged is put in its old place."""
        given = list(samples)
        kept = [self._kept_instead(sample, wav) if replaces_error else None for sample, wav in given]
        new = [pair for pair, earlier in zip(given, kept, strict=True) if earlier is None]
        stored = iter(super().add_samples(new, replaces_error=replaces_error))
        return [earlier or next(stored) for earlier in kept]

    def _kept_instead(self, sample: Sample, wav: Content | None) -> Sample | None:
        """Return the earlier sample with this id, if it is to stay. Its audio is restored if this is it."""
        for earlier in self.samples([sample.id]):
            if wav and not earlier.error and sha256_of(wav) == earlier.audio_sha256:
                with writing(self.path):
                    self.audio_path(earlier).parent.mkdir(exist_ok=True)
                    write_atomically(self.audio_path(earlier), wav)
                return earlier
            if earlier.id in self.irreplaceable:
                return earlier
        return None

    def counted(self, sent: int, kept: Sequence[Sample], *, is_talker_up: bool = True) -> Self:
        """Record what this call sent and kept, and whether what it kept is stale."""
        self.sent, self.kept = sent, len(kept)
        if kept:
            self.kept_at = _newest(self, kept).isoformat(timespec="seconds")
            if not sent and (is_too_old(self) or not is_talker_up):
                why = f"is over {FRESH_HOURS} hours old" if is_talker_up else "its server does not answer now"
                self.stale = f"nothing was sent: the audio dates from {_date(self.kept_at)}, and {why}"
        return self

    @property
    def note(self) -> str | None:
        """Say what this call did not collect itself. None if it collected everything."""
        sentences = []
        if self.kept_at is not None:
            sent = f"Sent {count_of(self.sent, 'sample')}" if self.sent else "Nothing was sent"
            held = count_of(self.kept, "sample")
            sentences.append(
                f"{sent}: {self.path} already held {held}, collected up to {_date(self.kept_at)}."
            )
        if lost := [one.id for one in self.samples(self.irreplaceable) if not self.audio_path(one).exists()]:
            sentences.append(
                f"The lost audio of {some_of(lost)} had failed, and did not come back the same. "
                "A new take cannot replace a failure, so what was recorded still counts."
            )
        return " ".join(sentences) or None


def is_stale(moment: datetime) -> bool:
    """Tell whether audio from this moment is more than `FRESH_HOURS` old."""
    return datetime.now(UTC) - moment > timedelta(hours=FRESH_HOURS)


def is_too_old(run: RunFolder) -> bool:
    """Tell whether even the run's newest sample is stale."""
    return is_stale(_newest(run, run.samples()))


def _newest(run: RunFolder, samples: Sequence[Sample]) -> datetime:
    times = [sample.attempts[-1].started_at for sample in samples if sample.attempts]
    return max(map(datetime.fromisoformat, times or [run.meta.created_at])).astimezone(UTC)


def _date(utc_time: str) -> str:
    return f"{datetime.fromisoformat(utc_time):%Y-%m-%d %H:%M} UTC"
