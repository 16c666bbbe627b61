"""Every shared option, once. `--help` and the start of every pytest session load this, so it stays light.

The commands, the Python functions, the nightly config and the pytest plugin take theirs from the sets below.
docs/contributing.md says how to add an option.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalkit.protocol_table import PROTOCOL_TABLE
from evalkit.schema import (
    OPEN_SHARE,
    PART,
    SHARE,
    Bounds,
    Group,
    Option,
    Options,
    at_least,
    one_of,
    option,
    seconds,
)


@dataclass(frozen=True)
class Collecting(Group):
    """How to collect. Where a suite has a setting too, None means the suite's."""

    heading = "Collecting"

    endpoint: str | Callable[..., Any] = field(repr=False)
    """A URL, which may hold credentials. Or a function from a text and a seed to audio, or its name."""
    repeats: int | None = option(
        None, "N", "How many samples to collect for each case. By default the suite says.", at_least(1)
    )
    seed: int | None = option(
        None, "S", "The run's seed, from which each sample's seed is derived. By default it is random."
    )
    fixed_seed: int | None = option(None, "S", "Send this one talker seed in every request.", at_least(0))
    model: str | None = option(
        None, "NAME", "The model to ask for. By default the first that the server lists."
    )
    voice: str | None = option(None, "NAME", "The voice to ask for. By default the suite says.")
    system_prompt: str | None = option(
        None, "TEXT", "The system prompt, in place of the suite's. An empty text sends none."
    )
    talker_temperature: float | None = option(
        None,
        "T",
        "The talker's sampling temperature. By default that of the suite or the deploy file, or else 0.9.",
        at_least(0),
    )
    deploy_config: Path | None = option(None, "YAML", "Send the stage settings of the server's deploy file.")
    as_deployed: bool = option(
        False, None, "Send no stage settings, so that the server uses its own. No seed is sent either."
    )
    stream: bool = option(True, None, "Ask for each reply in one piece, and not as a stream.")
    concurrency: int = option(1, "C", "How many requests to send at the same time.", at_least(1))
    bursts: bool = option(
        False,
        None,
        "Send as many repeats of a case together as the concurrency, and wait for them all before the next.",
    )
    shard: str | None = option(None, "I/N", "Collect only part I of N. `evalkit merge` joins the parts.")
    tags: Mapping[str, str] = option(
        {}, "KEY=VALUE", "Record a label for this configuration, such as gpu=h100.", singular="tag"
    )
    timeout: float = option(120.0, "SECONDS", "The time limit for one request.", seconds(0.001))
    retries: int = option(
        2,
        "N",
        "How often to try again after a failed connection, or an HTTP status of 429 or 5xx.",
        at_least(0),
    )
    wait: float = option(0.0, "SECONDS", "How long to wait for the server to become healthy.", seconds(0))
    progress: bool = option(True, None, "Show no progress.")
    protocol: str = option(
        "vllm-omni",
        "NAME",
        "The server's protocol.",
        one_of(*PROTOCOL_TABLE),
    )
    extra_body: Mapping[str, Any] = option(
        {}, "KEY=VALUE", "Add a field to every request, such as speed=1.2."
    )
    resend_errors: bool = option(
        False,
        None,
        "On resuming, send again the samples that are errors, or whose audio is missing or damaged.",
    )
    media_root: Path | None = option(
        None, "FOLDER", "Let the suite send files from this folder too, and not only from its own."
    )
    stage_settings: Mapping[str, Any] = option(
        {},
        "STAGE.KEY=VALUE",
        "Change one sampling setting of a vllm-omni stage, such as talker.top_k=20.",
        singular="stage_setting",
    )


