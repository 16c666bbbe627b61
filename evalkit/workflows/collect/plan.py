"""The options of a collection, and the requests that follow from them. Nothing is sent here."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.function import Speak, function_abilities
from evalkit.endpoints.loading import load_function, name_of, names_function
from evalkit.endpoints.protocols import CLONING_PROTOCOL, PROTOCOLS, Abilities
from evalkit.endpoints.replies import sample_rate
from evalkit.endpoints.speech import SPEECH_PATH
from evalkit.endpoints.stages import QWEN3_TALKER, Stages, Staging, choose_stages
from evalkit.errors import InputError
from evalkit.inputs.deploy import read_deploy_config
from evalkit.inputs.suites.suite import MAX_SAMPLES, Suite
from evalkit.options import Collecting
from evalkit.records import Case
from evalkit.secrets import field_secrets, remember
from evalkit.workflows.collect.sendable import require_sendable

SEED_RANGE = 2**31
QWEN_VOICE = "chelsie"
"""The built-in suites' voice. It is Qwen3-Omni's own, and other talkers refuse it."""
OWN_FIELDS = ("model", "messages", "input", "seed", "sampling_params_list", "stream")
"""Fields of a request that the run's record describes, and `extra_body` may not change."""


@dataclass(frozen=True)
class CollectOptions(Collecting):
    """The collecting options, checked against each other and against the talker."""

    keeps_stop_token: bool = False
    """For a run that began by sending Qwen3-Omni's stop token, as earlier releases did to unknown models."""

    def __post_init__(self) -> None:
        remember(field_secrets([self.extra_body, self.tags]))
        super().__post_init__()
        for flag, setting in (
            ("--fixed-seed", self.fixed_seed),
            ("--talker-temperature", self.talker_temperature),
            ("--deploy-config", self.deploy_config),
        ):
            if self.as_deployed and setting is not None:
                raise InputError(
                    f"--as-deployed sends no stage settings, so {flag} would do nothing. Drop one."
                )
        if self.shard is not None:
            parse_shard(self.shard)
        self._require_known_talker()
        self._require_abilities()

    @property
    def function(self) -> Speak | None:
        """None when the endpoint is a server."""
        if isinstance(self.endpoint, str):
            return load_function(self.endpoint) if names_function(self.endpoint) else None
        return self.endpoint

    @property
    def abilities(self) -> Abilities:
        function = self.function
        return PROTOCOLS[self.protocol].abilities if function is None else function_abilities(function)

    @property
    def sends_seed(self) -> bool:
        return not self.as_deployed and self.abilities.seed != "none"

    def with_suite(self, suite: Suite) -> "CollectOptions":
        """These options, with the suite's settings wherever they leave one open and the talker takes it.

        A case that the talker cannot be sent is refused.
        """
        is_open = self.function is None and self.protocol == Collecting.protocol
        if is_open and suite.benchmark and any(case.ref_audio for case in suite.cases):
            return replace(self, protocol=CLONING_PROTOCOL).with_suite(suite)
        abilities = self.abilities
        require_sendable(suite.cases, abilities, self.extra_body)
        is_own_voice = abilities.has_stages or (suite.voice or "").lower() != QWEN_VOICE
        voice = (suite.voice if is_own_voice and self.function is None else None) or abilities.default_voice
        offered: dict[str, Any] = {
            "repeats": suite.repeats,
            "voice": voice,
            "system_prompt": suite.system_prompt if abilities.has_thinker else None,
            "talker_temperature": suite.talker_temperature
            if abilities.has_stages and not self.as_deployed
            else None,
        }
        return replace(
            self, **{name: value for name, value in offered.items() if getattr(self, name) is None}
        )

    def stages(self) -> Stages | None:
        """The stage entries for a model whose name tells nothing, but for the seed."""
        return self.staging().stages

    def staging(self, *served: str | None) -> Staging:
        """What to send to the stages of a model with these names."""
        if self.as_deployed or not self.abilities.has_stages:
            return Staging()
        deploy = read_deploy_config(Path(self.deploy_config)) if self.deploy_config else None
        staging = choose_stages(served, deploy, self.talker_temperature)
        if self.keeps_stop_token and staging.may_lack_stop_token and (stages := staging.stages):
            staging = Staging({**stages, "talker": {**QWEN3_TALKER, **stages["talker"]}})
        for name, setting in (
            ("A fixed seed", self.fixed_seed),
            ("A talker temperature", self.talker_temperature),
        ):
            if staging.stages is None and setting is not None:
                raise InputError(f"{name} would do nothing. {' '.join(staging.notes)}")
        return staging

    def takes_seed(self, staging: Staging) -> bool:
        """Whether the talker can be given a seed, once its stages are known."""
        is_withheld = self.abilities.has_stages and not self.as_deployed and staging.stages is None
        return self.abilities.seed != "none" and not is_withheld

    def _require_known_talker(self) -> None:
        if not (isinstance(self.endpoint, str) or callable(self.endpoint)):
            raise InputError(f"The endpoint is a {type(self.endpoint).__name__}. Give a URL or a function.")
        is_speech_url = str(self.endpoint).partition("?")[0].rstrip("/").endswith(SPEECH_PATH)
        if is_speech_url and PROTOCOLS[self.protocol].path != SPEECH_PATH:
            raise InputError(
                f"The endpoint ends in {SPEECH_PATH}. Add --protocol vllm-omni-speech or openai-speech."
            )
        if own := [name for name in OWN_FIELDS if name in self.extra_body]:
            raise InputError(f"--extra-body cannot set `{own[0]}`: evalkit does. See its other options.")
        try:
            json.dumps(dict(self.extra_body), allow_nan=False)
            sample_rate(self.extra_body.get("sample_rate"))
        except (TypeError, ValueError) as error:
            raise InputError(f"--extra-body cannot be sent: {error}.") from error

    def _require_abilities(self) -> None:
        """Refuse an option that would do nothing, rather than record it as if it had."""
        abilities, is_server = self.abilities, self.function is None
        for flag, is_given, is_taken in (
            ("--fixed-seed", self.fixed_seed is not None, abilities.seed != "none"),
            ("--talker-temperature", self.talker_temperature is not None, abilities.has_stages),
            ("--deploy-config", self.deploy_config is not None, abilities.has_stages),
            ("--no-stream", not self.stream, not abilities.streams_only),
            ("--as-deployed", self.as_deployed, is_server),
            ("--voice", self.voice, is_server),
            ("--system-prompt", self.system_prompt, is_server),
            ("--extra-body", self.extra_body, is_server),
            ("--protocol", self.protocol != Collecting.protocol, is_server),
        ):
            if is_given and not is_taken:
                raise InputError(f"{flag} does not apply to {abilities.name}. Drop it.")


