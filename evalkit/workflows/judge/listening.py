"""A run's audio put before a panel, with doubtful readings heard again in full."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from evalkit.audio.seams import seam_warnings
from evalkit.listeners.roles import WHISPERS
from evalkit.readings import Reading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.text.markup import plain
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.reread import loops_by_itself, near_the_threshold
from evalkit.workflows.judge.clips import Group, chunks

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel


def listen(
    panel: "Panel", run: RunFolder, samples: Sequence[Sample], calibration: Calibration
) -> Iterator[tuple[Sample, Reading]]:
    """Readings as they are made, so that a killed run keeps what it has heard."""
    for groups, unreadable in chunks(run, samples, panel.chunk_s):
        for sample, error in unreadable:
            yield sample, Reading(plain(sample.text or ""), (), error=error)
        yield from _read(panel, groups, calibration)


def _read(
    panel: "Panel", groups: Sequence[Group], calibration: Calibration
) -> Iterator[tuple[Sample, Reading]]:
    def looping(_: Sample, reading: Reading) -> list[str]:
        return [
            role
            for role in _folded_roles(reading, calibration)
            if loops_by_itself(getattr(reading, role), reading)
        ]

    def doubtful(sample: Sample, reading: Reading) -> list[str]:
        return _folded_roles(reading, calibration) if near_the_threshold(sample, reading, calibration) else []

    for group, readings in zip(groups, panel.read([group.clip for group in groups]), strict=True):
        readings = _reread(panel, group, readings, "loop", looping)
        readings = _reread(panel, group, readings, "near the line", doubtful)
        for sample, reading in zip(group.samples, readings, strict=True):
            yield sample, replace(reading, warnings=seam_warnings(group.clip.audio, sample.chunk_samples))


def _folded_roles(reading: Reading, calibration: Calibration) -> list[str]:
    voters = (role for role in WHISPERS if role not in calibration.deaf)
    return [role for role in voters if (own := getattr(reading, role)) and not own.full_window]


def _reread(
    panel: "Panel",
    group: Group,
    readings: Sequence[Reading],
    why: Literal["loop", "near the line"],
    choose_roles: Callable[[Sample, Reading], list[str]],
) -> list[Reading]:
    roles = list(map(choose_roles, group.samples, readings))
    marked = [
        replace(reading, reread=why) if own else reading for reading, own in zip(readings, roles, strict=True)
    ]
    return panel.reread(group.clip, marked, roles)
