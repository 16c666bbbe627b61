"""`evalkit doctor`."""

from typing import Annotated

import typer

from evalkit.cli import flags
from evalkit.cli.result import CommandResult
from evalkit.errors import EvalkitError, InputError
from evalkit.options import COLLECTING, ENDPOINT, JUDGING

MODELS = ("forced_model", "ci_model", "phoneme_model", "voice_model", "quality_model")
Panel = Annotated[flags.Values, JUDGING.only("panel", *MODELS, "device")]
Endpoint = Annotated[str | None, ENDPOINT.but(help="Check this server too.")]
Server = Annotated[flags.Values, COLLECTING.only("model", "protocol")]
Speak = Annotated[bool, typer.Option("--speak", help="Send the server one request, and expect audio.")]
Calibrate = Annotated[
    bool, typer.Option("--calibrate", help="Check that the built-in calibration holds for the panel.")
]


def doctor(
    panel: Panel,
    endpoint: Endpoint,
    server: Server,
    speak: Speak = False,
    calibrate: Calibrate = False,
) -> CommandResult:
    """Check espeak-ng, the panel's models, the device and a server, and say how to fix each."""
    from evalkit.listeners.options import JudgeOptions
    from evalkit.reporting.results.doctor import count_failed, doctor_document
    from evalkit.workflows.collect import CollectOptions
    from evalkit.workflows.doctor.checks import examine

    if endpoint is None and (speak or server["model"]):
        raise InputError("--speak and --model are for a server. Name one with --endpoint.")
    options = JudgeOptions(**panel)
    talker = None if endpoint is None else CollectOptions(endpoint, **server)
    checks = examine(options, talker, speak=speak, calibrate=calibrate)
    is_ready = not count_failed(checks)

    def exit_unless_ready() -> None:
        if not is_ready:
            raise typer.Exit(EvalkitError.exit_status)

    data = {"ok": is_ready, "panel": options.name, "checks": checks}
    return CommandResult(doctor_document(checks), data, afterwards=exit_unless_ready)
