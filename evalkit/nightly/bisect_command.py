"""Write the `evalkit bisect` command for the two builds between which a night's rate rose."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from evalkit.endpoints.loading import names_function
from evalkit.inputs.suites.suite import built_in_suites
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.results import NightReport, Outcome
from evalkit.options import ENDPOINT, HUNTING, JUDGING, START
from evalkit.reporting.commands import evalkit_command
from evalkit.schema import Option
from evalkit.secrets import blank_fields, blank_message


def bisect_command(report: NightReport, config: NightlyConfig, endpoint: str | None) -> str | None:
    """Return the command with the config's options and no secrets, or None unless two builds are at issue.

    `endpoint` is the one that the night recorded. Only the user knows how to start a build.
    """
    builds = report.builds
    if report.outcome is not Outcome.TALKER_REGRESSION or not (builds and builds.before and builds.after):
        return None
    if builds.before == builds.after:
        return None
    suite = config.suite
    is_built_in = suite.path is None or suite.path in built_in_suites().values()
    arguments = [suite.name if is_built_in else str(suite.path), builds.before, builds.after]
    url = endpoint if endpoint and not names_function(endpoint) else ENDPOINT.metavar
    flags = [ENDPOINT.flag, str(url), START.flag, str(START.metavar), "--on", str(report.rate)]
    values = {**config.collecting, **config.judging}
    for option in (*HUNTING, *JUDGING):
        if values.get(option.name, option.default) != option.default:
            flags += _words(option, values[option.name])
    return evalkit_command("bisect", arguments, flags)


def _words(option: Option, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, safe in blank_fields(value).items():
            yield from (option.flag, f"{key}={json.dumps(safe, ensure_ascii=False)}")
    else:
        yield from [option.flag] if option.kind is bool else [option.flag, blank_message(str(value))]
