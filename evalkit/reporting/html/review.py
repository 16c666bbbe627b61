"""The blind review: its clips and commands, within a report or as a page that holds no verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.records import JudgedRun, Result
from evalkit.reporting.commands import run_command
from evalkit.reporting.html.origin import Origin
from evalkit.reporting.html.packing import fingerprint, random_order
from evalkit.reporting.html.rendering import render
from evalkit.store.cache import digest
from evalkit.verdicts.calibration import CALIBRATION_FILE
from evalkit.verdicts.refit import FEWEST_LABELS, example_of
from evalkit.wording import count_of

LABELS_FILE = "labels.csv"
BYTES_PER_ENTRY = 150
"""Room for a clip's entry in a queue, beside its id."""
NOTE_BYTES = 300
RANDOM_SHARE = 0.7
"""Of a page of its own, the most that the random subset may take when there are doubtful clips too."""


@dataclass(frozen=True)
class Review:
    queues: Mapping[str, Any]
    """What its script reads."""
    commands: Mapping[str, str]


def review_of(
    run: JudgedRun, drawn: Sequence[Result], cards: Mapping[str, int], audible: Sequence[Result]
) -> Review:
    """Queue the `drawn` clips, and the doubtful among the `audible`. `cards` numbers the page's clips."""

    def entry(result: Result) -> dict[str, Any]:
        sample, example = result.sample, example_of(result)
        key = example and digest(ascii(example))[:12]
        return {"card": cards[sample.id], "id": sample.id, "sha": sample.audio_sha256, "example": key}

    queues = {
        "run": fingerprint(run.results),
        "needed": FEWEST_LABELS,
        "random": [entry(result) for result in drawn],
        "doubtful": [entry(result) for result in _doubtful(audible)],
    }
    commands = {
        "measure": run_command("measure", run, "--labels", LABELS_FILE),
        "calibrate": run_command("calibrate", run, "--labels", LABELS_FILE),
        "report": run_command("report", run, "--calibration", Path(run.path, CALIBRATION_FILE)),
        "blind": run_command("report", run, "--blind"),
    }
    return Review(queues, commands)


def entry_bytes(result: Result) -> int:
    """Return the most bytes that a clip takes in a queue."""
    return BYTES_PER_ENTRY + 6 * len(ascii(result.sample.id))


def blind_page(run: JudgedRun, max_bytes: int, review_clips: int) -> str:
    """Render the review alone, in the report's random order, so that the two pages share their labels."""
    wanted, doubtful = random_order(run.results)[:review_clips], _doubtful(run.results)
    room = max_bytes - len(_page(run, [], _Contents(run, [], 0), 0).encode()) - NOTE_BYTES
    if room <= 0:
        raise InputError(f"The review of {run.path} needs more than {max_bytes / 1e6:g} MB. Raise --max-mb.")
    contents, drawn = _Contents(run, [*wanted, *doubtful], room), []
    limit = room if contents.lossless or not doubtful else int(room * RANDOM_SHARE)
    for result in wanted:
        if not contents.add(result, limit):
            break  # Skipping long clips would bias the subset.
        drawn += [result] * (result.sample.id in contents.clips)
    for result in doubtful:
        contents.add(result, room)
    left_out = {result.sample.id for result in (*wanted, *doubtful)} - contents.clips.keys()
    return _page(run, drawn, contents, len(left_out))


def _doubtful(results: Sequence[Result]) -> list[Result]:
    """Sort the doubtful clips by their audio's digest, since the report's order would reveal verdicts."""
    return sorted((r for r in results if r.judgement.review), key=lambda r: r.sample.audio_sha256 or "")


class _Contents:
    """The text and sound of each clip on a page of its own, by id."""

    def __init__(self, run: JudgedRun, wanted: Sequence[Result], room: int) -> None:
        self._origin, self._used = Origin.at(Path(run.path)), 0
        self.lossless = 2 * self._origin.stored_bytes(result.sample for result in wanted) <= room
        self.clips: dict[str, dict[str, str | None]] = {}

    def add(self, result: Result, limit: int) -> bool:
        """Add a clip, and return False if there is no room. A clip whose file is lost is skipped."""
        if result.sample.id in self.clips:
            return True
        text = result.judgement.text or ""
        used = self._used + 6 * len(ascii(text)) + 2 * entry_bytes(result)
        sound = None
        if result.sample.audio:
            try:
                sound = self._origin.sound(result.sample, lossless=self.lossless, room=limit - used)
            except InputError:
                return True
            if sound is None:
                return False
        if used > limit:
            return False
        self.clips[result.sample.id] = {"text": text, "sound": sound}
        self._used = used + len(sound or "")
        return True


def _page(run: JudgedRun, drawn: Sequence[Result], contents: _Contents, left_out: int) -> str:
    cards = {name: number for number, name in enumerate(contents.clips)}
    review = review_of(run, drawn, cards, [result for result in run.results if result.sample.id in cards])
    return render(
        "blind",
        review=Review({**review.queues, "cards": list(contents.clips.values())}, review.commands),
        left_out=count_of(left_out, "clip") if left_out else None,
    )
