"""What a server's error means: the talker's fault, a transient failure, or the end of the run."""

import re
from http import HTTPStatus

import httpx

from evalkit.endpoints.address import Address
from evalkit.endpoints.replies import NO_AUDIO, Ending, NotServedError, ServerError
from evalkit.errors import EndpointError, Mention

NEVER_STOPPED = "the talker never stopped: the server cut it off at its limit of tokens"
_TALKER_FAULTS = {
    "did not emit codec eos": NEVER_STOPPED,  # Qwen3-TTS
    "produced no audio": NO_AUDIO,  # MOSS-TTS and Audex
    "no audio was produced": NO_AUDIO,  # The chat path
    "did not produce audio output": NO_AUDIO,  # The speech path
}
"""vllm-omni's words for a talker that ran and failed. A server that cannot speak at all is not among them."""
_NO_SUCH_MODEL_OR_ROUTE = re.compile(r"\bmodel\b|^(404\W*)?(page )?not found\W*$", re.IGNORECASE)
"""Matches a 404 that every request would get. Any other 404 may be about one case's voice or media."""
_OTHER_STAGES = re.compile(r"Expected \d+ sampling params")


def refusal(address: Address, path: str, status: int, error: ServerError, shown: str) -> Ending:
    """Decide whom a server's error blames. `shown` is its message, with the secrets blanked.

    Raises EndpointError if every other request would meet the same error.
    """
    if not isinstance(error, NotServedError):
        address.require_access(status, shown)
    if _is_not_served(status, error):
        answer = "an error" if status == HTTPStatus.SWITCHING_PROTOCOLS else f"HTTP {status}"
        raise EndpointError(
            f"{address.root} answered a request to {path} with {answer} ({shown}). Check the URL, ",
            Mention("protocol"),
            " and ",
            Mention("model"),
            ".",
        )
    if _OTHER_STAGES.search(error.message):
        raise EndpointError(
            f"{address.root} serves a model with other stages than were sent ({shown}). Pass the "
            "server's deploy file as ",
            Mention("deploy_config"),
            ", or ",
            Mention("as_deployed", True),
            " to send no stage settings and no seed.",
        )
    for words, fault in _TALKER_FAULTS.items():
        if words in error.message.lower():
            return Ending(talker_fault=fault)
    # An error event without a code is the engine's failure.
    code = error.code or HTTPStatus.INTERNAL_SERVER_ERROR
    source = "the stream ended with an error" if status < HTTPStatus.MULTIPLE_CHOICES else f"HTTP {status}"
    retry = code == HTTPStatus.TOO_MANY_REQUESTS or httpx.codes.is_server_error(code)
    return Ending(error=f"{source}: {shown}", retry=retry)


def _is_not_served(status: int, error: ServerError) -> bool:
    if status == HTTPStatus.NOT_FOUND and _NO_SUCH_MODEL_OR_ROUTE.search(error.message):
        return True
    is_other_route = status == HTTPStatus.METHOD_NOT_ALLOWED or httpx.codes.is_redirect(status)
    return is_other_route or isinstance(error, NotServedError)
