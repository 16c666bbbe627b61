"""The failures evalkit explains to its user. Each message names the cause and the fix."""

from evalkit.secrets import blank_message


class EvalkitError(Exception):
    """Base class. The command line prints the message alone and exits with `exit_status`."""

    exit_status = 3

    def __init__(self, message: object = "") -> None:
        super().__init__(blank_message(str(message)))


class InputError(EvalkitError):
    """Bad usage, or a suite, manifest, run folder or setting that cannot be used."""

    exit_status = 2


class EndpointError(EvalkitError):
    """The server cannot be reached, or refuses every request."""


class ModelError(EvalkitError):
    """A model, a voice or espeak-ng cannot be had."""


class UndecidedError(EvalkitError):
    """A gate has too little evidence either to pass or to fail."""
