"""`evalkit doctor`."""

from typing import Annotated

import typer

from evalkit.cli import collecting, judging, output
from evalkit.errors import EvalkitError, InputError

Endpoint = Annotated[str | None, typer.Option(metavar="URL", help="Check this server too. By default, none.")]
Speak = Annotated[bool, typer.Option("--speak", help="Send the server one request, and expect audio.")]


def doctor(
    panel: judging.Panel = "full",
    forced_model: judging.ForcedModel = None,
    ci_model: judging.CiModel = None,
    phoneme_model: judging.PhonemeModel = None,
    device: judging.Device = "auto",
    endpoint: Endpoint = None,
    model: collecting.Model = None,
    protocol: collecting.Protocol = "vllm-omni",
    speak: Speak = False,
    as_json: output.Json = False,
) -> None:
    """Check espeak-ng, the panel's models, the device and a server, and say how to fix each."""
    from evalkit.listeners.options import JudgeOptions
    from evalkit.reporting.json_text import to_json
    from evalkit.reporting.terminal.doctor import check_lines, failures
    from evalkit.workflows.collect.job import CollectOptions
    from evalkit.workflows.doctor.checks import examine

    if endpoint is None and (speak or model):
        raise InputError("--speak and --model are for a server. Name one with --endpoint.")
    options = JudgeOptions(
        panel=panel, forced_model=forced_model, ci_model=ci_model, phoneme_model=phoneme_model, device=device
    )
    talker = None if endpoint is None else CollectOptions(endpoint, model=model, protocol=protocol)
    checks = examine(options, talker, speak=speak)
    if as_json:
        output.emit(to_json({"ok": not failures(checks), "panel": options.name, "checks": checks}) + "\n")
    else:
        output.show(lambda width: check_lines(checks, width))
    if failures(checks):
        raise typer.Exit(EvalkitError.exit_status)
