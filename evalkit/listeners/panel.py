"""A loaded panel, which gives a reading of each clip and text, through the cache."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import torch

from evalkit.audio.speech import MARGIN_SAMPLES, RATE, Speech, resample
from evalkit.audio.wav import Audio
from evalkit.errors import Mention, ModelError, listed
from evalkit.judges import PanelRecord
from evalkit.listeners.batches import reporting_a_full_gpu
from evalkit.listeners.checkpoints import find
from evalkit.listeners.device import choose_device
from evalkit.listeners.lanes import Lanes
from evalkit.listeners.layers.cpu import release_freed_memory
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import CI_MODEL, PANELS, READINGS_VERSION, REFERENCE_ENGINE, Clip
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.phonemes.scanner import PhoneScanner
from evalkit.listeners.reading_cache import Pair, ReadingCache, samples_digest
from evalkit.listeners.roles import ROLES, WHISPERS, Listener
from evalkit.listeners.whisper.fold_check import KNOWN_PLANS, PROBE_LANGUAGE, CheckedPlan, read_probes
from evalkit.listeners.whisper.folding import FULL_WINDOW
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.readings import PhonemeReading, Reading, TimedPhones, WhisperReading
from evalkit.store.cache import digest
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import NO_TEXT
from evalkit.workers import in_chunks, spread, worker_count

CHUNK_SECONDS = {"cpu": 90.0, "cuda": 1_200.0}
"""A lane is handed this much audio at a time, to sort into batches. A killed run loses a chunk in each."""
SLOW_PATH_FACTOR = 20
SMALLEST_SHARED_S = {"cpu": 0.0, "cuda": 200.0}
"""Less audio is not shared among the lanes, since a GPU takes as long over a small batch as over this."""
LOADING_AHEAD = 2
"""Each worker has only so many tasks of loading queued, since the lanes' own tasks wait behind them."""

Item = TypeVar("Item")
Ready = TypeVar("Ready")
Out = TypeVar("Out")
_Asking = Mapping[Listener, Collection[Pair]]
_Heard = dict[Listener, dict[Pair, Any]]


