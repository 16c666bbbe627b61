"""A connection to a talker, which sends single requests and stores the replies."""

import threading
from contextlib import closing
from functools import partial
from typing import Any, Self

from evalkit.endpoints.attachments import attached
from evalkit.endpoints.protocols import endpoint_name
from evalkit.endpoints.server import with_secrets
from evalkit.endpoints.stages import Stages, Staging
from evalkit.endpoints.talker import TalkerSettings
from evalkit.errors import EndpointError
from evalkit.records import Case, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.upgrade.staging import staging_to_resume
from evalkit.workflows.collect.collect_options import CollectOptions
from evalkit.workflows.collect.refusal_watch import RefusalWatch
from evalkit.workflows.collect.request import Request
from evalkit.workflows.collect.sendable import require_sendable


class Sender:
    """Sends the sampler's requests, from any number of threads, and adds the replies to a run folder.

    Making one checks the talker's health, the key and the model, and raises EndpointError if one fails.
    `recorded_stages` are the stage settings of a run that is being resumed. With `replays`, the sender will
    be given only recorded requests, so it chooses no stage settings.
    """

    def __init__(
        self, options: CollectOptions, recorded_stages: Stages | None = None, *, replays: bool = False
    ) -> None:
        self.options, self._abilities = options, options.abilities
        self.endpoint = endpoint_name(options.endpoint)
        self._storing, self._is_closed = threading.Lock(), False
        self._watch = RefusalWatch(self.endpoint)
        options.staging()  # A bad deploy file is refused before any wait.
        self._talker = options.open_talker()
        try:
            self._talker.wait_until_healthy(options.wait)
            self.identity = identity = self._talker.identify(options.model)
            staging = Staging() if replays else options.staging(identity.model, identity.checkpoint)
            self.staging = staging_to_resume(staging, recorded_stages or {})
            self.staging.require_stop_token(identity.version)
        except BaseException:
            self._talker.close()
            raise
        self.sends_seed = options.sends_seed and options.takes_seed(self.staging)
        voice = options.voice or self._abilities.default_voice
        self._settings = TalkerSettings(
            identity, voice, options.system_prompt, options.stream, self.staging.stages
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the talker. Requests that are still under way are neither retried nor stored."""
        with self._storing:
            self._is_closed = True
        self._talker.close()

    def body(self, case: Case, seed: int | None) -> dict[str, Any]:
        """Build a case's request. Raises InputError if the talker cannot be sent all that the case gives."""
        require_sendable([case], self._abilities, self.options.extra_body)
        return self._talker.request(self._settings, case, seed)

    def send(self, run: RunFolder, request: Request) -> None:
        """Send a request and store the reply. A failed request is stored as an error sample.

        Raises EndpointError when a server has failed the first few requests, and answered none.
        """
        case, replaced = request.case, request.replaces
        if request.body is None:
            seed = request.seed if self.sends_seed else None
            body = self.body(case, seed)
        else:
            seed, body = request.seed, with_secrets(request.body, self.options.extra_body)
        with self._talker.conversation() as send:
            ask = partial(send, attached(body, run.media))
            reply = self._watch.send(run, case.id, ask) if self._abilities.is_server else ask()
        has_own_text = self._abilities.has_thinker or reply.text is not None
        sample = Sample(
            id=request.id,
            text=reply.text if has_own_text else case.text_to_speak,
            audio=None,
            case=case.id,
            repeat=request.repeat,
            order=request.order,
            burst=request.burst,
            seed=seed,
            language=case.language,
            language_tag=case.language_tag,
            pronunciations=case.pronunciations,
            error=reply.error,
            talker_fault=reply.talker_fault,
            request=body,
            attempts=(*(replaced.attempts if replaced else ()), *reply.attempts),
            chunk_samples=reply.chunk_samples,
            chunk_arrivals_s=reply.chunk_arrivals_s,
            first_audio_s=reply.first_audio_s,
            total_s=reply.total_s,
            extra=request.extra,
            ref_audio=case.ref_audio.file if case.ref_audio else None,
        )
        with self._storing:
            if self._is_closed:
                raise EndpointError(f"Collecting from {self.endpoint} was stopped.")
            run.add_sample(sample, reply.wav, replaces_error=replaced is not None)


def is_up(options: CollectOptions) -> bool:
    """Tell whether the talker is healthy now, without waiting for it."""
    with closing(options.open_talker()) as talker:
        try:
            talker.wait_until_healthy(0)
        except EndpointError:
            return False
    return True
