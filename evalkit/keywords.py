"""What each Python function takes beyond its explicit parameters, for editors and type checkers.

tools/make_keywords.py writes this file from `options`. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict


class CollectKeywords(TypedDict, total=False):
    fixed_seed: int | None
    model: str | None
    system_prompt: str | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    bursts: bool
    shard: str | None
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    resend_errors: bool
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    max_errors: float
    progress: bool


class JudgeKeywords(TypedDict, total=False):
    text_file: str | Path | None
    audio_column: str | None
    text_column: str | None
    id_column: str | None
    audio_dir: str | Path | None
    pronunciations: Mapping[str, str | Sequence[str]] | str
    channel: int | None
    forced_model: str | None
    ci_model: str | None
    phoneme_model: str | None
    engine: str
    ci_english: bool
    cache: bool
    threshold: float | None
    precision: str
    ci_rule: str
    voice_model: str | None
    quality_model: str | None
    max_wrong: float | None
    max_garbled: float | None
    max_errors: float
    max_flawed: float | None
    max_thinker_faults: float | None
    max_p95: Mapping[str, float]
    min_mean: Mapping[str, float]
    by: str | None
    progress: bool


class RunKeywords(TypedDict, total=False):
    fixed_seed: int | None
    model: str | None
    system_prompt: str | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    bursts: bool
    shard: str | None
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    resend_errors: bool
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    forced_model: str | None
    ci_model: str | None
    phoneme_model: str | None
    engine: str
    ci_english: bool
    cache: bool
    threshold: float | None
    precision: str
    ci_rule: str
    voice_model: str | None
    quality_model: str | None
    max_wrong: float | None
    max_garbled: float | None
    max_errors: float
    max_flawed: float | None
    max_thinker_faults: float | None
    max_p95: Mapping[str, float]
    min_mean: Mapping[str, float]
    by: str | None
    progress: bool


class HuntKeywords(TypedDict, total=False):
    seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    forced_model: str | None
    ci_model: str | None
    phoneme_model: str | None
    engine: str
    ci_english: bool
    cache: bool
    threshold: float | None
    precision: str
    ci_rule: str
    voice_model: str | None
    quality_model: str | None
    progress: bool


class BisectKeywords(TypedDict, total=False):
    seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    repeats: int | None
    forced_model: str | None
    ci_model: str | None
    phoneme_model: str | None
    engine: str
    ci_english: bool
    cache: bool
    threshold: float | None
    precision: str
    ci_rule: str
    voice_model: str | None
    quality_model: str | None
    progress: bool


class SweepKeywords(TypedDict, total=False):
    repeats: int | None
    seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    bursts: bool
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    resend_errors: bool
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    forced_model: str | None
    ci_model: str | None
    phoneme_model: str | None
    engine: str
    ci_english: bool
    cache: bool
    threshold: float | None
    precision: str
    ci_rule: str
    voice_model: str | None
    quality_model: str | None
    progress: bool


class ParityKeywords(TypedDict, total=False):
    repeats: int | None
    seed: int | None
    fixed_seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    bursts: bool
    shard: str | None
    tags: Mapping[str, str]
    timeout: float
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    progress: bool


class DeterminismKeywords(TypedDict, total=False):
    repeats: int | None
    seed: int | None
    fixed_seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    bursts: bool
    shard: str | None
    tags: Mapping[str, str]
    timeout: float
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    progress: bool


class ReplayKeywords(TypedDict, total=False):
    repeats: int | None
    seed: int | None
    fixed_seed: int | None
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    bursts: bool
    shard: str | None
    tags: Mapping[str, str]
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    resend_errors: bool
    media_root: Path | None
    stage_settings: Mapping[str, Any]
    progress: bool


class GateKeywords(TypedDict, total=False):
    max_wrong: float | None
    max_garbled: float | None
    max_errors: float
    max_flawed: float | None
    max_thinker_faults: float | None
    max_p95: Mapping[str, float]
    min_mean: Mapping[str, float]


class RequestKeywords(TypedDict, total=False):
    model: str | None
    voice: str | None
    system_prompt: str | None
    talker_temperature: float | None
    deploy_config: Path | None
    as_deployed: bool
    stream: bool
    concurrency: int
    timeout: float
    retries: int
    wait: float
    protocol: str
    extra_body: Mapping[str, Any]
    stage_settings: Mapping[str, Any]