class Panel:
    def __init__(
        self, options: JudgeOptions, say: Callable[[str], None], start_workers: Callable[[int], None]
    ) -> None:
        """Load the models. `start_workers` is called first with the number of worker processes to start."""
        self._options, self._say = options, say
        self._cache = ReadingCache(options.cache)
        with _naming_other_panels(options):
            self._whispers, self._phonemes = _load(options)
        self._scanner = PhoneScanner(self._phonemes)
        self.listeners: dict[str, Listener] = {**self._whispers, "phonemes": self._phonemes}
        ci, distinct = self._whispers["ci"], dict.fromkeys(self.listeners.values())
        exact_ci = options.engine == REFERENCE_ENGINE
        wanted = "float32" if options.exact else options.precision
        weights = sum(listener.gpu_bytes() for listener in distinct) * (1 + (wanted == "float32"))
        self.device, self._device_name = choose_device(
            options.device, weights + exact_ci * 2 * ci.gpu_bytes()
        )
        precision = choose_precision(
            "float32" if exact_ci and self.device.type == "cpu" else wanted, self.device
        )
        self.workers = worker_count(self.device.type)
        start_workers(self.workers)
        say(f"Listening with the {options.name} panel on {self._device_name}.")
        self._checks: dict[str, CheckedPlan] = {}
        self._reference = None
        with reporting_a_full_gpu():
            with _naming_other_panels(options):
                for listener in distinct:
                    listener.move(self.device, precision)
                    release_freed_memory()
            if exact_ci:
                from evalkit.listeners.whisper.reference import ReferenceEngine

                self._reference = ReferenceEngine(ci, self.device)
            for whisper in () if options.exact else dict.fromkeys(self._whispers.values()):
                self._checks[whisper.name] = self._checked_plan(whisper)
                whisper.plan = self._checks[whisper.name].plan
            self._lanes = Lanes(self.device, alone=exact_ci)
            if self.device.type == "cuda":
                list(self._lanes.map(self._warm_up, range(self._lanes.count), self._lanes.count))

    def describe(self) -> PanelRecord:
        """Return the record of this panel. Its key is the same for all panels that hear alike."""
        roles = {role: listener.identity for role, listener in self.listeners.items()}
        settings: dict[str, Any] = self._options.settings | {"readings_version": READINGS_VERSION}
        revisions = [listener["revision"] for listener in roles.values()]
        forced_precision = ["float32"] if self._options.precision == "float32" else []
        ci_model = roles["ci"]["model"]
        is_upstreams_model = ci_model == CI_MODEL or Path(ci_model).stem in ("whisper-small", "small")
        return PanelRecord(
            key=digest(revisions, settings, *forced_precision)[:12],
            name=self._options.name,
            roles=roles,
            ci_exact=self._reference is not None and is_upstreams_model,
            device=self._device_name,
            versions=self._cache.versions,
            fold_checks={
                name: {"outcome": check.outcome, "tried": list(map(asdict, check.tried))}
                for name, check in self._checks.items()
            },
            **settings,
        )

    def require_language(self, language: str) -> None:
        for whisper in self._whispers.values():
            whisper.require_language(language)

    @property
    def chunk_s(self) -> float:
        """How much audio to give a lane at once. The slow paths gain nothing from much."""
        slow = self._reference is not None or any(
            whisper.plan == FULL_WINDOW for whisper in self._whispers.values()
        )
        return CHUNK_SECONDS[self.device.type] / (SLOW_PATH_FACTOR if slow else 1)

    def in_lanes(
        self,
        load: Callable[[Item], Ready],
        hear: Callable[[list[Ready]], Out],
        sized: Sequence[tuple[Item, float]],
    ) -> Iterator[tuple[Out, float]]:
        """Load the items, and hear several chunks of them at once. Each item comes with its seconds of audio.

        Yields the result for each chunk, in order, with the chunk's seconds. Workers load the later chunks
        while the lanes hear the earlier ones. Without workers, each lane loads its own.
        """
        is_shared = sum(seconds for _, seconds in sized) >= SMALLEST_SHARED_S[self.device.type]
        chunks = in_chunks(sized, self.chunk_s, self._lanes.count if is_shared else 1)
        ready: Iterator[Iterable[Ready]] = (spread(load, chunk, workers=0) for chunk in chunks)
        if self.workers:
            loaded = spread(load, sized, self.workers, LOADING_AHEAD)
            ready = (list(islice(loaded, len(chunk))) for chunk in chunks)

        def hear_chunk(chunk: Iterable[Ready]) -> Out:
            if self.device.type == "cpu":
                release_freed_memory()
            return hear(list(chunk))

        results = self._lanes.map(hear_chunk, ready, len(chunks))
        for chunk, result in zip(chunks, results, strict=True):
            yield result, sum(seconds for _, seconds in chunk)

    def read(self, clips: Sequence[Clip]) -> list[list[Reading]]:
        """Return a reading for each text of each clip. A model with two roles listens once.

        Clips that hold the same `Speech` object share one pass.
        """
        asking: dict[Listener, dict[Pair, None]] = {}
        for role, listener in self.listeners.items():
            pairs = (pair for clip in clips for pair in clip.pairs(ROLES[role].hears_broken))
            asking.setdefault(listener, {}).update(dict.fromkeys(pairs))
        heard = self._ask(asking)
        readings: list[list[Reading]] = []
        distinct = {clip.speech: clip for clip in clips}
        transcripts = {
            speech: self._reference_transcripts(clip.audio, clip.texts[0].language)
            for speech, clip in distinct.items()
        }
        for clip in clips:
            exact = transcripts[clip.speech]
            readings.append([])
            for text, fault in zip(clip.texts, clip.faults, strict=True):
                by_role = {
                    role: heard[listener][clip.speech, text]
                    for role, listener in self.listeners.items()
                    if fault is None or ROLES[role].hears_broken
                }
                by_role["ci_transcript"] = self._ci_transcript(by_role["ci"], exact)
                by_role["reference_transcripts"] = exact
                words = tuple(word.written for word in text.words)
                readings[-1].append(
                    Reading(text.text, words, signal_fault=fault, **by_role, **_span(clip.speech))
                )
        return readings

    def scan(self, speeches: Sequence[Speech]) -> list[TimedPhones]:
        """Return the phones in parts of a long recording, at a fraction of the cost of reading them."""
        pairs = [(speech, NO_TEXT) for speech in speeches]
        heard = self._ask({self._scanner: pairs})[self._scanner]
        return [heard[pair] for pair in pairs]

    def with_reference_transcripts(
        self, reading: Reading, audio: Callable[[], Audio], language: str
    ) -> Reading:
        """Add the reference engine's transcripts, if it is in use. It hears a long recording whole."""
        if (exact := self._reference_transcripts(audio, language)) is None:
            return reading
        return replace(reading, reference_transcripts=exact, ci_transcript=self._ci_choice(*exact))

    def reread(self, asked: Sequence[tuple[Pair, Reading, Collection[str]]]) -> list[Reading]:
        """Read each clip again, with the full window, by the Whispers in the roles named for it."""
        views = {whisper: whisper.unfolded() for whisper in self._whispers.values()}
        unfolded = {role: views[whisper] for role, whisper in self._whispers.items()}
        asking: dict[Listener, dict[Pair, None]] = {}
        for pair, _, roles in asked:
            for role in roles:
                asking.setdefault(unfolded[role], {})[pair] = None
        heard = self._ask(asking)
        again = []
        for pair, reading, roles in asked:
            changes: dict[str, Any] = {role: heard[unfolded[role]][pair] for role in roles}
            if "ci" in changes:
                changes["ci_transcript"] = self._ci_transcript(changes["ci"], reading.reference_transcripts)
            again.append(replace(reading, **changes))
        return again

    def _ask(self, asking: _Asking) -> _Heard:
        """Get every listener's readings.

        The phoneme listener goes first. A Whisper model then decodes from its encoder pass, while any worker
        processes score the phonemes.
        """
        kinds: dict[Listener, type] = {self._phonemes: PhonemeReading, self._scanner: TimedPhones}
        begun: dict[Listener, Callable[[], dict[Pair, Any]]] = {}
        for listener in sorted(asking, key=lambda listener: listener is not self._phonemes):
            kind = kinds.get(listener, WhisperReading)
            begun[listener] = self._cache.begin(listener, kind, list(asking[listener]))
        return {listener: finish() for listener, finish in begun.items()}

    def _ci_transcript(self, estimate: WhisperReading, exact: tuple[str, str] | None) -> str:
        return self._ci_choice(*(exact or (estimate.transcript, estimate.detected_transcript)))

    def _ci_choice(self, forced: str, detected: str) -> str:
        return forced if self._options.ci_english else detected

    def _reference_transcripts(self, audio: Callable[[], Audio] | None, tag: str) -> tuple[str, str] | None:
        """Transcribe as upstream does: with the language forced, and with it detected."""
        if (reference := self._reference) is None or audio is None:
            return None
        samples = resample(audio())

        def transcript(language: str | None) -> str:
            transcribe = partial(reference.transcribe, samples, language)
            return self._cache.once(reference, str, transcribe, samples_digest(samples), language)

        with reporting_a_full_gpu():
            return transcript(find_language(tag).code), transcript(None)

    def _warm_up(self, _lane: int) -> None:
        """Hear the probes, so that a GPU loads its libraries and kernels while the workers are starting."""
        speeches = [speech for _, speech in read_probes()]
        with torch.inference_mode():
            self._phonemes.logits([(speech, PROBE_LANGUAGE) for speech in speeches])
            for whisper in dict.fromkeys(self._whispers.values()):
                whisper.warm_up()

    def _checked_plan(self, whisper: WhisperListener) -> CheckedPlan:
        def check() -> CheckedPlan:
            self._say(f"Checking how far {whisper.name} can be folded.")
            checked = whisper.check_plans()
            self._say(f"{whisper.name} {checked.outcome}.")
            return checked

        if known := KNOWN_PLANS.get(whisper.revision):
            return CheckedPlan(known, ())
        return self._cache.once(whisper, CheckedPlan, check, "fold plan")


