"""`evalkit judge`: verdicts for a run folder, a manifest or audio files."""

from pathlib import Path
from typing import Annotated, Any

import typer

from evalkit.cli import collecting, judging, output
from evalkit.cli.run import judge_collected


def _column(holding: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The manifest's column of {holding}, if its name is unusual.")


def judge(
    sources: Annotated[list[Path], typer.Argument(metavar="RUN | MANIFEST | AUDIO...", show_default=False)],
    text: Annotated[str | None, typer.Option(metavar="T", help="What the audio files should say.")] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Of the files, or of rows that name none. Default: en.")
    ] = None,
    out: collecting.Out = None,
    panel: judging.Panel = "full",
    forced_model: judging.ForcedModel = None,
    ci_model: judging.CiModel = None,
    phoneme_model: judging.PhonemeModel = None,
    engine: judging.Engine = "transformers",
    exact: judging.Exact = False,
    ci_english: judging.CiEnglish = False,
    no_cache: judging.NoCache = False,
    device: judging.Device = "auto",
    calibration: judging.CalibrationFile = None,
    max_wrong: output.MaxWrong = None,
    max_garbled: output.MaxGarbled = None,
    as_json: output.Json = False,
    audio_column: Annotated[str | None, _column("audio files")] = None,
    text_column: Annotated[str | None, _column("texts")] = None,
    id_column: Annotated[str | None, _column("ids")] = None,
    audio_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Where a manifest's audio paths start, or meta.lst's ID.wav lie."
        ),
    ] = None,
    threshold: judging.Threshold = None,
) -> None:
    """Judge a run folder, a manifest or a folder of clips, or audio files with --text.

    Manifests: CSV, TSV, Hugging Face audiofolder, NeMo, Kaldi, seed-tts-eval, or a .txt beside each clip.
    """
    from evalkit.workflows.judge.sources import open_source

    listeners = judging.make_judge(locals())
    columns = {"audio_column": audio_column, "text_column": text_column, "id_column": id_column}
    run = open_source(sources, text, out, language, audio_dir=audio_dir, **columns)
    judged = judge_collected(listeners, run)
    output.tell(judged, max_wrong=max_wrong, max_garbled=max_garbled, as_json=as_json)
