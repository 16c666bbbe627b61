"""The builds of a comparison or a bisection, and where each one answers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from evalkit.endpoints.function import Speak
from evalkit.endpoints.loading import names_function
from evalkit.endpoints.protocols import endpoint_name
from evalkit.errors import InputError, Mention
from evalkit.wording import unique_names

PLACEHOLDER = "{build}"


@dataclass(frozen=True)
class Build:
    """One version of a talker. Its name is shown and stored, and its endpoint may hold credentials."""

    name: str
    endpoint: str | Speak = field(repr=False)


Endpoint = str | Speak
Builds = Sequence[Endpoint] | Mapping[str, Endpoint]


def list_builds(builds: Builds, endpoint: str | None, start: str | None) -> list[Build]:
    """Read the builds as a user gives them: names with one `endpoint`, or else endpoints, named or not."""
    if isinstance(builds, str):
        raise InputError("Give the builds as a list, the oldest first.")
    if endpoint in (None, PLACEHOLDER):
        if isinstance(builds, Mapping):
            return [Build(str(name), one) for name, one in builds.items()]
        return list(map(Build, unique_names(list(map(endpoint_name, builds))), builds))
    if start is None and PLACEHOLDER not in str(endpoint):
        raise InputError(
            f"The builds have the same endpoint. Put {PLACEHOLDER} in its URL, or bring each up with ",
            Mention("start"),
            ".",
        )
    return builds_at(str(endpoint), list(map(str, builds)))


def builds_at(endpoint: str, names: Sequence[str]) -> list[Build]:
    """Put each name in the place of `{build}`, quoted so that it cannot change the rest of the URL."""
    for name in names:
        if not name.strip(". ") or not name.isprintable():
            raise InputError(f"{name!r} cannot name a build. Give a commit, a tag or a version.")
    return [Build(name, endpoint.replace(PLACEHOLDER, quote(name, safe=":"))) for name in names]


def require_builds(builds: Sequence[Build], start: str | None) -> None:
    """Refuse builds that cannot be told apart, and a start command that cannot work."""
    names = [build.name for build in builds]
    if len(names) < 2:
        raise InputError("Give at least two builds, the oldest first.")
    if repeated := [name for place, name in enumerate(names) if name in names[:place]]:
        raise InputError(f"The build {repeated[0]} is given twice. Give each once.")
    endpoints = [build.endpoint for build in builds]
    if start is None:
        return
    if not start.strip():
        raise InputError(Mention("start"), " is empty. Give the command that serves $EVALKIT_BUILD.")
    if os.name != "posix":
        raise InputError(Mention("start"), " needs Linux or macOS. Start the servers yourself, and drop it.")
    if any(not isinstance(endpoint, str) or names_function(endpoint) for endpoint in endpoints):
        raise InputError(Mention("start"), " brings up a server, and this endpoint is a function. Drop it.")


def shares_address(build: Build, builds: Sequence[Build]) -> bool:
    """Tell whether another build answers at this one's address."""
    return [endpoint_name(one.endpoint) for one in builds].count(endpoint_name(build.endpoint)) > 1
