"""Check whether this machine can collect and judge, and say what to do where it cannot."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.filesize import decimal

from evalkit.errors import EndpointError, EvalkitError, ModelError
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.packaged import PACKAGED
from evalkit.listeners.panels import PANELS
from evalkit.listeners.roles import ROLES
from evalkit.reporting.results.doctor import Check
from evalkit.text.espeak import espeak_phones, espeak_version
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.doctor.models import ModelLocation, download_room, locate
from evalkit.workflows.judge.calibrations import calibration_for

PROBE_WORD = "London"
PROBE_SUITE = "london"


def examine(
    options: JudgeOptions,
    talker: CollectOptions | None = None,
    *,
    speak: bool = False,
    calibrate: bool = False,
) -> list[Check]:
    """Make every check. One that fails never stops the others."""
    endpoint = check_endpoint(talker, speak=speak)  # First, so that a malformed URL is refused at once.
    models, weight_bytes = check_models(options)
    calibration = [check_calibration(options)] if calibrate else []
    return [check_espeak(), *models, *check_device(options.device, weight_bytes), *calibration, endpoint]


def check_espeak() -> Check:
    try:
        version, phones = espeak_version(), espeak_phones(PROBE_WORD)
    except ModelError as error:
        return _failed("espeak-ng", error)
    return Check("espeak-ng", "ok", f"version {version}, which says {PROBE_WORD} as {' '.join(phones)}")


def check_models(options: JudgeOptions) -> tuple[list[Check], int]:
    """Check each model and the room to download it. Also returns the size of the weights in bytes."""
    checks, located = [], []
    others = " or ".join(f"--panel {name}" for name in PANELS if name != options.name)
    needed = {name: ROLES[role] for role, name in (options.optional_models | options.models).items()}
    for name, role in sorted(needed.items(), key=lambda pair: pair[1].optional):
        try:
            place = locate(name, role.files)
        except ModelError as error:
            if role.optional:
                check = _failed(f"model {name}", error, f"Judging goes on without {role.subject.lower()}.")
                checks.append(replace(check, status="warning"))
            else:
                otherwise = f"Or give a folder that holds the model, or try {others}."
                checks.append(_failed(f"model {name}", error, otherwise))
            continue
        located.append(place)
        coming = "to be fetched by pip" if name in PACKAGED else "on the hub, to be downloaded"
        where = "on disk" if place.on_disk else f"{coming} on first use"
        size = f" ({decimal(place.weight_bytes)})" if place.weight_bytes else ""
        checks.append(Check(f"model {name}", "ok", where + size))
    if absent := [place for place in located if not place.on_disk]:
        checks.append(_check_room(absent))
    return checks, sum(place.weight_bytes for place in located)


def check_device(wanted: str, weight_bytes: int) -> list[Check]:
    """Check the listeners' libraries, and then the device."""
    try:
        from evalkit.listeners import diagnosis
    except (ImportError, OSError, RuntimeError) as error:
        fix = "Install builds that match: pip install --force-reinstall torch torchaudio transformers"
        return [Check("libraries", "failed", str(error), fix), Check("device", "skipped", "it needs torch")]
    versions = ", ".join(f"{name} {version}" for name, version in diagnosis.library_versions().items())
    try:
        phrase, advice = diagnosis.device_report(wanted, weight_bytes)
        device = Check("device", "warning" if advice else "ok", phrase, advice)
    except ModelError as error:
        device = _failed("device", error)
    return [Check("libraries", "ok", versions), device]


def check_calibration(options: JudgeOptions) -> Check:
    """Check whether the built-in calibration holds for the panel's forced Whisper."""
    if calibration_for(options.models).calibrated:
        return Check("calibration", "ok", "built in")
    detail = f"the verdict model was not fitted with a Whisper like {options.models['forced']}"
    return Check("calibration", "warning", detail, "Label some clips, and run `evalkit calibrate`.")


def check_endpoint(talker: CollectOptions | None, *, speak: bool = False) -> Check:
    """Check the server. Speech needs `speak`, since a request can change the audio of later ones."""
    if talker is None:
        return Check("endpoint", "skipped", "none was named with --endpoint")
    try:
        with Sender(talker) as sender:
            version = f", version {sender.identity.version}" if sender.identity.version else ""
            found = f"{sender.endpoint} answers{version}; requests will ask for {sender.identity.model}"
        spoken = _try_speaking(talker) if speak else "Add --speak to send it one request"
    except EndpointError as error:
        return _failed("endpoint", error)
    advice = " ".join(sender.staging.notes) if talker.deploy_config is None else ""
    return Check("endpoint", "warning" if advice else "ok", f"{found}. {spoken}.", advice or None)


def _try_speaking(talker: CollectOptions) -> str:
    with TemporaryDirectory() as folder:
        once = replace(talker, repeats=1, retries=0, progress=False)
        (sample,) = collect(PROBE_SUITE, once, Path(folder)).samples()
    if fault := sample.error or sample.talker_fault:
        raise EndpointError(
            f"A request failed: {fault.rstrip('.')}. Check --protocol, that the model has a talker, "
            "and the server's log."
        )
    return f"It spoke {sample.text!r} in {sample.total_s or 0:.1f} s"


def _check_room(absent: list[ModelLocation]) -> Check:
    needed, (cache, free) = sum(place.weight_bytes for place in absent), download_room()
    detail = f"{decimal(needed)} to download into {cache}, which has {decimal(free)} free"
    if needed > free:
        return Check("disk", "failed", detail, "Free some space, or point HF_HUB_CACHE at a larger disk.")
    return Check("disk", "ok", detail)


def _failed(name: str, error: EvalkitError, otherwise: str = "") -> Check:
    """Make a failed check from an error, whose first sentence is the cause and the rest the fix."""
    cause, _, fix = str(error).partition(". ")
    return Check(name, "failed", f"{cause.rstrip('.')}.", f"{fix} {otherwise}".strip() or None)
