"""`evalkit doctor`."""

from typing import Annotated

import typer

from evalkit.cli import flags, output
from evalkit.errors import EvalkitError, InputError
from evalkit.options import COLLECTING, ENDPOINT, JUDGING

MODELS = ("forced_model", "ci_model", "phoneme_model", "voice_model", "quality_model")
Panel = Annotated[flags.Values, JUDGING.only("panel", *MODELS, "device")]
Endpoint = Annotated[str | None, ENDPOINT.but(help="Check this server too. By default, none.")]
Server = Annotated[flags.Values, COLLECTING.only("model", "protocol")]
Speak = Annotated[bool, typer.Option("--speak", help="Send the server one request, and expect audio.")]
Calibrate = Annotated[
    bool, typer.Option("--calibrate", help="Have a panel with no built-in fit calibrate itself now.")
]


def doctor(
    panel: Panel,
    endpoint: Endpoint,
    server: Server,
    speak: Speak = False,
    calibrate: Calibrate = False,
    as_json: flags.Json = False,
) -> None:
    """Check espeak-ng, the panel's models, the device and a server, and say how to fix each."""
    from evalkit.listeners.options import JudgeOptions
    from evalkit.reporting.json_text import to_json
    from evalkit.reporting.terminal.doctor import check_lines, failures
    from evalkit.workflows.collect.job import CollectOptions
    from evalkit.workflows.doctor.checks import examine

    if endpoint is None and (speak or server["model"]):
        raise InputError("--speak and --model are for a server. Name one with --endpoint.")
    options = JudgeOptions(**panel)
    talker = None if endpoint is None else CollectOptions(endpoint, **server)
    checks = examine(options, talker, speak=speak, calibrate=calibrate)
    if as_json:
        output.emit(to_json({"ok": not failures(checks), "panel": options.name, "checks": checks}) + "\n")
    else:
        output.show(lambda width: check_lines(checks, width))
    if failures(checks):
        raise typer.Exit(EvalkitError.exit_status)
