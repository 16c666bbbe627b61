"""Find the samples that another panel must hear to judge a stored run, and check that their audio is there.

Audio that is missing or changed stops the new panel, since leaving its samples out could bias the rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalkit.errors import InputError, ModelError
from evalkit.judges import Judge, PanelRecord
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of


class NothingLeftError(InputError):
    """A run has neither the panel's readings nor the audio to make them from."""


class PanelChangedError(ModelError):
    """The models that a record names now hear differently. `panel` describes them as they are today."""

    def __init__(self, panel: PanelRecord) -> None:
        super().__init__("The panel's models, or the way evalkit listens, have changed since it judged.")
        self.panel = panel


@dataclass(frozen=True)
class Unheard:
    """The samples of a run that one panel has yet to hear."""

    run: RunFolder
    samples: list[Sample]
    unreadable: set[str]
    """The ids of the samples whose audio no panel could read. They are errors under any judge."""

    def require_audio(self, samples: Sequence[Sample], *, unchanged: bool) -> None:
        """Raise NothingLeftError if any of these has lost its audio, or with `unchanged`, has other audio."""
        readable = [sample for sample in samples if sample.id not in self.unreadable]
        if missing := sum(not self.run.audio_path(sample).is_file() for sample in readable):
            raise NothingLeftError(f"The audio of {count_of(missing, 'sample')} is missing.")
        if changed := unchanged and sum(map(self.run.audio_has_changed, readable)):
            raise NothingLeftError(f"The audio of {count_of(changed, 'sample')} has changed.")


def unheard_by(judge: Judge, run: RunFolder) -> Unheard | None:
    """Return what the judge's panel must still hear, or None if the run's readings suffice for the judge.

    A sample that another panel could read, and this one could not, was heard after its audio was lost. It
    counts as unheard. Raises NothingLeftError if the audio of an unheard sample is missing.
    """
    panel, recorded, own_errors = judge.panel, run.judges(), {}
    failed: set[str] = set()
    read: set[str] = set()
    for row in run.iter_readings():
        if row["panel"] == panel.key:
            own_errors[row["sample"]] = row.get("error")
        if row["panel"] in (panel.key, *recorded):
            (failed if row.get("error") else read).add(row["sample"])
    unreadable = failed - read
    done = {name for name, error in own_errors.items() if not error or name in unreadable}
    samples = [sample for sample in run.samples() if sample.needs_reading and sample.id not in done]
    unheard = Unheard(run, samples, unreadable)
    unheard.require_audio(samples, unchanged=False)
    record = replace(recorded[panel.key], judge=judge) if panel.key in recorded else None
    if record and record.lacks_a_voter:
        unheard.require_audio([sample for sample in run.samples() if sample.needs_reading], unchanged=False)
    return unheard if samples or record is None or record.lacks_a_voter else None
