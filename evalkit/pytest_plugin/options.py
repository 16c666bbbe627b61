"""The command line's options with the prefix `--speech-`, and ini keys for those that last."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pytest

from evalkit.errors import InputError, Mention
from evalkit.options import (
    COLLECTING,
    ENDPOINT,
    JUDGING,
    MAX_ERRORS,
    MEASURE_LIMITS,
    ON,
    PLANNING,
    RATE_LIMITS,
    REQUESTING,
)
from evalkit.schema import Option, Options

PREFIX = "--speech-"
SUITE_FILES_KEY = "speech_suite_files"
SUITE_LIMITS = RATE_LIMITS.without("max_thinker_faults")
"""A test fails at its first wrong text, so there is no limit on those."""
OPTIONS = Options(
    ENDPOINT,
    Option("require", bool, False, help="Fail, and do not skip, when there is no endpoint."),
    COLLECTING["seed"].but(help="The session's seed. By default a new one."),
    Option("out", Path, metavar="RUN", help="The run folder. By default a new one in reports/."),
    COLLECTING["tags"],
    *JUDGING,
    *REQUESTING,
    ON,
    MAX_ERRORS,
    *MEASURE_LIMITS,
    *PLANNING,
    *(
        one.but(help=f"For suite files. {one.help}")
        for one in (*COLLECTING.only("repeats", "media_root"), *SUITE_LIMITS)
    ),
)
INI_OPTIONS = OPTIONS.without("seed", "out", "cache")
INI_TYPES: dict[type, Literal["bool", "linelist"]] = {bool: "bool", dict: "linelist"}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("speech", "speech checks (evalkit)")
    for option in OPTIONS:
        form: dict[str, Any] = {"metavar": option.metavar, "type": option.kind}
        if option.kind is bool:
            form = {"action": "store_true", "default": None}
        elif option.kind is dict:
            form = {"action": "append", "metavar": option.metavar}
        described = option.description + (f" By default {option.default}." if _has_default(option) else "")
        group.addoption(_flag(option), help=described.replace("%", "%%"), **form)
    for option in INI_OPTIONS:
        parser.addini(
            _key(option), f"Default for {_flag(option)}.", type=INI_TYPES.get(option.kind, "string")
        )
    parser.addini(
        SUITE_FILES_KEY,
        "Glob patterns of the suite files to collect as tests.",
        type="args",
        default=["*.speech.yaml", "*.speech.yml"],
    )


def read_settings(config: pytest.Config) -> tuple[dict[str, Any], set[str]]:
    """Return the options that are set, by name, and the names of those that only the ini file sets.

    A flag replaces its ini key, except that KEY=VALUE pairs come from both. Bounds are checked on use.
    """
    settings: dict[str, Any] = {}
    from_ini = set()
    for option in OPTIONS:
        flagged = config.getoption(_key(option))
        if option in INI_OPTIONS and (flagged is None or option.kind is dict):
            base = config.inipath.parent if config.inipath else config.invocation_params.dir
            with _refusing_as(_key(option)):
                if written := config.getini(_key(option)):
                    settings[option.name] = _value(option, written, base)
                    from_ini.add(option.name)
        if flagged is not None:
            with _refusing_as(_flag(option)):
                value = _value(option, flagged, config.invocation_params.dir)
            settings[option.name] = settings.get(option.name, {}) | value if option.kind is dict else value
            from_ini.discard(option.name)
    return settings, from_ini


def as_setting(mention: Mention, from_ini: Collection[str]) -> str | None:
    """Write an option as the session's ini key or flag, or return None if pytest has no such option."""
    if mention.name not in OPTIONS.by_name():
        return None
    if mention.name not in from_ini:
        return mention.flag(PREFIX)
    key = _key(OPTIONS[mention.name])
    return key if isinstance(mention.value, bool | None) else f"{key} = {mention.value}"


def _has_default(option: Option) -> bool:
    return option.default is not None and option.kind not in (bool, dict)


def _flag(option: Option) -> str:
    return option.mention.flag(PREFIX)


def _key(option: Option) -> str:
    return _flag(option).removeprefix("--").replace("-", "_")


def _value(option: Option, written: Any, base: Path) -> Any:
    """Convert what was written. Paths are made absolute, since tests change directory."""
    if option.kind is bool:
        return not option.default
    if option.kind is dict:  # One by one, so that a later pair overrides an earlier one.
        return {key: value for pair in written for key, value in option.read_pairs([pair]).items()}
    value = option.kind(written)
    return base / value.expanduser() if isinstance(value, Path) else value


@contextmanager
def _refusing_as(name: str) -> Iterator[None]:
    """Turn a value that cannot be read into pytest's usage error, under the name that it was given by."""
    try:
        yield
    except InputError as error:
        error.spell(lambda _: name)
        raise pytest.UsageError(str(error)) from None
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"The option {name} cannot be used: {error}.") from None
