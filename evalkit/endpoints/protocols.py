"""Find the kind of talker behind an endpoint."""

from pkgutil import resolve_name

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.function import FunctionProtocol, Speak
from evalkit.endpoints.loading import function_of, name_of, names_function
from evalkit.endpoints.talker import Protocol
from evalkit.protocol_table import PROTOCOL_TABLE

PROTOCOLS: dict[str, Protocol] = {name: resolve_name(place) for name, place in PROTOCOL_TABLE.items()}


def protocol_of(endpoint: str | Speak, name: str) -> Protocol:
    """Return a function's own protocol, or for a server the one with this name."""
    function = function_of(endpoint)
    return PROTOCOLS[name] if function is None else FunctionProtocol(function)


def endpoint_name(endpoint: str | Speak) -> str:
    """Return the name that may be shown and stored: a function's, or a server's root without credentials."""
    if not isinstance(endpoint, str):
        return name_of(endpoint)
    return endpoint if names_function(endpoint) else parse_address(endpoint).root
