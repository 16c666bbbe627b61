"""Where a server is, kept apart from the secrets that open it."""

import base64
import json
import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from evalkit.errors import InputError

KEY_VARIABLE = "EVALKIT_API_KEY"
REDACTED = "[redacted]"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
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
                text = text.replace(secret, REDACTED)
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
    secrets = [value for _, value in parse_qsl(parts.query)]
    authorization = None
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        authorization = f"Basic {token}"
        secrets += [token, password or user]
    if key := _api_key():
        authorization = f"Bearer {key}"
        secrets.append(key)
    forms = {
        form for secret in secrets for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1])
    }
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_API_PATH.sub('', parts.path, count=1)}"
    return Address(root, authorization, parts.query, tuple(sorted(forms, key=len, reverse=True)))


def _api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no HTTP header can carry. Set it again.")
    return key