@dataclass(frozen=True, kw_only=True)
class Judging(Group):
    """Who listens, and how."""

    heading = "Judging"

    panel: str = option(
        "full", "P", "The set of models that listen to the clips.", one_of("full", "turbo", "small")
    )
    forced_model: str | None = option(
        None,
        "MODEL",
        "The Whisper model that is told the clip's language, as a hub name, a folder or a .pt file.",
        may_be_path=True,
    )
    ci_model: str | None = option(
        None,
        "MODEL",
        "The Whisper model of the CI judge, which imitates vllm-omni's check.",
        may_be_path=True,
    )
    phoneme_model: str | None = option(
        None, "MODEL", "A CTC phoneme model to give a second opinion, or none.", may_be_path=True
    )
    engine: str = option(
        "transformers",
        "NAME",
        "The library that runs the CI judge. With openai-whisper, it runs exactly as in vllm-omni.",
        one_of("transformers", "openai-whisper"),
    )
    exact: bool = option(False, None, "Use Whisper's full 30 s window, which is several times slower.")
    ci_english: bool = option(
        False, None, "Tell the CI judge each clip's language, even under a rule that would detect it."
    )
    cache: bool = option(True, None, "Listen to every clip again, and neither read nor write the cache.")
    device: str = option(
        "auto",
        "D",
        "The device that runs the models.",
        Bounds("auto, cpu, cuda or cuda:N", pattern=r"auto|cpu|cuda(:\d+)?"),
    )
    calibration: str | Path | None = option(
        None, "FILE", "Decide verdicts with this file, which `evalkit calibrate` wrote."
    )
    progress: bool = Collecting.progress
    threshold: float | None = option(
        None,
        "P",
        "Call a clip garbled if its p_garbled is above P. By default the calibration says, usually 0.5.",
        OPEN_SHARE,
    )
    precision: str = option(
        "auto",
        "TYPE",
        "The number format of the models. auto uses the one that the device is fastest in.",
        one_of("auto", "float32"),
    )
    ci_rule: str = option(
        "auto",
        "RULE",
        "Which of vllm-omni's tests the CI judge follows, or 0.1.0 for the rule of evalkit 0.1.0. auto "
        "chooses by the run's protocol and suite.",
        one_of("auto", "chat", "one-word", "speech", "0.1.0"),
    )
    voice_model: str | None = option(
        None,
        "MODEL",
        "The speaker model: resemblyzer, an x-vector model for transformers such as WavLM, or none.",
        may_be_path=True,
    )
    quality_model: str | None = option(
        None, "MODEL", "The model that gives `mos`: distillmos. Off by default.", may_be_path=True
    )


@dataclass(frozen=True)
class Importing(Group):
    """How to read audio files and manifests."""

    heading = "Importing"

    text: str | None = option(None, "T", "What the audio files should say.")
    text_file: str | Path | None = option(None, "FILE", "A text file that holds what they should say.")
    language: str | None = option(
        None,
        "CODE",
        "The language of the files, or of rows that name none. By default it is inferred from the script.",
    )
    audio_column: str | None = option(None, "NAME", "The manifest's column of audio files, if it is unusual.")
    text_column: str | None = option(None, "NAME", "The manifest's column of texts, if it is unusual.")
    id_column: str | None = option(None, "NAME", "The manifest's column of ids, if it is unusual.")
    audio_dir: str | Path | None = option(
        None, "FOLDER", "Where a manifest's audio paths start, or where meta.lst's ID.wav files are."
    )
    pronunciations: Mapping[str, str | Sequence[str]] | str = option(
        {}, "WORD=SOUND", "How to say a word: IPA between slashes, or a respelling such as za-REL-toe."
    )
    channel: int | None = option(
        None,
        "N",
        "Judge only this channel, counted from 1, such as the talker's side of a call.",
        at_least(1),
    )


@dataclass(frozen=True, kw_only=True)
class Gating(Group):
    """Which rate counts, and limits on the observed rates and on numeric columns."""

    heading = "Rates"

    on: str | None = option(
        None,
        "RATE",
        "The rate to use. By default garbled, or wrong if the panel is uncalibrated.",
        one_of("wrong", "garbled", "flawed"),
    )
    max_wrong: float | None = option(
        None, "R", "Fail if the share of wrong or broken clips is above R.", SHARE
    )
    max_garbled: float | None = option(
        None, "R", "Fail if the share of garbled clips (degraded, wrong or broken) is above R.", SHARE
    )
    max_errors: float = option(
        0.05, "R", "The share of the planned samples that may be missing or errors.", PART
    )
    max_flawed: float | None = option(None, "R", "Fail if the share of clips with a flaw is above R.", SHARE)
    max_thinker_faults: float | None = option(
        None,
        "R",
        "Fail if the share of replies with the wrong text is above R. By default the strictest other limit.",
        SHARE,
    )
    max_p95: Mapping[str, float] = option(
        {},
        "COLUMN=VALUE",
        "Fail if a numeric column's 95th percentile is above VALUE, as in first_audio_s=0.5.",
    )
    min_mean: Mapping[str, float] = option(
        {}, "COLUMN=VALUE", "Fail if a numeric column's mean is below VALUE, as in speaker_similarity=0.8."
    )

    @property
    def limits_measures(self) -> bool:
        return bool(self.max_p95 or self.min_mean)


@dataclass(frozen=True)
class Planning(Group):
    """What a planned gate must achieve."""

    heading = "Planning a gate"

    accept: float | None = option(None, "P0", "A failure rate that should pass the gate.", SHARE)
    reject: float | None = option(None, "P1", "A failure rate that should fail the gate.", SHARE)
    alpha: float = option(0.01, "A", "The highest allowed chance that the acceptable rate fails.", OPEN_SHARE)
    power: float = option(0.9, "W", "The lowest allowed chance that the rejected rate fails.", OPEN_SHARE)
    sequential: bool = option(False, None, "Plan a gate that stops as soon as the evidence is in.")


_LIMIT = Bounds("0 or more", 0)


