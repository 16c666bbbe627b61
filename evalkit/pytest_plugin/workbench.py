"""What a process's assertions share: the judge, the run folder and the way to a server."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from evalkit.errors import InputError, Spelling
from evalkit.inputs.languages import language_of
from evalkit.inputs.pronunciations import read_pronunciations, require_readable
from evalkit.options import JUDGING, MAX_ERRORS, MEASURE_LIMITS, ON, REQUESTING, Gating
from evalkit.pytest_plugin.resuming import working_in
from evalkit.records import PanelInfo, Pronunciations, Rate, WrittenPronunciations
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession


class Workbench:
    """The shared parts of a pytest process. Each is made when it is first needed."""

    def __init__(
        self, settings: Mapping[str, Any], spelling: Spelling, seed: int, path: Path, resumed_as: str | None
    ) -> None:
        self.settings = settings
        self.spelling = spelling
        self.seed = seed
        self._path = path
        self.resumed_as = resumed_as
        """If the session resumes an earlier one, a name that sets it apart from that one."""
        self.cleanup = ExitStack()
        self.lock = threading.RLock()
        """Held through an assertion, so that a test's threads cannot each load the models."""

    @cached_property
    def judge(self) -> JudgingSession:
        return JudgingSession(JudgeOptions(**JUDGING.pick(self.settings), progress=False))

    @cached_property
    def run(self) -> RunFolder:
        run = RunFolder.create(
            self._path, RunMeta(suite="pytest", seed=self.seed, tags=self.settings.get("tags", {}))
        )
        self.cleanup.enter_context(working_in(run))
        return run

    @cached_property
    def panel(self) -> PanelInfo:
        return self.judge.judge(self.run, only=()).panel

    def require_listeners(self, text: str, language: str, pronunciations: Pronunciations) -> None:
        """Refuse what cannot be heard before it is stored: an unheard sample bars the folder's export."""
        self.judge.load().require_language(language)
        tokenize(text, language, pronunciations)

    def named_rate(self, on: Rate | None) -> Rate | None:
        """Return the call's rate, or else the option's. None leaves the choice to the panel."""
        on = self.settings.get("on") if on is None else on
        ON.check(on)
        return on

    def max_errors(self, given: float | None = None) -> float:
        """Return the call's allowance of errors, or else the option's."""
        allowance: float = self.settings.get("max_errors", MAX_ERRORS.default) if given is None else given
        MAX_ERRORS.check(allowance)
        return allowance

    def gating(self, given: Mapping[str, Any]) -> Gating:
        """Combine the call's limits on measures with the session's. For each column, the call's holds."""
        called_with = {name: value for name, value in given.items() if value is not None}
        MEASURE_LIMITS.check(called_with)
        limits: dict[str, Any] = {
            name: {**self.settings.get(name, {}), **called_with.get(name, {})}
            for name in MEASURE_LIMITS.by_name()
        }
        return Gating(max_errors=self.max_errors(given.get("max_errors")), **limits)

    def collect_options(self, endpoint: str, given: Mapping[str, Any]) -> CollectOptions:
        """Combine the call's request settings with the session's. The call's take precedence."""
        known = REQUESTING.by_name()
        if unknown := sorted(set(given) - set(known)):
            raise InputError(f"There is no setting {unknown[0]!r}. Requests take: {', '.join(known)}.")
        called_with = {name: value for name, value in given.items() if value is not None}
        return CollectOptions(endpoint, **REQUESTING.pick(self.settings) | called_with)


def spoken_as(
    text: str, language: str | None, pronunciations: WrittenPronunciations | None
) -> tuple[str, Pronunciations]:
    """Read a call's language and pronunciations as a suite file's are read."""
    tag = language_of(text, language, "The assertion")
    stored = read_pronunciations(pronunciations, "The assertion", takes_bare_ipa=True)
    require_readable(stored, [tag], "The assertion")
    return tag, stored
