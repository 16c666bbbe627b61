"""Templates in, markup out. Every value is escaped, so text from a prompt, a model or a file stays text."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalkit import wording

PACKAGE = "evalkit.reporting.html"
LISTENER_NAMES = {"ci": "CI judge", "forced": "Forced Whisper", "phonemes": "Phoneme model"}


def render(template: str, **values: Any) -> Markup:
    """A lone surrogate, which no file can hold, is written as its escape."""
    text = _environment().get_template(f"{template}.html").render(values)
    return Markup(text.encode("utf-8", "backslashreplace").decode())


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
        loader=PackageLoader(PACKAGE),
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
        commonest=wording.commonest,
        script_hash=_script_hash,
        listener=lambda name: LISTENER_NAMES.get(name, name),
        thousands="{:,}".format,
        place=lambda share: f"{100 * share:.2f}%",
    )
    return environment
