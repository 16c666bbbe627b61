"""One HTTP request and its response, held to a time and a size."""

import io
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx

CONNECT_TIMEOUT_S = 5.0
MAX_REPLY_BYTES = 256 * 2**20
"""The largest reply that is read. Ten minutes of 48 kHz stereo take 154 MB in base64."""
MAX_ERROR_BYTES = 2**16
_CONNECTED = (".connect_tcp.complete", ".start_tls.complete")


class TooLargeError(Exception):
    """A body that is, or says it will be, over its limit."""

    def __init__(self, limit_bytes: int) -> None:
        super().__init__(f"the reply is over the limit of {limit_bytes / 2**20:g} MiB")


class Exchange:
    """One request. A response that is still open after `timeout_s` raises httpx.ReadTimeout."""

    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self.started_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.status: int | None = None
        self.retry_after_s = 0.0
        self.asked_at = time.monotonic()
        """When the reply was asked for, on the monotonic clock. Its times are counted from here."""
        self._deadline = self.asked_at + timeout_s

    def time_left_s(self) -> float:
        """Return the time that is left, or raise httpx.ReadTimeout if there is none."""
        if (left_s := self._deadline - time.monotonic()) <= 0:
            raise httpx.ReadTimeout("timed out")
        return left_s

    @contextmanager
    def open(
        self,
        http: httpx.Client,
        url: str,
        body: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Iterator[httpx.Response]:
        """POST `body`, or GET without one."""
        # A response and its request outlive this call in a reference cycle. Closing this file frees the body.
        with (
            io.BytesIO(_json_bytes(body)) as content,
            http.stream(
                "GET" if body is None else "POST",
                url,
                content=None if body is None else content,
                headers=headers if body is None else {"Content-Type": "application/json", **(headers or {})},
                timeout=httpx.Timeout(self.timeout_s, connect=CONNECT_TIMEOUT_S),
                extensions={"trace": self._limit_reads},
            ) as response,
        ):
            self.status = response.status_code
            self.retry_after_s = _seconds(response.headers.get("Retry-After", ""))
            yield response

    def blocks(self, response: httpx.Response, limit: int) -> Iterator[bytes]:
        claimed = response.headers.get("Content-Length", "")
        if claimed.isdecimal() and int(claimed) > limit:
            raise TooLargeError(limit)
        size = 0
        for block in response.iter_bytes():
            if (size := size + len(block)) > limit:
                raise TooLargeError(limit)
            yield block

    def error_body(self, response: httpx.Response) -> bytes:
        """Read an error's body, or return its reason phrase if that is too long, too slow or cut off."""
        with suppress(TooLargeError, httpx.RequestError):
            return b"".join(self.blocks(response, MAX_ERROR_BYTES))
        return response.reason_phrase.encode()

    def _limit_reads(self, event: str, details: Mapping[str, Any]) -> None:
        """Give each read only the time that is left, where httpx would give each the whole limit.

        Patching the connection is safe, since none is reused.
        """
        if not event.endswith(_CONNECTED):
            return
        stream = details["return_value"]
        read = stream.read

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            is_socket = self.status == HTTPStatus.SWITCHING_PROTOCOLS  # Each of its turns has its own limit.
            return read(max_bytes, timeout if is_socket else self.time_left_s())

        stream.read = read_in_time


def _json_bytes(body: Mapping[str, Any] | None) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()


def _seconds(retry_after: str) -> float:
    """Parse a Retry-After header, which holds seconds or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
