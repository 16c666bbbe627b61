"""The nightly job's config: a short YAML file. Paths in it are relative to it."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError, InputError, Mention
from evalkit.inputs.suites.suite import Suite, built_in_suites, list_built_in_suites, load_suite
from evalkit.inputs.yaml_prose import prose
from evalkit.inputs.yaml_tree import Node, read_yaml
from evalkit.options import COLLECTING, GATING, JUDGING, MEASURING, ON, PLANNING, Gating
from evalkit.records import Rate
from evalkit.schema import Option, Options
from evalkit.spelling import as_key

DEFAULT_SAMPLES = 200
DEFAULT_ALPHA = 0.002
DEFAULT_WAIT_S = 900.0
DEFAULT_HISTORY = Path("reports/nightly")
LEAST_SHARE_OF_SAMPLES = 0.75
FEWEST_REPEATS = 2
"""The fewest clips for each case. It takes two to notice that the seed has no effect."""
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
COLLECTING_KEYS = MEASURING.without("repeats", "seed", "tags")
"""A night has `samples` in place of repeats, a new seed, and tags that also name its baseline."""
SHARED_KEYS = Options(*COLLECTING_KEYS, *JUDGING)
OWN_NAMES = {"repeats": "samples", "fixed_seed": "canary_seed"}
"""The config's own names for two options of `evalkit run`."""


@dataclass(frozen=True)
class NightlyConfig(Gating):
    """A job's settings. It inherits its limits from `Gating`, and has `rate` in place of `on`."""

    suite: Suite
    history: Path
    endpoint: str | None = field(default=None, repr=False)
    tags: Mapping[str, str] = field(default_factory=dict)
    samples: int = DEFAULT_SAMPLES
    rate: Rate | None = None
    """The rate on which a night passes or fails. None means the panel's default."""
    alpha: float = DEFAULT_ALPHA
    min_samples: int | None = None
    canary_seed: int | None = None
    keep_audio_nights: int | None = None
    collecting: Mapping[str, Any] = field(default_factory=dict)
    """The keys that are options of `evalkit run`, as far as the file has them."""
    judging: Mapping[str, Any] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    """The file and line of each key as it is written, for mistakes that only a later stage can see."""
    build: str | None = None
    """The commit or image that is tested. Unlike a tag, it does not choose the baseline."""

    @property
    def repeats(self) -> int:
        return max(FEWEST_REPEATS, round(self.samples / len(self.suite.cases)))

    @property
    def gates_on_flaws(self) -> bool:
        return self.rate == "flawed" or self.max_flawed is not None

    @property
    def fewest_trials(self) -> int:
        return self.min_samples or math.ceil(LEAST_SHARE_OF_SAMPLES * self.samples)

    def explain(self, error: EvalkitError, key: str | None = None) -> EvalkitError:
        """Write a later stage's error with the config's keys, after the line of `key` or of one it names."""
        error.spell(self._as_key)
        names = (key or "", *(OWN_NAMES.get(mention.name, mention.name) for mention in error.mentions))
        places = (f"{self.places[name]}: " for name in names if name in self.places)
        error.settle(next(places, ""))
        return error

    def _as_key(self, mention: Mention) -> str | None:
        name = OWN_NAMES.get(mention.name, mention.name)
        is_key = mention.name in (*SHARED_KEYS.by_name(), *OWN_NAMES) or name in self.places
        return as_key(replace(mention, name=name)) if is_key else None

    @contextmanager
    def explaining(self, key: str | None = None) -> Iterator[None]:
        try:
            yield
        except EvalkitError as error:
            self.explain(error, key)
            raise


def _shared(node: Node, option: Option) -> Any:
    """Read an option that the commands have too, by its declared type."""
    if option.holds_numbers:
        return {key: one.number() for key, one in node.mapping().items()}
    if option.kind is dict:
        return {key: one.value() if option.holds_json else one.text() for key, one in node.mapping().items()}
    if option.may_be_path and _path(node).exists():
        return str(_path(node).resolve())
    if option.name == "system_prompt" and node.raw.value == "" and node.value() == "":
        return ""  # In quotes, as on the command line, it sends none.
    readers: dict[type, Callable[[Node], Any]] = {bool: _switch, int: _whole, float: Node.number, Path: _path}
    value = readers.get(option.kind, prose if option.name == "system_prompt" else Node.text)(node)
    try:
        option.check(value)
    except InputError as error:
        error.spell(lambda _: node.name)
        raise node.error(str(error)) from None
    return value


def _whole(node: Node) -> int:
    try:
        return int(node.text())
    except ValueError:
        raise node.error(f"{node.name} must be a whole number, not {node.text()!r}.") from None


def _switch(node: Node) -> bool:
    if (written := node.text().lower()) not in SWITCHES:
        raise node.error(f"{node.name} must be true or false, not {node.text()!r}.")
    return SWITCHES[written]


def _path(node: Node) -> Path:
    return node.path.parent / Path(node.text()).expanduser()


def _suite(node: Node, media_root: Path | None) -> Suite:
    if _path(node).is_file():
        return load_suite(_path(node), media_root)
    built_in = built_in_suites()
    if node.text() not in built_in:
        raise node.error(
            f"{_path(node)} is not a file, and {node.text()} is not a built-in suite "
            f"({list_built_in_suites()})."
        )
    return load_suite(built_in[node.text()])


OWN_KEYS: Mapping[str, Callable[[Node], Any]] = {
    "endpoint": Node.text,
    "history": _path,
    "tags": lambda node: _shared(node, COLLECTING["tags"]),
    "build": Node.text,
    "samples": lambda node: node.integer(FEWEST_REPEATS),
    "rate": lambda node: _shared(node, ON),
    "alpha": lambda node: _shared(node, PLANNING["alpha"]),
    **{one.name: partial(_shared, option=one) for one in GATING},
    "min_samples": lambda node: node.integer(1),
    "canary_seed": lambda node: _shared(node, COLLECTING["fixed_seed"]),
    "keep_audio_nights": lambda node: node.integer(1),
}


def load_config(path: Path) -> NightlyConfig:
    root = read_yaml(path, "a nightly config")
    shared = SHARED_KEYS.by_name()
    keys = root.mapping(["suite", *OWN_KEYS, *shared])
    if "suite" not in keys:
        raise root.error("a nightly config needs `suite`: a file, or a built-in name such as london.")
    own = {key: read(keys[key]) for key, read in OWN_KEYS.items() if key in keys}
    values = {key: _shared(node, shared[key]) for key, node in keys.items() if key in shared}
    try:
        own["suite"] = _suite(keys["suite"], values.get("media_root"))
    except InputError as error:
        error.spell(as_key)
        error.settle()
        raise
    own.setdefault("history", path.parent / DEFAULT_HISTORY)
    places = {key: node.where for key, node in keys.items()}
    config = NightlyConfig(
        **own, collecting=COLLECTING_KEYS.pick(values), judging=JUDGING.pick(values), places=places
    )
    _require_consistent(config)
    return config


def _require_consistent(config: NightlyConfig) -> None:
    if config.collecting.get("as_deployed") and config.canary_seed is not None:
        raise InputError(
            f"{config.places['canary_seed']}: `as_deployed` sends no stage settings, so `canary_seed` would "
            "do nothing. Delete one."
        )
    planned = config.repeats * len(config.suite.cases)
    if config.min_samples and config.min_samples > planned:
        raise InputError(
            f"{config.places['min_samples']}: a night has {planned} samples, so none could pass. "
            "Lower `min_samples`, or raise `samples`."
        )
