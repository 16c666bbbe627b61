"""A loaded panel, which gives a reading of each clip and text, through the cache."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from evalkit.audio.speech import MARGIN_SAMPLES, RATE, Speech, resample
from evalkit.audio.wav import Audio
from evalkit.judges import PanelRecord
from evalkit.listeners.batches import reporting_a_full_gpu
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.lanes import Lanes, open_lane
from evalkit.listeners.layers.cpu import release_freed_memory
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import CI_MODEL, READINGS_VERSION, REFERENCE_ENGINE, Clip
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.phonemes.scanner import PhoneScanner
from evalkit.listeners.reading_cache import Pair, ReadingCache, samples_digest
from evalkit.listeners.roles import ROLES, WHISPERS, Listener
from evalkit.listeners.whisper.fold_check import KNOWN_PLANS, CheckedPlan, read_probes
from evalkit.listeners.whisper.folding import FULL_WINDOW, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.readings import PhonemeReading, Reading, TimedPhones, WhisperReading
from evalkit.store.cache import digest
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import NO_TEXT, tokenize
from evalkit.workers import Resident

_Asking = Mapping[Listener, Collection[Pair]]
_Heard = dict[Listener, dict[Pair, Any]]


class Panel(Resident):
    lanes: Lanes
    """What `load_panel` has opened for this panel to hear in. A worker's copy has none."""

    def __init__(self, options: JudgeOptions, checkpoints: Mapping[str, Checkpoint]) -> None:
        """Open the model of each role. One with two roles is opened once. Call `move` before any reading."""
        self._options, self._checkpoints = options, checkpoints
        self._cache = ReadingCache(options.cache)
        open_once = cache(WhisperListener)
        self._whispers = {role: open_once(checkpoints[role]) for role in checkpoints if role in WHISPERS}
        self._phonemes = PhonemeListener(checkpoints["phonemes"], self._whispers.values())
        self._scanner = PhoneScanner(self._phonemes)
        self.listeners: dict[str, Listener] = {**self._whispers, "phonemes": self._phonemes}
        self._checks: dict[str, CheckedPlan] = {}

    def gpu_bytes(self) -> int:
        return sum(listener.gpu_bytes() for listener in set(self.listeners.values()))

    def move(self, device: torch.device, device_name: str, precision: torch.dtype) -> None:
        self.device, self._device_name, self._precision = device, device_name, precision
        for listener in dict.fromkeys(self.listeners.values()):
            listener.move(device, precision)
            release_freed_memory()
        self._reference = None
        if self._options.engine == REFERENCE_ENGINE:
            from evalkit.listeners.whisper.reference import ReferenceEngine

            self._reference = ReferenceEngine(self._whispers["ci"], device)

    def fold(self, say: Callable[[str], None]) -> None:
        """Have each Whisper skip as much of its padding as it can bear."""
        for whisper in dict.fromkeys(self._whispers.values()):
            self._checks[whisper.name] = self._checked_plan(whisper, say)
            whisper.plan = self._checks[whisper.name].plan

    @property
    def has_full_window(self) -> bool:
        return any(whisper.plan == FULL_WINDOW for whisper in self._whispers.values())

    def loader(self) -> Callable[[], "Panel"]:
        plans = {role: whisper.plan for role, whisper in self._whispers.items()}
        return partial(self._in_worker, self._options, self._checkpoints, self.device, self._precision, plans)

    @classmethod
    def _in_worker(
        cls,
        options: JudgeOptions,
        checkpoints: Mapping[str, Checkpoint],
        device: torch.device,
        precision: torch.dtype,
        plans: Mapping[str, FoldPlan],
    ) -> "Panel":
        """Load a copy, and have it hear the probes, so that a GPU loads its libraries and kernels."""
        with reporting_a_full_gpu():
            open_lane(device)
            panel = cls(options, checkpoints)
            panel.move(device, str(device), precision)
        for role, plan in plans.items():
            panel._whispers[role].plan = plan
        probes = [(speech, [tokenize(text)]) for text, speech in read_probes()]
        for listener in panel._in_turn(set(panel.listeners.values())):
            listener.read(probes)
        return panel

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
        """Get every listener's readings."""
        kinds: dict[Listener, type] = {self._phonemes: PhonemeReading, self._scanner: TimedPhones}
        heard: _Heard = {}
        for listener in self._in_turn(asking):
            if self.device.type == "cpu":
                release_freed_memory()
            kind = kinds.get(listener, WhisperReading)
            heard[listener] = self._cache.ask(listener, kind, list(asking[listener]))
        return heard

    def _in_turn(self, listeners: Collection[Listener]) -> list[Listener]:
        """Put the phoneme listener first, so that a Whisper model can decode from its encoder pass."""
        return sorted(listeners, key=lambda listener: listener is not self._phonemes)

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

    def _checked_plan(self, whisper: WhisperListener, say: Callable[[str], None]) -> CheckedPlan:
        def check() -> CheckedPlan:
            say(f"Checking how far {whisper.name} can be folded.")
            checked = whisper.check_plans()
            say(f"{whisper.name} {checked.outcome}.")
            return checked

        if known := KNOWN_PLANS.get(whisper.revision):
            return CheckedPlan(known, ())
        return self._cache.once(whisper, CheckedPlan, check, "fold plan")


def _span(speech: Speech) -> dict[str, Any]:
    """Return when the sound starts and ends, without the margins around it."""
    margin_s = MARGIN_SAMPLES / RATE
    start_s, end_s = speech.offset_s + margin_s, speech.offset_s + speech.duration_s - margin_s
    return {"start_s": round(max(start_s, 0.0), 2), "end_s": round(max(end_s, 0.0), 2)}
