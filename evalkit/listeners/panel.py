"""A loaded panel, which gives a reading of each clip and text, through the cache."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from evalkit.audio.speech import MARGIN_SAMPLES, RATE, Speech, resample
from evalkit.audio.wav import Audio
from evalkit.errors import Mention, ModelError, listed
from evalkit.judges import PanelRecord
from evalkit.listeners.batches import halves, reporting_a_full_gpu, side_by_side
from evalkit.listeners.checkpoints import find
from evalkit.listeners.device import choose_device
from evalkit.listeners.layers.cpu import release_freed_memory
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import CI_MODEL, PANELS, READINGS_VERSION, REFERENCE_ENGINE, Clip
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.phonemes.scanner import PhoneScanner
from evalkit.listeners.reading_cache import Pair, ReadingCache, samples_digest
from evalkit.listeners.roles import ROLES, WHISPERS, Listener
from evalkit.listeners.whisper.fold_check import CheckedPlan
from evalkit.listeners.whisper.folding import FULL_WINDOW
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.reference import ReferenceEngine
from evalkit.readings import PhonemeReading, Reading, TimedPhones, WhisperReading
from evalkit.store.cache import digest
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText
from evalkit.workers import worker_count

CHUNK_SECONDS = {"cpu": 120.0, "cuda": 2_400.0}
"""The panel is handed this much audio at a time, to sort into batches. A killed run loses one chunk."""
SLOW_PATH_FACTOR = 20
MIN_CLIPS_TO_SPLIT = 4
"""The fewest clips that a CPU splits into two halves, to hear them in parallel."""

_NO_TEXT = TokenizedText("", "", ())
_Asking = Mapping[Listener, Collection[Pair]]
_Heard = dict[Listener, dict[Pair, Any]]


class Panel:
    def __init__(self, options: JudgeOptions, say: Callable[[str], None]) -> None:
        self._options, self._say = options, say
        self._cache = ReadingCache(options.cache)
        with _naming_other_panels(options):
            self._whispers, self._phonemes = _load(options)
        self._scanner = PhoneScanner(self._phonemes)
        self.listeners: dict[str, Listener] = {**self._whispers, "phonemes": self._phonemes}
        ci, distinct = self._whispers["ci"], dict.fromkeys(self.listeners.values())
        exact_ci = options.engine == REFERENCE_ENGINE
        weights = sum(listener.gpu_bytes() for listener in distinct) + exact_ci * 2 * ci.gpu_bytes()
        self.device, self._device_name = choose_device(options.device, weights)
        precision = choose_precision(
            "float32" if options.exact or exact_ci else options.precision, self.device
        )
        self.workers = worker_count(self.device.type)
        say(f"Listening with the {options.name} panel on {self._device_name}.")
        self._checks: dict[str, CheckedPlan] = {}
        with reporting_a_full_gpu():
            for listener in distinct:
                listener.move(self.device, precision)
                release_freed_memory()
            self._reference = ReferenceEngine(ci) if exact_ci else None
            for whisper in () if options.exact else dict.fromkeys(self._whispers.values()):
                self._checks[whisper.name] = self._checked_plan(whisper)
                whisper.plan = self._checks[whisper.name].plan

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
        """How much audio to give `read` at once. The slow paths gain nothing from much."""
        slow = self._reference is not None or any(
            whisper.plan == FULL_WINDOW for whisper in self._whispers.values()
        )
        return CHUNK_SECONDS[self.device.type] / (SLOW_PATH_FACTOR if slow else 1)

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
        pairs = [(speech, _NO_TEXT) for speech in speeches]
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
        """Get every listener's readings, keeping the cores busy."""
        seconds = {speech: speech.duration_s for pairs in asking.values() for speech, _ in pairs}
        if seconds and self.device.type == "cpu":
            release_freed_memory()
        try:
            if self.device.type == "cuda" or len(seconds) < MIN_CLIPS_TO_SPLIT or torch.get_num_threads() % 2:
                return self._ask_about(set(seconds), asking)
            first, second = side_by_side([partial(self._ask_about, half, asking) for half in halves(seconds)])
            return {listener: first[listener] | second[listener] for listener in asking}
        finally:
            self._phonemes.whisper.encoder.forget()

    def _ask_about(self, clips: Collection[Speech], asking: _Asking) -> _Heard:
        """Get the readings of these clips.

        The phoneme listener goes first. A Whisper model then decodes from its encoder pass, while any worker
        processes score the phonemes.
        """
        kinds: dict[Listener, type] = {self._phonemes: PhonemeReading, self._scanner: TimedPhones}
        begun: dict[Listener, Callable[[], dict[Pair, Any]]] = {}
        for listener in sorted(asking, key=lambda listener: listener is not self._phonemes):
            kind = kinds.get(listener, WhisperReading)
            pairs = [pair for pair in asking[listener] if pair[0] in clips]
            begun[listener] = self._cache.begin(listener, kind, pairs)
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

    def _checked_plan(self, whisper: WhisperListener) -> CheckedPlan:
        def check() -> CheckedPlan:
            self._say(f"Checking how far {whisper.name} can be folded.")
            checked = whisper.check_plans()
            self._say(f"{whisper.name} {checked.outcome}.")
            return checked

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
    checkpoints = {role: find(name) for role, name in options.models.items()}
    load_once = cache(WhisperListener)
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
