"""The options of a collection, checked against what the talker accepts. Nothing is sent here."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit.endpoints.protocols import PROTOCOLS, protocol_of
from evalkit.endpoints.replies import sample_rate
from evalkit.endpoints.server import ServerProtocol
from evalkit.endpoints.socket_talker import SocketProtocol
from evalkit.endpoints.speech import VLLM_OMNI_SPEECH
from evalkit.endpoints.stages import Staging, choose_stages
from evalkit.endpoints.talker import Abilities, Talker
from evalkit.errors import InputError, Mention, listed
from evalkit.inputs.deploy import read_deploy_config
from evalkit.inputs.suites.suite import Suite
from evalkit.options import Collecting
from evalkit.secrets import field_secrets, remember
from evalkit.workflows.collect.sendable import require_sendable
from evalkit.workflows.planned import parse_shard

QWEN_VOICE = "chelsie"
"""The built-in suites' voice. It is Qwen3-Omni's own, and other talkers refuse it."""
RESERVED_FIELDS = ("model", "messages", "input", "seed", "sampling_params_list", "stream", "stream_audio")
"""Fields of a request that the run's record describes, and `extra_body` may not change."""


@dataclass(frozen=True)
class CollectOptions(Collecting):
    """The collecting options, checked against each other and against the talker."""

    def __post_init__(self) -> None:
        remember(field_secrets([self.extra_body, self.tags]))
        super().__post_init__()
        for name in ("fixed_seed", "talker_temperature", "deploy_config", "stage_settings"):
            if self.as_deployed and getattr(self, name) not in (None, {}):
                raise InputError(
                    Mention("as_deployed", True),
                    " sends no stage settings, so ",
                    self.options()[name].mention,
                    " would do nothing. Drop one.",
                )
        if self.shard is not None:
            parse_shard(self.shard)
        self._require_valid_request()
        self._require_abilities()

    def open_talker(self) -> Talker:
        return protocol_of(self.endpoint, self.protocol).open(self)

    @property
    def abilities(self) -> Abilities:
        return protocol_of(self.endpoint, self.protocol).abilities

    @property
    def sends_seed(self) -> bool:
        return not self.as_deployed and self.abilities.seed != "none"

    def with_suite(self, suite: Suite) -> "CollectOptions":
        """Fill in the suite's settings, wherever these options leave one open and the talker takes it.

        Raises InputError for a case that the talker cannot be sent.
        """
        abilities = self.abilities
        has_default_protocol = abilities.name == Collecting.protocol
        if has_default_protocol and suite.benchmark and any(case.ref_audio for case in suite.cases):
            return replace(self, protocol=VLLM_OMNI_SPEECH.abilities.name).with_suite(suite)
        require_sendable(suite.cases, abilities, self.extra_body)
        knows_voice = abilities.has_stages or (suite.voice or "").lower() != QWEN_VOICE
        voice = (
            suite.voice if knows_voice and abilities.takes_run_voice else None
        ) or abilities.default_voice
        offered: dict[str, Any] = {
            "repeats": suite.repeats,
            "voice": voice,
            "system_prompt": suite.system_prompt if abilities.has_thinker else None,
            "talker_temperature": suite.talker_temperature
            if abilities.has_stages
            and not self.as_deployed
            and "talker.temperature" not in self.stage_settings
            else None,
        }
        return replace(
            self, **{name: value for name, value in offered.items() if getattr(self, name) is None}
        )

    def staging(self, *served: str | None) -> Staging:
        """Choose the stage settings for a model, given its name and its checkpoint if they are known."""
        if self.as_deployed or not self.abilities.has_stages:
            return Staging()
        deploy = read_deploy_config(Path(self.deploy_config)) if self.deploy_config else None
        staging = choose_stages(served, deploy, self.talker_temperature)
        for name, setting in (
            ("A fixed seed", self.fixed_seed),
            ("A talker temperature", self.talker_temperature),
            ("A stage setting", self.stage_settings or None),
        ):
            if staging.stages is None and setting is not None:
                raise InputError(f"{name} would do nothing. {' '.join(staging.notes)}")
        return staging.changed(self.stage_settings)

    def takes_seed(self, staging: Staging) -> bool:
        """Tell whether the talker can be given a seed, once its stages are known."""
        is_withheld = self.abilities.has_stages and not self.as_deployed and staging.stages is None
        return self.abilities.seed != "none" and not is_withheld

    def _require_valid_request(self) -> None:
        if not (isinstance(self.endpoint, str) or callable(self.endpoint)):
            raise InputError(f"The endpoint is a {type(self.endpoint).__name__}. Give a URL or a function.")
        if isinstance(self.endpoint, str):
            _require_protocol_of(self.endpoint, self.protocol)
        if reserved := [name for name in RESERVED_FIELDS if name in self.extra_body]:
            raise InputError(
                Mention("extra_body"),
                f" cannot set `{reserved[0]}`, because evalkit sets that field itself. Use the option "
                "for it, if --help lists one.",
            )
        if self.talker_temperature is not None and "talker.temperature" in self.stage_settings:
            raise InputError(
                "talker.temperature is also set by ", Mention("talker_temperature"), ". Keep one of the two."
            )
        for name, fields in (("extra_body", self.extra_body), ("stage_settings", self.stage_settings)):
            try:
                json.dumps(dict(fields), allow_nan=False)
                sample_rate(fields.get("sample_rate"))
            except (TypeError, ValueError) as error:
                raise InputError(self.options()[name].mention, f" cannot be sent: {error}.") from error

    def _require_abilities(self) -> None:
        """Refuse an option that would do nothing, rather than record it as if it had."""
        abilities = self.abilities
        for name, is_given, is_taken in (
            ("fixed_seed", self.fixed_seed is not None, abilities.seed != "none"),
            ("talker_temperature", self.talker_temperature is not None, abilities.has_stages),
            ("deploy_config", self.deploy_config is not None, abilities.has_stages),
            ("stage_settings", self.stage_settings, abilities.has_stages),
            ("stream", not self.stream, not abilities.streams_only),
            ("as_deployed", self.as_deployed, abilities.is_server),
            ("voice", self.voice, abilities.takes_run_voice),
            ("system_prompt", self.system_prompt, abilities.is_server),
            ("extra_body", self.extra_body, abilities.is_server),
            ("protocol", self.protocol != Collecting.protocol, abilities.is_server),
        ):
            if is_given and not is_taken:
                raise InputError(
                    self.options()[name].mention, f" does not apply to {abilities.name}. Drop it."
                )


def _require_protocol_of(url: str, chosen: str) -> None:
    """Refuse a URL whose route or scheme is another protocol's. Chat's route stands for the root."""
    url = url.strip().partition("?")[0].rstrip("/")
    servers = {name: one for name, one in PROTOCOLS.items() if isinstance(one, ServerProtocol)}
    fitting = {name: f"ends in {one.path}" for name, one in servers.items() if url.endswith(one.path)}
    if not fitting and url.lower().startswith(("ws://", "wss://")):
        fitting = {name: "is a WebSocket" for name, one in servers.items() if isinstance(one, SocketProtocol)}
    if fitting and fitting.keys().isdisjoint((chosen, Collecting.protocol)):
        names = [Mention("protocol", name) for name in fitting]
        raise InputError(f"The endpoint {next(iter(fitting.values()))}. Add ", *listed(names, " or "), ".")
