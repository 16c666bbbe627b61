"""A connection to a talker, which sends requests and stores the replies."""

import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial
from typing import Any, Self

from evalkit.endpoints.attachments import attached
from evalkit.endpoints.protocols import endpoint_name
from evalkit.endpoints.replies import Reply
from evalkit.endpoints.server import with_secrets
from evalkit.endpoints.stages import Stages, Staging
from evalkit.endpoints.talker import Send, TalkerSettings
from evalkit.errors import EndpointError, InputError
from evalkit.records import Case, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.upgrade.staging import staging_to_resume
from evalkit.workflows.collect.collect_options import CollectOptions
from evalkit.workflows.collect.refusal_watch import RefusalWatch
from evalkit.workflows.collect.request import Request
from evalkit.workflows.collect.sendable import require_sendable

NOT_ASKED = "this turn was not asked, since an earlier one of its conversation is an error"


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

    def send(self, run: RunFolder, turns: Sequence[Request], due: Collection[str]) -> None:
        """Send one request, or the turns of a conversation in order. A failed one is an error sample.

        Only the turns whose ids are `due` are sent, and the run's own samples stand for the others. The
        replies are stored together at the end, so a conversation that is cut short leaves none.
        Raises EndpointError when a server has failed the first few requests, and answered none.
        """
        held = {one.id: run.samples([one.id])[0] for one in turns if one.id not in due}
        earlier: list[Sample] = []
        collected: list[tuple[Sample, bytes | None]] = []
        with self._talker.conversation() as send:
            for request in turns:
                if request.id not in held:
                    collected.append(self._collect(run, request, earlier, send))
                earlier.append(held.get(request.id) or collected[-1][0])
        with self._storing:
            if self._is_closed:
                raise EndpointError(f"Collecting from {self.endpoint} was stopped.")
            run.add_samples(collected, replaces_error=any(request.replaces for request in turns))

    def _collect(
        self, run: RunFolder, request: Request, earlier: Sequence[Sample], send: Send
    ) -> tuple[Sample, bytes | None]:
        seed = request.seed if self.sends_seed or request.body is not None else None
        if body := self._body_after(earlier, request, seed):
            ask = partial(send, attached(body, run.media))
            reply = self._watch.send(run, request.case.id, ask) if self._abilities.is_server else ask()
        else:
            reply = Reply(error=NOT_ASKED)
        return self._sample(request, seed, body, reply), reply.wav

    def _body_after(self, earlier: Sequence[Sample], request: Request, seed: int | None) -> dict[str, Any]:
        """Build a request after the replies to the earlier turns. It is empty if one of those is an error."""
        case = request.case
        if request.body is not None:
            return with_secrets(request.body, self.options.extra_body) if request.body else {}
        if len(earlier) != (case.turn or 1) - 1:
            raise InputError(f"Case {case.id!r} is a turn of a conversation, and cannot be asked alone.")
        if any(sample.error for sample in earlier):
            return {}
        return self.body(case.after([sample.text or "" for sample in earlier]), seed)

    def _sample(self, request: Request, seed: int | None, body: dict[str, Any], reply: Reply) -> Sample:
        case, replaced = request.case, request.replaces
        has_own_text = self._abilities.has_thinker or reply.text is not None
        return Sample(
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
            conversation=case.conversation,
            turn=case.turn,
        )


def is_up(options: CollectOptions) -> bool:
    """Tell whether the talker is healthy now, without waiting for it."""
    with closing(options.open_talker()) as talker:
        try:
            talker.wait_until_healthy(0)
        except EndpointError:
            return False
    return True
