"""The nightly job's config: a short YAML file. Paths in it are relative to it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite, built_in_suites, load_suite
from evalkit.inputs.yaml_tree import Node, read_yaml
from evalkit.records import Rate

DEFAULT_SAMPLES = 200
DEFAULT_ALPHA = 0.002
DEFAULT_MAX_ERRORS = 0.05
DEFAULT_WAIT_S = 900.0
DEFAULT_HISTORY = Path("reports/nightly")
LEAST_SHARE_OF_SAMPLES = 0.75
FEWEST_REPEATS = 2
"""One clip a case could not show that the seed does nothing."""
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class NightlyConfig:
    suite: Suite
    history: Path
    endpoint: str | None = field(default=None, repr=False)
    tags: Mapping[str, str] = field(default_factory=dict)
    samples: int = DEFAULT_SAMPLES
    wait: float = DEFAULT_WAIT_S
    rate: Rate | None = None
    """The rate that gates. None leaves it to the panel."""
    alpha: float = DEFAULT_ALPHA
    max_errors: float = DEFAULT_MAX_ERRORS
    min_samples: int | None = None
    max_thinker_faults: float | None = None
    canary_seed: int | None = None
    keep_audio_nights: int | None = None
    collecting: Mapping[str, Any] = field(default_factory=dict)
    """The keys that are options of `evalkit run`, as far as the file has them."""
    judging: Mapping[str, Any] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    """Each key's file and line, for mistakes that only a later stage can see."""

    @property
    def repeats(self) -> int:
        return max(FEWEST_REPEATS, round(self.samples / len(self.suite.cases)))

    @property
    def fewest_trials(self) -> int:
        return self.min_samples or math.ceil(LEAST_SHARE_OF_SAMPLES * self.samples)


def _switch(node: Node) -> bool:
    if (written := node.text().lower()) not in SWITCHES:
        raise node.error(f"{node.name} must be true or false, not {node.text()!r}.")
    return SWITCHES[written]


def _share(node: Node) -> float:
    if not 0 <= (value := node.number()) < 1:
        raise node.error(f"{node.name} must be from 0 to below 1, not {node.text()}. Write 5% as 0.05.")
    return value


def _alpha(node: Node) -> float:
    if not (value := _share(node)):
        raise node.error(
            f"{node.name} must be above 0, or no night could fail. The default is {DEFAULT_ALPHA}."
        )
    return value


def _rate(node: Node) -> str:
    if node.text() not in ("wrong", "garbled"):
        raise node.error(f"{node.name} must be wrong or garbled, not {node.text()!r}.")
    return node.text()


def _path(node: Node) -> Path:
    return node.path.parent / Path(node.text()).expanduser()


def _model(node: Node) -> str:
    """A folder or file beside the config, or else a hub name."""
    return str(_path(node).resolve()) if _path(node).exists() else node.text()


def _suite(node: Node) -> Suite:
    if _path(node).is_file():
        return load_suite(_path(node))
    built_in = built_in_suites()
    if node.text() not in built_in:
        raise node.error(
            f"{_path(node)} is not a file, nor is {node.text()} built in ({', '.join(built_in)})."
        )
    return load_suite(built_in[node.text()])


Readers = Mapping[str, Callable[[Node], Any]]
OWN_KEYS: Readers = {
    "suite": _suite,
    "endpoint": Node.text,
    "history": _path,
    "tags": lambda node: {key: value.text() for key, value in node.mapping().items()},
    "samples": lambda node: node.integer(FEWEST_REPEATS),
    "wait": lambda node: node.number(0),
    "rate": _rate,
    "alpha": _alpha,
    "max_errors": _share,
    "min_samples": lambda node: node.integer(1),
    "max_thinker_faults": _share,
    "canary_seed": lambda node: node.integer(0),
    "keep_audio_nights": lambda node: node.integer(1),
}
COLLECTING_KEYS: Readers = {
    "protocol": Node.text,
    "model": Node.text,
    "voice": Node.text,
    "system_prompt": Node.text,
    "talker_temperature": lambda node: node.number(0),
    "deploy_config": _path,
    "as_deployed": _switch,
    "stream": _switch,
    "concurrency": lambda node: node.integer(1),
    "timeout": lambda node: node.number(0.001),
    "retries": lambda node: node.integer(0),
}
JUDGING_KEYS: Readers = {
    "panel": Node.text,
    "forced_model": _model,
    "ci_model": _model,
    "phoneme_model": _model,
    "engine": Node.text,
    "exact": _switch,
    "ci_english": _switch,
    "device": Node.text,
    "calibration": lambda node: str(_path(node)),
}


def load_config(path: Path) -> NightlyConfig:
    root = read_yaml(path, "a nightly config")
    keys = root.mapping([*OWN_KEYS, *COLLECTING_KEYS, *JUDGING_KEYS])
    if "suite" not in keys:
        raise root.error("a nightly config needs `suite`: a file, or a built-in name such as london.")
    own, collecting, judging = (
        {key: read(keys[key]) for key, read in readers.items() if key in keys}
        for readers in (OWN_KEYS, COLLECTING_KEYS, JUDGING_KEYS)
    )
    own.setdefault("history", path.parent / DEFAULT_HISTORY)
    places = {key: node.where for key, node in keys.items()}
    config = NightlyConfig(**own, collecting=collecting, judging=judging, places=places)
    _require_consistent(config)
    return config


def _require_consistent(config: NightlyConfig) -> None:
    for key in ("canary_seed", "talker_temperature", "deploy_config"):
        if config.collecting.get("as_deployed") and key in config.places:
            raise InputError(
                f"{config.places[key]}: `as_deployed` sends no stage settings, so `{key}` would do nothing. "
                "Delete one."
            )
    planned = config.repeats * len(config.suite.cases)
    if config.min_samples and config.min_samples > planned:
        raise InputError(
            f"{config.places['min_samples']}: a night has {planned} samples, so none could pass. "
            "Lower `min_samples`, or raise `samples`."
        )
