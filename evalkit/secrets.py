"""Keys and passwords: which ones this process knows, and how they are blanked from what it stores or prints.

A secret is known by its value, once it has been seen, or by its place: in a URL, or under a name such as
`api_key`. A placeholder such as `EMPTY`, `test` or `1` is also ordinary text, so its value is blanked only
from the error messages of the talker that was given it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from html.entities import html5
from typing import Any
from urllib.parse import unquote

KEY_VARIABLE = "EVALKIT_API_KEY"
REDACTED = "[redacted]"
SHORTEST_TOKEN = 6
"""A shorter value is a setting such as `v=2` or `auth=none`, unless its name leaves no doubt."""
SHORTEST_DISTINCTIVE = 8
LONGEST_PLAIN_WORD = 11
PROMPT_FIELDS = (
    "messages",
    "input",
    "instructions",
    "system_prompt",
    "text",
    "prompt",
    "history",
    "ref_text",
)
"""Fields that hold a user's own text. A URL in one is there to be read, and is kept as it is."""

_SECRET_FIELD = re.compile(
    r"secret|passw|authoriz|credential|cookie|(api|access|auth|bearer|private|hf).?(key|token)", re.I
)
_LIKELY_SECRET_FIELD = re.compile(r"(key|token|auth|pwd|signature)$", re.I)
_PLAIN_FIELD = re.compile(r"(bos|eos|pad|stop|cache|model|speaker|voice).?(key|token)$", re.I)
_SECRET_PARAMETER = re.compile(r"key|token|secret|pass|pwd|auth|sig|code|credential", re.I)
_PLAIN_PARAMETER = re.compile(r"id|model|voice|deployment|(api.)?version|build|commit|rev(ision)?", re.I)
_USERINFO = re.compile(
    r"""
    (?P<before>(?:http|ws)s?:/{1,2}|://)  # A URL that was taken for a path has one slash.
    (?P<userinfo>[^\s/:]{0,256}:(?!\d+/@)\S{1,2048}|[^\s/?\#]{1,2048})(?=@)
    """,
    re.I | re.X,
)
_USERINFO_WITHOUT_SCHEME = re.compile(r"(?<![^\s'\"(=])(?!mailto:)[\w.%+-]{1,256}:[^\s/\"]{1,256}(?=@[\w\[])")
_QUERY = re.compile(r"(?P<before>(?::/|:\d)[^\s?\"]{0,2048}\?)(?P<query>[^\s\"'<>#]*[^\s\"'<>#.,:;)])")

_known: frozenset[str] = frozenset()


def api_key() -> str:
    """Return the API key from EVALKIT_API_KEY, or an empty string if that is not set."""
    return os.environ.get(KEY_VARIABLE, "").strip()


def remember(secrets: Iterable[str]) -> None:
    """Blank these values from now on, except those that could be ordinary text."""
    global _known
    _known = _known.union(filter(_is_distinctive, secrets))


def remember_arguments(arguments: Iterable[str]) -> None:
    """Remember each secret that is written as NAME=VALUE, even in an argument that will be refused."""
    for argument in arguments:
        name, _, value = re.sub(r"^--(extra-body|tag|vary)=", "", argument).partition("=")
        if re.fullmatch(r"[\w.-]+", name):
            remember(field_secrets({name: value}))


def blank(text: str) -> str:
    """Blank the secrets that are known by their value. This is safe for any text, prompts included."""
    key = api_key()
    return _blank_values(text, _known | {key} if _is_distinctive(key) else _known)


def blank_message(message: str, given: Iterable[str] = ()) -> str:
    """Blank an error or a warning: known secrets, the credentials in any URL, and `given`, however short."""
    message = _blank_values(blank(message), given)
    return _USERINFO_WITHOUT_SCHEME.sub(REDACTED, _blank_urls(message))


def blank_fields(value: Any, name: str = "") -> Any:
    """Blank settings, tags or a request: known secrets, URLs' credentials, and fields named as secrets."""
    if _is_secret_field(name, value):
        return REDACTED
    if isinstance(value, str):
        return blank(value) if name in PROMPT_FIELDS else _blank_urls(blank(value))
    if isinstance(value, Mapping):
        return {key: blank_fields(value[key], name if name in PROMPT_FIELDS else str(key)) for key in value}
    if isinstance(value, list | tuple):
        return type(value)(blank_fields(item, name) for item in value)
    return value


def field_secrets(value: Any, name: str = "") -> Iterator[str]:
    """Yield the values that `blank_fields` finds by their place, so that an echo of one can be blanked."""
    if name in PROMPT_FIELDS:
        return
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from field_secrets(inner, name if _is_secret_field(name, value) else str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from field_secrets(item, name)
    elif _is_secret_field(name, value):
        yield from (str(value), re.sub(r"^(Bearer|Basic) ", "", str(value)))
    elif isinstance(value, str):
        yield from (found["userinfo"].split(":", 1)[-1] for found in _USERINFO.finditer(value))
        for found in _QUERY.finditer(value):
            named = [
                pair for pair in found["query"].split("&") if _SECRET_PARAMETER.search(pair.split("=")[0])
            ]
            yield from query_secrets("&".join(named))


def query_secrets(query: str) -> Iterator[str]:
    """Yield each value of a URL's query that may be a token, as typed and as the server reads it."""
    for token in filter(None, map(_token_in, query.split("&"))):
        yield from (token, unquote(token))


def _token_in(parameter: str) -> str:
    name, _, value = parameter.partition("=")
    if not value.strip("="):  # A token with no name, which may end in base64's padding.
        name, value = "", parameter
    is_long = len(value) >= SHORTEST_TOKEN and not _PLAIN_PARAMETER.fullmatch(name)
    return value if is_long or _SECRET_PARAMETER.search(name) else ""


def _is_secret_field(name: str, value: Any) -> bool:
    if value is None or isinstance(value, bool) or _PLAIN_FIELD.search(name):
        return False
    is_long = isinstance(value, str) and len(value) >= SHORTEST_TOKEN
    return bool(_SECRET_FIELD.search(name) or (is_long and _LIKELY_SECRET_FIELD.search(name)))


def _is_distinctive(secret: str) -> bool:
    is_plain_word = (secret.isalpha() or secret.isdigit()) and len(secret) <= LONGEST_PLAIN_WORD
    return len(secret) >= SHORTEST_DISTINCTIVE and not is_plain_word


def _blank_urls(text: str) -> str:
    def blank_parameter(parameter: str) -> str:
        token = _token_in(parameter)
        return parameter.removesuffix(token) + REDACTED if token else parameter

    def blank_query(found: re.Match[str]) -> str:
        return found["before"] + "&".join(map(blank_parameter, found["query"].split("&")))

    return _QUERY.sub(blank_query, _USERINFO.sub(rf"\g<before>{REDACTED}", text))


def _blank_values(text: str, secrets: Iterable[str]) -> str:
    """Blank the longest first, since one secret may hold another."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = _any_form(secret).sub(REDACTED, text)
    return text


@cache
def _any_form(secret: str) -> re.Pattern[str]:
    """Make a pattern for the secret, with any character escaped. A short one must be a whole word."""
    pattern = "".join(map(_any_escape, secret))
    return re.compile(pattern if len(secret) >= SHORTEST_TOKEN else rf"(?<!\w){pattern}(?!\w)")


@cache
def _any_escape(character: str) -> str:
    """Match the character as it is, or escaped for a URL, JSON or HTML, also more than once."""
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
