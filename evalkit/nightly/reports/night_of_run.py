"""Find the night that a run folder holds."""

from contextlib import suppress
from pathlib import Path

from evalkit.errors import InputError
from evalkit.nightly.history import NIGHTS_FILE, REPORTS_FOLDER, History, Night
from evalkit.reporting.html.report import NightNote


def night_of_run(run: Path) -> NightNote | None:
    """Find the night of a run that lies inside a history. A damaged history gives None, and no error."""
    run = run.resolve()
    for history in (History(folder) for folder in run.parents if (folder / NIGHTS_FILE).is_file()):
        with suppress(InputError):
            for night in reversed(history.nights()):
                if history.own_run(night) == run and (note := _note_on(night, history)):
                    return note
    return None


def _note_on(night: Night, history: History) -> NightNote | None:
    # These bring in the whole nightly job, which most reports do not need.
    from evalkit.nightly.audio import audio_state
    from evalkit.nightly.reports.wording import outcome_phrase
    from evalkit.nightly.reports.writing import TREND_FILE
    from evalkit.nightly.results import AudioState

    if (audio := audio_state(night, history)) is AudioState.GONE:
        return None
    trend = history.path / REPORTS_FOLDER / night.id / TREND_FILE
    headline = f"Recorded as: {outcome_phrase(night.outcome)}."
    return NightNote(night.id, headline, trend if trend.is_file() else None, audio is AudioState.PRUNED)
