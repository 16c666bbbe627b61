"""Options shared by the commands that listen."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from evalkit.workflows.judge.job import Judge

SAME_NAMES = (
    "panel",
    "forced_model",
    "ci_model",
    "phoneme_model",
    "engine",
    "exact",
    "ci_english",
    "device",
    "calibration",
)


def _option(flag: str, metavar: str | None, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel="Judging")


Panel = Annotated[str, _option("--panel", "P", "Who listens: full, turbo or small.")]
ForcedModel = Annotated[
    str | None,
    _option("--forced-model", "MODEL", "The Whisper whose language is forced: a hub name, folder or .pt."),
]
CiModel = Annotated[str | None, _option("--ci-model", "MODEL", "The CI judge's Whisper.")]
PhonemeModel = Annotated[str | None, _option("--phoneme-model", "MODEL", "A CTC phoneme model.")]
Engine = Annotated[
    str,
    _option(
        "--engine", "NAME", "transformers, or openai-whisper to run the CI judge exactly as upstream does."
    ),
]
Exact = Annotated[bool, _option("--exact", None, "Use Whisper's full 30 s window. Several times slower.")]
CiEnglish = Annotated[
    bool, _option("--ci-english", None, "Force the CI judge's language, as upstream's newer test does.")
]
NoCache = Annotated[bool, _option("--no-cache", None, "Listen afresh, and leave the cache alone.")]
Device = Annotated[str, _option("--device", "D", "auto, cpu, cuda or cuda:N.")]
CalibrationFile = Annotated[str | None, _option("--calibration", "FILE", "A file from `evalkit calibrate`.")]
Threshold = Annotated[
    float | None, _option("--threshold", "P", "Fail a clip whose p_garbled is above P. Default: 0.5.")
]


def make_judge(arguments: Mapping[str, Any]) -> "Judge":
    """A judge from the arguments of a command that takes these options. Its models load later."""
    from evalkit.workflows.judge.job import Judge, JudgeOptions

    named = {name: arguments[name] for name in SAME_NAMES}
    return Judge(JudgeOptions(cache=not arguments["no_cache"], threshold=arguments.get("threshold"), **named))
