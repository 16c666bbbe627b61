"""A run that can be judged without a change to its folder."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from evalkit.store.run_folder import RunFolder


class UnsavedRun(RunFolder):
    """The panels and readings that are added to it are held in memory."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._panels = super().panels()
        self._added: list[dict[str, Any]] = []

    @property
    def is_read_only(self) -> bool:
        return False

    def panels(self) -> dict[str, dict[str, Any]]:
        return dict(self._panels)

    def add_panel(self, key: str, description: dict[str, Any]) -> None:
        self._panels.pop(key, None)
        self._panels[key] = description

    def add_readings(self, rows: Sequence[dict[str, Any]]) -> None:
        self._added += rows

    def iter_readings(
        self, panel: str | None = None, only: Collection[str] | None = None
    ) -> Iterator[dict[str, Any]]:
        yield from super().iter_readings(panel, only)
        wanted = None if only is None else set(only)
        for row in self._added:
            if panel in (None, row["panel"]) and (wanted is None or row["sample"] in wanted):
                yield row
