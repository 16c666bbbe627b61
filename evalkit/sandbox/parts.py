"""The parts of a message, and reference clips. Media must come in the request: nothing is fetched."""

import base64
import hashlib
import re

from pydantic import BaseModel

_DATA_URL = re.compile(r"data:[^,]*;base64,")


class _Url(BaseModel):
    url: str


class _InputAudio(BaseModel):
    data: str


class Part(BaseModel):
    text: str = ""
    audio_url: _Url | None = None
    image_url: _Url | None = None
    video_url: _Url | None = None
    input_audio: _InputAudio | None = None

    def digest(self) -> str | None:
        """Return the digest of its medium, if it has one. Raise ValueError for a bad data URL."""
        if self.input_audio:
            data = self.input_audio.data
            return url_digest(data if data.startswith("data:") else f"data:;base64,{data}")
        given = self.audio_url or self.image_url or self.video_url
        return url_digest(given.url) if given else None


def url_digest(url: str) -> str:
    if not (head := _DATA_URL.match(url)):
        raise ValueError("the sandbox takes only base64 data URLs")
    if not (data := base64.b64decode(url[head.end() :], validate=True)):
        raise ValueError("a file is empty")
    return hashlib.sha256(data).hexdigest()
