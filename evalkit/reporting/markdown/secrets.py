"""A user's own settings without what must not be published: keys, passwords and signed URLs."""

import os
import re
from collections.abc import Mapping
from typing import Any

from evalkit.endpoints.address import KEY_VARIABLE, REDACTED, Address

_SECRET_NAME = re.compile(
    r"secret|passw|authoriz|credential|(api|access|auth).?(key|token)|(^|[_-])(key|token|auth)$",
    re.IGNORECASE,
)
"""Narrower than for a URL's query, since `max_new_tokens` is a setting."""
_URL = re.compile(r"(?<=://)(?:[^\s/]*@)?([^\s?\"']*)(\?[^\s\"']*)?")


def publishable(value: Any) -> Any:
    """A text or a JSON value, with the API key, each field named as a secret, and URLs' secrets blanked."""
    if isinstance(value, Mapping):
        return {key: REDACTED if _SECRET_NAME.search(key) else publishable(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(publishable, value))
    if not isinstance(value, str):
        return value
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return Address("", secrets=(key,)).redact(_URL.sub(r"\1", value))
