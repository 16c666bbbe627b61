"""Where a server is, and which credentials it is sent."""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import SplitResult, unquote, urlsplit

from evalkit.endpoints.loading import names_function
from evalkit.errors import EndpointError, InputError
from evalkit.secrets import KEY_VARIABLE, api_key, query_secrets, remember

KEY_HOST_VARIABLE = "EVALKIT_API_KEY_HOST"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
DEFAULT_PORTS = {"http": 80, "https": 443}
_SOCKET_SCHEME = re.compile(r"^ws(?=s?://)", re.IGNORECASE)
"""A socket is opened by an HTTP request, so `ws` and `wss` are read as `http` and `https`."""
_API_PATH = re.compile(r"(/v1(/chat/completions|/audio/speech(/stream)?|/realtime)?)?/*$")

_several_hosts = ContextVar("several_hosts", default=False)


@dataclass(frozen=True)
class Address:
    """A server's URL, split from its credentials. Only `root` may be shown or stored."""

    root: str
    authorization: str | None = field(default=None, repr=False)
    query: str = field(default="", repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.root).hostname in LOOPBACK_HOSTS

    def url(self, path: str) -> str:
        return f"{self.root}{path}?{self.query}" if self.query else f"{self.root}{path}"

    def require_access(self, status: int, message: str) -> None:
        """Raise EndpointError if the status refuses the credentials, or asks for some."""
        if status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return
        problem, fix = "needs a key", f"Set {KEY_VARIABLE} to the server's key."
        if self.authorization and self.authorization.startswith("Basic"):
            problem = "refused the user and password in its URL"
            fix = f"Correct them, or take them out to send {KEY_VARIABLE}."
        elif self.authorization:
            problem = "refused the key"
        elif api_key():
            fix = (
                f"{KEY_VARIABLE} was not sent, since it may be another host's. If it is this one's, "
                f"set {KEY_HOST_VARIABLE}={urlsplit(self.root).netloc}. Separate several hosts with commas."
            )
        raise EndpointError(f"{self.root} {problem} (HTTP {status}: {message}). {fix}")


@contextmanager
def used_together(endpoints: Iterable[object]) -> Iterator[None]:
    """Declare all the endpoints of a command. With several hosts, the key goes only to named ones."""
    urls = [one for one in endpoints if isinstance(one, str) and not names_function(one)]
    token = _several_hosts.set(len({_origin(_split(url)) for url in urls}) > 1)
    try:
        yield
    finally:
        _several_hosts.reset(token)


def parse_address(url: str) -> Address:
    """Read a server's root or its `/v1`. A user and password in the URL are sent in place of the key."""
    parts = _split(url)
    secrets = list(query_secrets(parts.query))
    authorization = None
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        authorization = f"Basic {token}"
        secrets += [token, password or user, parts.password or parts.username or ""]
    elif (key := api_key()) and _key_is_for(parts):
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no HTTP header can carry. Set it again.")
        authorization = f"Bearer {key}"
        secrets.append(key)
    remember(secrets)
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_API_PATH.sub('', parts.path, count=1)}"
    return Address(root, authorization, parts.query, tuple(secrets))


def _key_is_for(parts: SplitResult) -> bool:
    """Decide whether the key was given for this host. A name without a scheme takes the endpoint's."""
    named = os.environ.get(KEY_HOST_VARIABLE, "").replace(",", " ").split()
    if not named:
        return not _several_hosts.get()
    try:
        return _origin(parts) in [_origin(_split(host, parts.scheme)) for host in named]
    except InputError:
        raise InputError(
            f"{KEY_HOST_VARIABLE} must list hosts, such as api.example.com,gpu-1:8091."
        ) from None


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    return parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]


def _split(url: str, default_scheme: str = "http") -> SplitResult:
    url = _SOCKET_SCHEME.sub("http", url.strip())
    try:
        parts = urlsplit(url if "://" in url else f"{default_scheme}://{url}")
        is_valid = parts.scheme in DEFAULT_PORTS and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"\s", url) or "@" in parts.path + parts.fragment:
        # The URL is not quoted: it may hold a password.
        raise InputError(
            "The endpoint is not an HTTP URL. "
            "Give one such as http://localhost:8091, or python:MODULE:FUNCTION."
        )
    return parts
