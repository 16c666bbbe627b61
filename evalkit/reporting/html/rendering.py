"""Templates in, markup out. Every value is escaped, so text from a prompt, a model or a file stays text."""

import base64
import hashlib
import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalkit import wording
from evalkit.errors import InputError
from evalkit.listeners.roles import ROLES
from evalkit.store.files import write_atomically

PACKAGE = "evalkit.reporting.html"
REPORT_FILE = "report.html"


def render(template: str, **values: Any) -> Markup:
    """`template` is a shared one, such as `report`, or a feature's own, such as `waveforms/diff/page`.

    A lone surrogate, which no file can hold, is written as its escape.
    """
    text = _environment().get_template(f"{template}.html").render(values)
    return Markup(text.encode("utf-8", "backslashreplace").decode())


def require_writable(out: Path) -> None:
    """For a command to ask before long work, too."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / REPORT_FILE}.")
    nearest = next(parent for parent in out.absolute().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write {out}: {nearest} is not a writable folder. Choose another place.")


def save_page(page: str, out: Path) -> Path:
    require_writable(out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, page.encode())
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another place.") from error
    return out


def link_to(file: Path, folder: Path) -> str:
    """From a page in `folder`. It is relative, so that the two can be moved together."""
    return quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix()))


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@cache
def _static(*names: str) -> Markup:
    folder = files(PACKAGE) / "static"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


def _script_hash(script: str) -> str:
    """How a content security policy names the one script that may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(PACKAGE), PackageLoader("evalkit", "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(static=_static, span=wording.span, NOTHING=wording.NOTHING)
    environment.filters.update(
        percent=wording.percent,
        count_of=wording.count_of,
        calibration_phrase=wording.calibration_phrase,
        commonest=wording.commonest,
        script_hash=_script_hash,
        listener=lambda name: ROLES[name].title if name in ROLES else name,
        thousands="{:,}".format,
        place=lambda share: f"{100 * share:.2f}%",
    )
    return environment