@dataclass(frozen=True)
class DiffLimits(Group):
    """What passes. Relative L2 and cosine are taken after removing the slips and the surplus."""

    heading = "Limits"

    max_relative_l2: float = option(
        0.10, "X", "The largest relative error, |B - A| / |A|, after aligning the clips.", _LIMIT
    )
    min_cosine: float = option(
        0.99, "X", "The lowest cosine similarity, after aligning the clips.", Bounds("from -1 to 1", -1, 1)
    )
    max_slips: int = option(
        0, "N", "How many slips to allow. A slip is a place where B gains or loses samples.", _LIMIT
    )
    max_length_delta: int = option(
        0, "SAMPLES", "By how many samples the lengths may differ, in all and at each end.", _LIMIT
    )
    identical: bool = option(False, None, "Demand equal samples, whatever the other limits are.")


@dataclass(frozen=True)
class Pairing(Group):
    """Which two ways `parity` sends the requests."""

    heading = "Sides"

    check: str | None = option(
        None,
        "NAME",
        "Compare only streamed with whole replies, or only batched with single requests.",
        one_of("stream", "batch"),
    )
    side: str | None = option(
        None,
        "SIDE",
        "Collect only this side into --out. The sides are compared once both are there.",
        one_of("a", "b"),
    )
    concurrency: int = option(8, "C", "How many requests to send together in the batch.", at_least(2))


@dataclass(frozen=True)
class Calling(Group):
    """How `determinism` calls a Python function."""

    heading = "Functions"

    processes: int = option(2, "N", "In how many new processes to call a function.", at_least(0))
    rate: int = option(
        24_000, "HZ", "The sample rate to assume if a function returns only an array.", at_least(1)
    )


ENDPOINT = Option(
    "endpoint",
    str | None,
    metavar="URL",
    help="The server's root or its /v1, or python:MODULE:FUNCTION. The key is read from EVALKIT_API_KEY.",
    group=Collecting.heading,
)
PROGRESS = Collecting.options()["progress"]
"""Only Python has this one."""
COLLECTING = Collecting.options().without("progress")
MEASURING = COLLECTING.without("fixed_seed", "shard")
"""For a run that must show a rate by itself."""
REQUESTING = MEASURING.without("repeats", "seed", "tags", "bursts", "resend_errors", "media_root")
"""For a gate, which decides for itself what to sample."""
PROBING = MEASURING.without("concurrency", "bursts", "retries", "resend_errors")
"""For parity and determinism, where an extra or reordered request can change all later audio."""
HUNTING = MEASURING.without("repeats", "bursts", "resend_errors")
"""For a hunt, a bisection or a comparison of builds, which choose their own repeats."""
BISECTING = Options(
    *HUNTING,
    MEASURING["repeats"].but(help="How many samples of each case to collect for each setting that is tried."),
)
JUDGING = Judging.options()
LOADING = (
    JUDGING.only("panel", "calibration", "threshold")
    .but(
        "panel",
        default=None,
        bounds=None,
        help="The panel whose stored readings to use. By default the one that judged last.",
    )
    .but("threshold", help="Call a clip garbled if its p_garbled is above P. By default as it was judged.")
)
"""For verdicts from the readings that a run holds."""
IMPORTING = Importing.options()
WORDS = (
    IMPORTING.only("language", "pronunciations")
    .but(
        "language",
        help="The words' language, unless their file names one. By default it is inferred from the script.",
        group=None,
    )
    .but("pronunciations", group=None)
)
"""For a list of words."""
BUDGET = Option(
    "budget", int | None, None, "N", "The most requests to send. By default 8 for each word.", at_least(1)
)
BISECT_BUDGET = BUDGET.but(help="The most requests to send, to all builds together. By default 2,000.")
COMPARE_BUDGET = BUDGET.but(
    help="The most requests to send, to both sides together. "
    "By default 20 divided by the square of the allowed increase."
)
MAX_INCREASE = Option(
    "max_increase",
    float | None,
    None,
    "D",
    "Pass if a rise of D or more from A's rate to B's is ruled out, and fail if B is shown to be worse.",
    OPEN_SHARE,
)
START = Option(
    "start",
    str | None,
    None,
    "COMMAND",
    "A shell command that serves the build named in EVALKIT_BUILD, and stays in the foreground.",
)
BY = Option(
    "by", str | None, None, "NAME", "Also give the rates by a tag, a column, language, voice, turn or length."
)
ON = Gating.options()["on"]
VERDICT_ON = ON.but(bounds=one_of("wrong", "garbled"))
COMPARED_ON = ON.but(bounds=None, help=f"{ON.help} Takes wrong, garbled, flawed, or a numeric column.")
MAX_ERRORS = Gating.options()["max_errors"]
GATING = Gating.options().without("on")
LIMITS = GATING.without("max_errors")
MEASURE_LIMITS = LIMITS.only("max_p95", "min_mean")
RATE_LIMITS = LIMITS.without(*MEASURE_LIMITS.by_name())
NO_LIMITS = Gating()
PLANNING = Planning.options()
DIFF_LIMITS = DiffLimits.options()
PAIRING = Pairing.options()
CALLING = Calling.options()