def endpoint_name(endpoint: str | Speak) -> str:
    """What may be shown and stored: a server's root without credentials, or a function's name."""
    if not isinstance(endpoint, str):
        return name_of(endpoint)
    return endpoint if names_function(endpoint) else parse_address(endpoint).root


@dataclass(frozen=True)
class Request:
    """One sample that is yet to be collected."""

    id: str
    case: Case
    repeat: int
    seed: int
    order: int
    burst: int | None


def sample_seed(run_seed: int, case_id: str, repeat: int) -> int:
    """The talker's seed for one sample. Stored baselines are paired by it, so it must never change."""
    digest = hashlib.sha256(json.dumps([run_seed, case_id, repeat]).encode()).digest()
    return int.from_bytes(digest[:8], "big") % SEED_RANGE


def parse_shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", shard)
    if match is None or int(match[1]) > int(match[2]):
        raise InputError(f"--shard must be i/n with i from 1 to n, such as 2/4, not {shard!r}.")
    return int(match[1]), int(match[2])


def plan_requests(suite: Suite, options: CollectOptions, run_seed: int) -> list[list[Request]]:
    """The requests in send order, grouped by burst, or else singly.

    Cases take turns, so that a server which drifts, or a run which stops early, treats them alike.
    """
    repeats, size = options.repeats or suite.repeats, options.concurrency if options.bursts else 1
    if (total := repeats * len(suite.cases)) > MAX_SAMPLES:
        raise InputError(
            f"This run has {total:,} samples, and the limit is {MAX_SAMPLES:,}. Lower --repeats."
        )
    groups: list[list[Request]] = []
    order = 0
    for first in range(0, repeats, size):
        for case in suite.cases:
            burst = len(groups) if options.bursts else None
            groups.append([])
            for repeat in range(first, min(first + size, repeats)):
                seed = (
                    sample_seed(run_seed, case.id, repeat)
                    if options.fixed_seed is None
                    else options.fixed_seed
                )
                groups[-1].append(Request(f"{case.id}-{repeat:03d}", case, repeat, seed, order, burst))
                order += 1
    return groups if options.shard is None else _shard_of(groups, options.shard)


def _shard_of(groups: list[list[Request]], shard: str) -> list[list[Request]]:
    """A stretch of the send order, so that every shard meets every case."""
    number, count = parse_shard(shard)
    if count > len(groups):
        raise InputError(f"This run has work for {len(groups)} shards at most, not {count}. Use fewer.")
    return groups[(number - 1) * len(groups) // count : number * len(groups) // count]
