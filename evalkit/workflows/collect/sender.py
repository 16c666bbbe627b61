"""A talker that is ready for requests, and stores what comes back."""

import threading
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Self

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.attachments import attached
from evalkit.endpoints.function import FunctionTalker, Speak
from evalkit.endpoints.loading import names_function
from evalkit.endpoints.protocols import PROTOCOLS
from evalkit.endpoints.server import ServerTalker
from evalkit.endpoints.settings import TalkerSettings
from evalkit.endpoints.stages import Staging
from evalkit.endpoints.transport import PROBE_TIMEOUT_S, Transport
from evalkit.errors import EndpointError
from evalkit.records import Case, Sample
from evalkit.store.run_folder import NEXT_ORDER, RunFolder
from evalkit.workflows.collect.plan import CollectOptions, endpoint_name
from evalkit.workflows.collect.refusal_watch import RefusalWatch
from evalkit.workflows.collect.sendable import require_sendable


class Sender:
    """Sends single requests, from any number of threads, and adds what comes back to a run folder.

    Making one checks the server's health, the key and the model, and raises EndpointError if one fails.
    """

    def __init__(self, options: CollectOptions) -> None:
        self._abilities, self._extra_body = options.abilities, options.extra_body
        self._storing, self._is_closed = threading.Lock(), False
        self.endpoint = endpoint_name(options.endpoint)
        self.server_version: str | None = None
        self.model_root: str | None = None
        self.staging = Staging()
        self._watch = RefusalWatch(self.endpoint)
        self._talker: FunctionTalker | ServerTalker
        if (function := options.function) is not None:
            self._talker = FunctionTalker(function, options.timeout_s)
            self.model = options.model or self.endpoint.rpartition(":")[2]
        else:
            self._talker = self._connect(options)
        self.sends_seed = options.sends_seed and options.takes_seed(self.staging)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Requests that are still under way are dropped: they are neither retried nor stored."""
        with self._storing:
            self._is_closed = True
        self._talker.close()

    def send(
        self,
        run: RunFolder,
        case: Case,
        *,
        sample_id: str,
        seed: int,
        repeat: int = 0,
        order: int = NEXT_ORDER,
        burst: int | None = None,
        extra: Mapping[str, str] | None = None,
        replacing: Sample | None = None,
    ) -> Sample:
        """A failed request becomes an error sample. The case must be in the run: see `RunFolder.add_case`.

        `replacing` is a stored error of the same id. Its attempts are kept before the new ones.
        Raises EndpointError when a server has failed the first few requests, and answered none.
        """
        require_sendable([case], self._abilities, self._extra_body)
        sent_seed = seed if self.sends_seed else None
        body = self._talker.request(case, sent_seed)
        request = partial(self._talker.send, attached(body, run.media))
        is_server = isinstance(self._talker, ServerTalker)
        reply = self._watch.send(run, case.id, request) if is_server else request()
        sample = Sample(
            id=sample_id,
            text=reply.text if self._abilities.has_thinker else case.text_to_speak,
            audio=None,
            case=case.id,
            repeat=repeat,
            order=order,
            burst=burst,
            seed=sent_seed,
            language=case.language,
            pronunciations=case.pronunciations,
            error=reply.error,
            talker_fault=reply.talker_fault,
            request=body,
            attempts=(*(replacing.attempts if replacing else ()), *reply.attempts),
            chunk_samples=reply.chunk_samples,
            chunk_arrivals_s=reply.chunk_arrivals_s,
            first_audio_s=reply.first_audio_s,
            total_s=reply.total_s,
            extra=extra or {},
            ref_audio=case.ref_audio.file if case.ref_audio else None,
        )
        with self._storing:
            if self._is_closed:
                raise EndpointError(f"Collecting from {self.endpoint} was stopped.")
            return run.add_sample(sample, reply.wav, replaces_error=replacing is not None)

    def _connect(self, options: CollectOptions) -> ServerTalker:
        """The server, once it is healthy and has named its model."""
        protocol = PROTOCOLS[options.protocol]
        options.stages()  # A bad deploy file is refused before any wait.
        address = parse_address(str(options.endpoint))
        transport = Transport(address, timeout_s=options.timeout_s, retries=options.retries)
        try:
            transport.wait_until_healthy(options.wait_s)
            self.model, self.model_root = transport.choose_model(protocol, options.model)
            self.staging = options.staging(self.model, self.model_root)
            self.server_version = None if protocol.is_hosted else transport.version()
            self.staging.require_stop_token(self.server_version)
        except BaseException:
            transport.close()
            raise
        voice = options.voice or protocol.abilities.default_voice
        settings = TalkerSettings(
            self.model, voice, options.system_prompt, options.stream, self.staging.stages, self.model_root
        )
        return ServerTalker(transport, protocol, settings, options.extra_body, options.wait_s)


def wait_for_health(endpoint: str | Speak, wait_s: float) -> None:
    """Return once the server is up, and at once for a function. Raises EndpointError after `wait_s`."""
    if isinstance(endpoint, str) and not names_function(endpoint):
        with closing(Transport(parse_address(endpoint), timeout_s=PROBE_TIMEOUT_S, retries=0)) as transport:
            transport.wait_until_healthy(wait_s)
