"""Read a file that a case sends, check that it is the right kind of media, and name it by its digest."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.inputs.common import require_at_most
from evalkit.read_log import log_read
from evalkit.records import Medium

MAX_FILE_BYTES = 25_000_000
"""vLLM's own limit for a clip is 25 MiB."""
MAX_CASE_BYTES = 50_000_000
MAX_PIXELS = 80_000_000
AUDIO_SUFFIXES = {
    **{"WAV": ".wav", "WAVEX": ".wav", "FLAC": ".flac", "MP3": ".mp3", "OGG": ".ogg"},
    **{"mov": ".m4a", "aac": ".aac", "matroska": ".weba"},
}
IMAGE_SUFFIXES = {"PNG": ".png", "JPEG": ".jpg", "WEBP": ".webp", "GIF": ".gif", "BMP": ".bmp"}
VIDEO_SUFFIXES = {"mov": ".mp4", "matroska": ".webm", "avi": ".avi"}
"""The suffix for each FFmpeg demuxer. `mov` also reads MP4, and `matroska` reads WebM."""
MEDIA_TYPES = {
    **{".wav": "audio/wav", ".flac": "audio/flac", ".mp3": "audio/mpeg", ".ogg": "audio/ogg"},
    **{".m4a": "audio/mp4", ".aac": "audio/aac", ".weba": "audio/webm"},
    **{suffix: f"image/{name.lower()}" for name, suffix in IMAGE_SUFFIXES.items()},
    **{".mp4": "video/mp4", ".webm": "video/webm", ".avi": "video/x-msvideo"},
}
"""The media type for the suffix of a stored file. That suffix comes from the file's content."""

_URL = re.compile(r"[a-z][a-z0-9+]+://|data:", re.IGNORECASE)


def read_medium(written: str, folder: Path, kind: str, roots: Sequence[Path] | None) -> Medium:
    """Check an audio, image or video file, which must lie under one of `roots` unless that is None."""
    if _URL.match(written):
        raise InputError(f"{written!r:.60} is a URL, which is not fetched. Save the file, and give its path.")
    try:
        path = folder / Path(written.replace("\\", "/")).expanduser()
        if roots is not None:
            _require_inside(path, roots, written)
        if not path.is_file():
            raise InputError(f"there is no file {path}. Give its path from the suite's folder.")
        require_at_most(path.stat().st_size, MAX_FILE_BYTES, path, "bytes", "Shorten or compress it.")
        data = path.read_bytes()
        log_read(path)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot read {written!r:.200}: {getattr(error, 'strerror', error)}.") from error
    suffix_of, formats = _KINDS[kind]
    try:
        suffix = suffix_of(data)
    except ValueError as error:
        cause = str(error).rstrip(".")
        raise InputError(f"cannot read {path} as {kind}: {cause}. Use {formats}.") from error
    return Medium(Medium.file_for(hashlib.sha256(data).hexdigest(), suffix), written, path.absolute())


def _require_inside(path: Path, roots: Sequence[Path], written: str) -> None:
    """Refuse a file outside `roots`, so that someone else's suite cannot send the user's private files."""
    real = Path(os.path.realpath(path))
    if not any(real.is_relative_to(os.path.realpath(root)) for root in roots):
        raise InputError(
            f"{written!r:.200} leads to {real}, which is outside the suite's folder. Copy the file "
            "there, or allow a folder that holds it with ",
            Mention("media_root"),
            ".",
        )


def _audio_suffix(data: bytes) -> str:
    import soundfile

    from evalkit.audio.riff import damage
    from evalkit.audio.wav import open_decoder

    try:
        with open_decoder(io.BytesIO(data)) as file:
            if file.format not in AUDIO_SUFFIXES:
                raise ValueError(f"it is {file.format}")
            frames = 0
            while block := len(file.read(2**20, dtype="float32")):
                frames += block
            suffix = AUDIO_SUFFIXES[file.format]
    except soundfile.SoundFileError as error:
        raise ValueError(getattr(error, "error_string", error)) from error
    if fault := damage([data]) or (None if frames else "it holds no sound"):
        raise ValueError(fault)
    return suffix


def _image_suffix(data: bytes) -> str:
    from PIL import Image, UnidentifiedImageError

    too_large = f"it has more than the limit of {MAX_PIXELS:,} pixels"
    try:
        with Image.open(io.BytesIO(data), formats=list(IMAGE_SUFFIXES)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(too_large)
            image.load()
            return IMAGE_SUFFIXES.get(image.format or "", ".jpg")  # A phone's JPEG may be called MPO.
    except UnidentifiedImageError as error:
        raise ValueError("its format is not recognised") from error
    except Image.DecompressionBombError as error:
        raise ValueError(too_large) from error
    except (OSError, SyntaxError) as error:
        raise ValueError(error) from error


def _video_suffix(data: bytes) -> str:
    """Check a video by its first frame. Other formats are not tried, since a playlist can name files."""
    import av

    options = {"format_whitelist": ",".join(VIDEO_SUFFIXES)}
    try:
        with av.open(io.BytesIO(data), "r", options=options, metadata_errors="ignore") as video:
            if not video.streams.video or next(video.decode(video=0), None) is None:
                raise ValueError("it holds no picture")
            return VIDEO_SUFFIXES[video.format.name.partition(",")[0]]
    except (av.FFmpegError, OSError) as error:
        raise ValueError("it is damaged, or its format is not recognised") from error


_KINDS: dict[str, tuple[Callable[[bytes], str], str]] = {
    "audio": (_audio_suffix, "WAV, FLAC, MP3, Ogg, M4A, AAC or WebM"),
    "image": (_image_suffix, "PNG, JPEG, WebP, GIF or BMP"),
    "video": (_video_suffix, "MP4, MOV, WebM, MKV or AVI"),
}