def _span(speech: Speech) -> dict[str, Any]:
    """Return when the sound starts and ends, without the margins around it."""
    margin_s = MARGIN_SAMPLES / RATE
    start_s, end_s = speech.offset_s + margin_s, speech.offset_s + speech.duration_s - margin_s
    return {"start_s": round(max(start_s, 0.0), 2), "end_s": round(max(end_s, 0.0), 2)}


def _load(options: JudgeOptions) -> tuple[dict[str, WhisperListener], PhonemeListener]:
    """Load the Whisper model of each role, and the phoneme listener.

    All models are found first, and one with two roles is loaded once.
    """
    find_once, load_once = cache(find), cache(WhisperListener)
    checkpoints = {role: find_once(name) for role, name in options.models.items()}
    whispers = {role: load_once(checkpoints[role]) for role in checkpoints if role in WHISPERS}
    return whispers, PhonemeListener(checkpoints["phonemes"], whispers.values())


@contextmanager
def _naming_other_panels(options: JudgeOptions) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        others = [Mention("panel", name) for name in PANELS if name != options.name]
        raise ModelError(
            f"The {options.name} panel ",
            error,
            " Check the model's name and the connection to the Hugging Face hub, give a folder that holds "
            "the model, or choose ",
            *listed(others, " or "),
            ".",
        ) from error
