"""What a process's assertions share: the judge, the run folder and the way to a server."""

import threading
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.common import language_code
from evalkit.records import PanelInfo, Pronunciations, Rate
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.collect.job import CollectOptions
from evalkit.workflows.judge.job import Judge, JudgeOptions

COLLECT_FIELDS = {
    "protocol": "protocol",
    "extra_body": "extra_body",
    "model": "model",
    "voice": "voice",
    "system_prompt": "system_prompt",
    "talker_temperature": "talker_temperature",
    "deploy_config": "deploy_config",
    "as_deployed": "as_deployed",
    "stream": "stream",
    "concurrency": "concurrency",
    "timeout": "timeout_s",
    "retries": "retries",
    "wait": "wait_s",
}
"""The request settings that a call may give, and their names in CollectOptions."""


class Workbench:
    """Each part is made when first needed."""

    def __init__(self, settings: Mapping[str, Any], seed: int, path: Path) -> None:
        self.settings = settings
        self.seed = seed
        self._path = path
        self.lock = threading.RLock()
        """Held through an assertion, so that a test's threads cannot each load the models."""

    @cached_property
    def judge(self) -> Judge:
        names = {field.name for field in fields(JudgeOptions)}
        given = {name: value for name, value in self.settings.items() if name in names}
        return Judge(JudgeOptions(**given, cache="no_cache" not in self.settings, progress=False))

    @cached_property
    def run(self) -> RunFolder:
        return RunFolder.create(
            self._path, RunMeta(suite="pytest", seed=self.seed, tags=self.settings["tags"])
        )

    @cached_property
    def panel(self) -> PanelInfo:
        return self.judge.judge(self.run, only=()).panel

    def require_listeners(self, text: str, language: str, pronunciations: Pronunciations) -> None:
        """Refuse what cannot be heard before it is stored: an unheard sample bars the folder's export."""
        self.judge.load().require_language(language)
        tokenize(text, language, pronunciations)

    def named_rate(self, on: str | None) -> Rate | None:
        """The call's rate, or else the option's. None leaves it to the panel."""
        on = self.settings.get("on") if on is None else on
        if on not in (None, "wrong", "garbled"):
            raise InputError(f"The rate to judge on must be wrong or garbled, not {on!r}.")
        return None if on is None else "wrong" if on == "wrong" else "garbled"

    def collect_options(self, endpoint: str, given: Mapping[str, Any]) -> CollectOptions:
        """The call's settings, over the session's."""
        if unknown := sorted(set(given) - set(COLLECT_FIELDS)):
            raise InputError(
                f"There is no setting {unknown[0]!r}. Requests take: {', '.join(COLLECT_FIELDS)}."
            )
        chosen = {**self.settings, "stream": "no_stream" not in self.settings}
        chosen |= {name: value for name, value in given.items() if value is not None}
        return CollectOptions(
            endpoint, **{field: chosen[name] for name, field in COLLECT_FIELDS.items() if name in chosen}
        )


def spoken_as(language: str, pronunciations: Mapping[str, Any] | None) -> tuple[str, Pronunciations]:
    """A call's language and pronunciations, in the forms that a suite file may give them."""
    ways = {word: [ipa] if isinstance(ipa, str) else ipa for word, ipa in (pronunciations or {}).items()}
    own = {word: tuple(ipa.strip("/") for ipa in ipas) for word, ipas in ways.items()}
    return language_code(language, "The language"), own
