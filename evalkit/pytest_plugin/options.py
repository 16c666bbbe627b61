"""The command line's options with the prefix `--speech-`, and ini keys for those that last."""

from pathlib import Path
from typing import Any, Literal

import pytest

from evalkit.errors import InputError
from evalkit.options import COLLECTING, ENDPOINT, JUDGING, MAX_ERRORS, ON, PLANNING, RATE_LIMITS, REQUESTING
from evalkit.schema import Option, Options
from evalkit.spelling import Spelling, as_flags, reword

PREFIX = "--speech-"
SUITE_FILES_KEY = "speech_suite_files"
SUITE_LIMITS = RATE_LIMITS.without("max_thinker_faults")
"""A test fails at its first wrong text, so there is no limit on those."""
OPTIONS = Options(
    ENDPOINT,
    Option("require", bool, False, help="Fail, in place of a skip, when there is no endpoint."),
    COLLECTING["seed"].but(help="The session's seed. By default a new one."),
    Option("out", Path, metavar="RUN", help="The run folder. By default a new one in reports/."),
    COLLECTING["tags"],
    *JUDGING,
    *REQUESTING,
    ON,
    MAX_ERRORS,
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
        group.addoption(*option.flags(PREFIX), help=described.replace("%", "%%"), **form)
    for option in INI_OPTIONS:
        for flag, key in zip(option.flags(PREFIX), _keys(option), strict=True):
            parser.addini(key, f"Default for {flag}.", type=INI_TYPES.get(option.kind, "string"))
    parser.addini(
        SUITE_FILES_KEY,
        "Glob patterns of the suite files to collect as tests.",
        type="args",
        default=["*.speech.yaml", "*.speech.yml"],
    )


def read_settings(config: pytest.Config) -> tuple[dict[str, Any], list[Spelling]]:
    """The options that are set, by name, and how each option was written. Bounds are checked on use."""
    settings: dict[str, Any] = {}
    spellings = []
    arguments = [*config.getini("addopts"), *map(str, config.invocation_params.args)]
    for flag in as_flags(OPTIONS, arguments, PREFIX):
        option, found = flag.option, _written(config, flag)
        for spelling, written in found:
            value = _value(config, spelling, written)
            settings[option.name] = settings.get(option.name, {}) | value if option.kind is dict else value
        spellings.append(found[-1][0] if found else flag)
    return settings, spellings


def _has_default(option: Option) -> bool:
    return option.default is not None and option.kind not in (bool, dict)


def _keys(option: Option) -> list[str]:
    return [flag.removeprefix("--").replace("-", "_") for flag in option.flags(PREFIX)]


def _written(config: pytest.Config, flag: Spelling) -> list[tuple[Spelling, Any]]:
    """The flag, or else the ini key. KEY=VALUE pairs come from both, the flag's last."""
    option, given = flag.option, config.getoption(_keys(flag.option)[0])
    flagged = [] if given is None else [(flag, given)]
    if option not in INI_OPTIONS or (flagged and option.kind is not dict):
        return flagged
    found = []
    for key in _keys(option):
        try:
            if written := config.getini(key):
                found.append((Spelling(option, key, "ini"), written))
        except (TypeError, ValueError) as error:
            raise _unusable(key, error) from None
    if len(found) > 1:
        raise pytest.UsageError(f"{found[0][0].name} and {found[1][0].name} are the same option. Keep one.")
    return found + flagged


def _value(config: pytest.Config, spelling: Spelling, written: Any) -> Any:
    """Paths are made absolute, since tests change directory."""
    option = spelling.option
    if option.kind is bool:
        return not option.default
    try:
        if option.kind is dict:  # One by one, so that a later pair overrides an earlier one.
            return {key: value for pair in written for key, value in option.read_pairs([pair]).items()}
        value = option.kind(written)
    except InputError as error:
        raise pytest.UsageError(reword(str(error), [spelling])[0]) from None
    except (TypeError, ValueError) as error:
        raise _unusable(spelling.name, error) from None
    base = (
        config.inipath.parent if spelling.style == "ini" and config.inipath else config.invocation_params.dir
    )
    return base / value.expanduser() if isinstance(value, Path) else value


def _unusable(key: str, error: Exception) -> pytest.UsageError:
    return pytest.UsageError(f"The ini option {key} cannot be used: {error}.")
