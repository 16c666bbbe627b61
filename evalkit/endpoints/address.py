"""Where a server is, kept apart from the secrets that open it."""

import base64
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from html.entities import html5
from urllib.parse import unquote, urlsplit

from evalkit.errors import InputError

KEY_VARIABLE = "EVALKIT_API_KEY"
REDACTED = "[redacted]"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
SHORTEST_TOKEN = 6
"""A shorter value in a query is a setting such as `v=2`, unless its name says otherwise."""
SHORTEST_INSIDE_WORD = 4
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|sig|code|credential", re.IGNORECASE)
_API_PATH = re.compile(r"(/v1(/chat/completions|/audio/speech)?)?/*$")


@dataclass(frozen=True)
class Address:
    """Only `root` may be shown or stored."""

    root: str
    authorization: str | None = field(default=None, repr=False)
    query: str = field(default="", repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.root).hostname in LOOPBACK_HOSTS

    def url(self, path: str) -> str:
        return f"{self.root}{path}?{self.query}" if self.query else f"{self.root}{path}"

    def redact(self, text: str, shortest: int = 1) -> str:
        """A server's message without the secrets it may have echoed."""
        for secret in self.secrets:
            if len(secret) >= shortest:
                text = re.sub(_any_form(secret), REDACTED, text)
        return text


def parse_address(url: str) -> Address:
    """From a server's root or its `/v1`. The key in the environment wins over a password in the URL."""
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"\s", url) or "@" in parts.path + parts.fragment:
        # The URL is not quoted: it may hold a password.
        raise InputError(
            "The endpoint is not an HTTP URL. "
            "Give one such as http://localhost:8091, or python:MODULE:FUNCTION."
        )
    secrets = list(_query_secrets(parts.query))
    authorization = None
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        authorization = f"Basic {token}"
        secrets += [token, password or user, parts.password or parts.username or ""]
    if key := _api_key():
        authorization = f"Bearer {key}"
        secrets.append(key)
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_API_PATH.sub('', parts.path, count=1)}"
    return Address(root, authorization, parts.query, tuple(sorted(set(secrets), key=len, reverse=True)))


def _query_secrets(query: str) -> Iterator[str]:
    """Each value that may be a token, as typed and as the server reads it."""
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if not value.strip("="):  # A token with no name, which may end in base64's padding.
            name, value = "", pair
        if len(value) >= SHORTEST_TOKEN or (value and _SECRET_NAME.search(name)):
            yield from (value, unquote(value))


def _any_form(secret: str) -> str:
    """A pattern for the secret, in which any of its characters may be escaped."""
    pattern = "".join(map(_any_escape, secret))
    return pattern if len(secret) >= SHORTEST_INSIDE_WORD else rf"(?<!\w){pattern}(?!\w)"


@cache
def _any_escape(character: str) -> str:
    """The character as it is, or escaped for a URL, JSON or HTML, also more than once."""
    forms = []
    for one in "+ " if character in "+ " else character:  # In a query, a plus is a space.
        entities = [name for name, value in html5.items() if value == one and name.endswith(";")]
        units = one.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        escapes = [
            "".join(f"%(?:25)*{byte:02x}" for byte in one.encode("utf-8", "surrogatepass")),
            "".join(rf"\\{{1,8}}u{unit}" for unit in units),
            f"&(?:amp;)*(?:{'|'.join([f'#0*{ord(one)};', f'#x0*{ord(one):x};', *entities])})",
        ]
        forms += [f"(?i:{'|'.join(escapes)})", one if one.isalnum() else rf"\\{{0,8}}{re.escape(one)}"]
    return f"(?:{'|'.join(forms)})"


def _api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no HTTP header can carry. Set it again.")
    return key
