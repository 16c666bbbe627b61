"""False alarms and catches of the flaw checks, and the speaker model's equal error rate.

    python benchmarks/flaws.py AUDIO [--work FOLDER]

Clips go into run folders under FOLDER and are heard as `evalkit judge` hears them, without the panel:
each is taken to say its text. A second call resumes. It needs the sandbox extra.
"""

import argparse
import csv
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from random import Random

import numpy as np
from scipy.signal import fftconvolve

from evalkit.audio.embeddings import unpack
from evalkit.audio.frames import RATE, frames_of
from evalkit.audio.speech import RATE as SPEECH_RATE
from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio, as_wav, read_audio, wav_bytes
from evalkit.faults.catalogue import FAULTS, faults_with
from evalkit.faults.recording import Recording
from evalkit.faults.splices import pass_through_codec
from evalkit.listeners.options import JudgeOptions
from evalkit.records import FlawKind, Judgement, Result, Sample, Verdict
from evalkit.sandbox.voice import DEFAULT_VOICE, SECOND_VOICE, cached_voice
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta
from evalkit.workflows.judge.flaw_finding import with_flaws
from evalkit.workflows.judge.optional_listening import OptionalListeners
from evalkit.workflows.judge.run_readings import RunReadings

PIPER_VOICES = (DEFAULT_VOICE, SECOND_VOICE)
PIPER_SENTENCES, PIPER_WORDS = 20, 50
CLIPS_PER_SPEAKER = {"read-speech": 16, "mandarin": 2}
LENGTHS_S = (1.6, 2.0, 3.0, 5.0)
NEED_MORE_THAN_THE_SIGNAL = (FlawKind.VOICE_CHANGE, FlawKind.OTHER_VOICE, FlawKind.LEVEL, FlawKind.STALL)
NOISE_DB = -30.0
LIKE_PITCH = 1.1
EVERY = 5
"""One clip in so many is made quiet, or given to another speaker, so that the rest stay usual."""


@dataclass(frozen=True)
class Clip:
    id: str
    load: Callable[[], Audio]
    text: str
    language: str = "en"
    speaker: str = ""
    reference: Path | None = None
    part: str = ""


class Bench:
    def __init__(self, work: Path) -> None:
        self._work = work
        self._listeners = {
            voice: OptionalListeners(JudgeOptions(panel="small", voice_model=None if voice else "none"))
            for voice in (True, False)
        }

    def hear(self, name: str, clips: Sequence[Clip], *, voice: bool = True) -> tuple[RunFolder, dict]:
        run = RunFolder.create(self._work / name, RunMeta(suite=name))
        stored = {sample.id for sample in run.samples()}
        for clip in (clip for clip in clips if clip.id not in stored):
            audio = clip.load()
            sample = Sample(
                clip.id,
                clip.text,
                None,
                order=NEXT_ORDER,
                language=clip.language,
                extra={} if clip.reference else {"speaker": clip.speaker},
                ref_audio=clip.reference and run.add_reference(as_wav(clip.reference)),
            )
            run.add_sample(sample, wav_bytes(audio.samples, audio.rate))
        return run, self._listeners[voice].listen(RunReadings(run, saving=True), run.samples(), {})

    def judge(self, name: str, clips: Sequence[Clip], *, voice: bool = True) -> list[Judgement]:
        run, records = self.hear(name, clips, voice=voice)
        results = [Result(sample, Judgement(Verdict.CORRECT, "")) for sample in run.samples()]
        by_id = {
            result.sample.id: result.judgement
            for result in with_flaws(RunReadings(run), records, results, whole=True)
        }
        return [by_id[clip.id] for clip in clips]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def recorded(folder: Path, table: str = "clips.csv") -> list[Clip]:
    return [
        Clip(
            row.get("id") or Path(row["audio"]).stem,
            partial(read_audio, folder / row["audio"]),
            row["text"].capitalize() if row["text"].isupper() else row["text"],
            row.get("language", "en"),
            row.get("speaker") or row.get("ref_audio", ""),
            folder / row["ref_audio"] if "ref_audio" in row else None,
            row.get("system") or row.get("flaw") or folder.name,
        )
        for row in rows_of(folder / table)
    ]


def held_out(folder: Path) -> list[Clip]:
    """Return clips of speakers that were used neither for the thresholds nor by tools/flaw_speech.py."""
    by_speaker = defaultdict(list)
    for clip in recorded(folder):
        by_speaker[clip.speaker].append(clip)
    return [
        clip
        for name in sorted(by_speaker)[1::2]
        for clip in by_speaker[name][: CLIPS_PER_SPEAKER[folder.name]]
    ]


def spoken(texts: Sequence[str]) -> list[Clip]:
    return [
        Clip(f"{name}-{seed}", lambda n=name, t=text, s=seed: cached_voice(n).speak(t, s), text, speaker=name)
        for name in PIPER_VOICES
        for seed, text in enumerate(texts)
    ]


@cache
def pitch_hz(clip: Clip) -> float:
    frames = frames_of(clip.load())
    correlation = np.fft.irfft(np.sqrt(frames.power[(frames.level_db > -10) & (frames.periodicity > 0.3)]))
    return float(np.median(RATE / (RATE // 400 + correlation[:, RATE // 400 : RATE // 65].argmax(1))))


def stranger(clip: Clip, clips: Sequence[Clip], *, alike: bool = False) -> Clip:
    """Pick a clip by another speaker. With `alike`, of similar pitch, since the sets do not give sex."""
    others = [other for other in clips if other.speaker != clip.speaker]
    if alike:
        apart = {other: abs(np.log(pitch_hz(other) / pitch_hz(clip))) for other in others}
        others = [other for other in others if apart[other] <= max(np.log(LIKE_PITCH), min(apart.values()))]
    return Random(clip.id).choice(others)


def impaired(clip: Clip, name: str, other: Callable[[], Clip] | None = None) -> Clip:
    def load() -> Audio:
        recording = Recording(clip.load(), other_voice=other and other().load)
        made = FAULTS[name].make(recording, Random(f"{clip.id} {FAULTS[name].key}"))
        assert made
        return made.audio

    return replace(clip, load=load)


def over_a_line(clip: Clip) -> Clip:
    """Add faint noise, and then pass the clip through a codec."""

    def load() -> Audio:
        audio, random = clip.load(), Random(clip.id)
        noise = np.random.default_rng(random.getrandbits(32)).standard_normal(len(audio.samples))
        noisy = audio.samples + noise * audio.samples.std() * 10 ** (NOISE_DB / 20)
        return pass_through_codec(Recording(Audio(noisy, audio.rate)), random).audio

    return replace(clip, load=load)


def in_a_room(clip: Clip) -> Clip:
    """Add reverberation that lasts 0.3 to 0.8 s, and is up to 10 dB below the direct sound."""

    def load() -> Audio:
        audio, random = clip.load(), np.random.default_rng(Random(clip.id).getrandbits(32))
        decay = np.logspace(0, -3, round(random.uniform(0.3, 0.8) * audio.rate))
        response = random.standard_normal(len(decay)) * decay
        response *= 10 ** (random.uniform(-10, 0) / 20) / np.linalg.norm(response)
        response[0] = 1
        return Audio(fftconvolve(audio.samples, response / 2), audio.rate)

    return replace(clip, load=load)


def share(hits: Iterable[bool]) -> str:
    counts = Counter(hits)
    return f"{counts[True]}/{counts.total()} = {counts[True] / counts.total():.1%}" if counts else "-"


def has(judgement: Judgement, kind: FlawKind) -> bool:
    return any(flaw.kind is kind for flaw in judgement.flaws)


def false_alarms(bench: Bench, sets: dict[str, list[Clip]]) -> Iterator[str]:
    for name, clips in sets.items():
        judged = bench.judge(name, clips)
        for part in dict.fromkeys(clip.part for clip in clips):
            in_part = [judgement for clip, judgement in zip(clips, judged, strict=True) if clip.part == part]
            kinds = Counter(str(flaw.kind) for judgement in in_part for flaw in judgement.flaws)
            unchecked = Counter(
                str(kind) for judgement in in_part for kind in judgement.unchecked if kind != FlawKind.STALL
            )
            flawed = share(bool(judgement.flaws) for judgement in in_part)
            yield f"{part or name}: {flawed} {dict(kinds)}; unchecked {dict(unchecked)}"


def catches(bench: Bench, tts: list[Clip], qwen: list[Clip], languages: list[Clip]) -> Iterator[str]:
    clips = tts + qwen

    def line(name: str, kind: FlawKind, pairs: list[tuple[Clip, Judgement]]) -> str:
        parts = dict.fromkeys(clip.part for clip, _ in pairs)
        each = [
            f"{part} {share(has(judgement, kind) for c, judgement in pairs if c.part == part)}"
            for part in parts
        ]
        return f"{name}: {share(has(judgement, kind) for _, judgement in pairs)}; {', '.join(each)}"

    def tried(name: str, kind: FlawKind, made: list[Clip], *, voice: bool = True) -> str:
        return line(name, kind, list(zip(made, bench.judge(name, made, voice=voice), strict=True)))

    for kind in (kind for kind in FlawKind if kind not in NEED_MORE_THAN_THE_SIGNAL):
        for fault in faults_with(kind):
            made = [impaired(clip, fault.name, partial(stranger, clip, tts)) for clip in clips + languages]
            yield tried(fault.name, kind, made, voice=False)
            if kind in (FlawKind.CHOPPY, FlawKind.OVERLAP):
                yield tried(f"{fault.name}-over-a-line", kind, list(map(over_a_line, made)), voice=False)
    for alike, suffix in ((False, ""), (True, "-alike")):
        other = {clip: partial(stranger, clip, tts, alike=alike) for clip in clips}
        made = [impaired(clip, "second-speaker", other[clip]) for clip in clips]
        yield tried(f"second-speaker{suffix}", FlawKind.VOICE_CHANGE, made)
        made = [replace(clip, reference=other[clip]().reference) for clip in tts]
        yield tried(f"other-reference{suffix}", FlawKind.OTHER_VOICE, made)
    pairs = []
    for name, good in (("tts", tts), ("qwen", qwen)):
        made = [clip if n % EVERY else impaired(clip, "quiet") for n, clip in enumerate(good)]
        pairs += list(zip(made, bench.judge(f"quiet-{name}", made, voice=False), strict=True))[::EVERY]
    yield line("quiet", FlawKind.LEVEL, pairs)


def intruders(bench: Bench, clips: list[Clip], tts: list[Clip]) -> Iterator[str]:
    """Mix other speakers' clips in with each speaker who has a usual voice, and count those found."""
    counts = Counter(clip.speaker for clip in clips)
    regulars = [clip for clip in clips if counts[clip.speaker] >= 3 * EVERY]
    for alike, name in ((False, "intruder"), (True, "intruder-alike")):
        others = [
            replace(
                stranger(clip, tts, alike=alike), id=f"for-{clip.id}", speaker=clip.speaker, reference=None
            )
            for clip in regulars[::EVERY]
        ]
        judged = bench.judge(name, others + regulars)[: len(others)]
        yield f"{name}: {share(has(judgement, FlawKind.OTHER_VOICE) for judgement in judged)}"


def equal_error_rate(same: np.ndarray, different: np.ndarray) -> float:
    return min(max(np.mean(same < line), np.mean(different >= line)) for line in same)


def by_length(bench: Bench, tts: list[Clip]) -> Iterator[str]:
    """Compare each cloned voice with its own reference and with all the others, at several lengths."""

    def start(clip: Clip, length_s: float) -> Audio:
        return Audio(prepare(clip.load()).samples[: int(length_s * SPEECH_RATE)], SPEECH_RATE)

    voices = {clip.speaker: pitch_hz(clip) for clip in tts}
    for length_s in (*LENGTHS_S, None):
        cut = (
            [replace(clip, load=partial(start, clip, length_s), text="") for clip in tts] if length_s else tts
        )
        run, records = bench.hear(f"first-{length_s}" if length_s else "tts", cut)
        rows = {row["sample"]: row for row in run.iter_readings(records["voice"]["key"]) if row["reading"]}
        heard = [clip for clip in tts if clip.id in rows]
        references = {clip.speaker: unpack(rows[clip.id]["reference"]["embedding"]) for clip in heard}
        embeddings = np.array([unpack(rows[clip.id]["reading"]["embedding"]) for clip in heard])
        scores = embeddings @ np.array(list(references.values())).T
        same = np.array([[clip.speaker == name for name in references] for clip in heard])
        ratios = np.array([[voices[clip.speaker] / voices[name] for name in references] for clip in heard])
        alike = ~same & (np.abs(np.log(ratios)) <= np.log(LIKE_PITCH))
        every, like = (equal_error_rate(scores[same], scores[others]) for others in (~same, alike))
        yield f"{length_s or 'whole'}: {every:.1%}, at a like pitch {like:.1%}; {len(heard)} clips"


def examples(bench: Bench, folder: Path) -> Iterator[str]:
    flawed = {row["id"] for row in rows_of(folder / "trials.csv") if row["flaw"]}
    clips = recorded(folder, "trials.csv")
    for clip, judgement in zip(clips, bench.judge("faults", clips), strict=True):
        if clip.id in flawed or judgement.flaws:
            wanted = clip.part if clip.id in flawed else "none"
            yield f"{clip.id}, wanted {wanted}: {[f'{flaw.kind}: {flaw.reason}' for flaw in judgement.flaws]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--work", type=Path, default=Path("reports/flaws"))
    arguments = parser.parse_args()
    audio, bench = arguments.audio, Bench(arguments.work)
    sets = {name: recorded(audio / name) for name in ("tts", "qwen")}
    sets |= {name: held_out(audio / name) for name in CLIPS_PER_SPEAKER}
    tts, qwen = sets["tts"], sets["qwen"]
    # The other half of these texts were in view when the limits were set.
    languages = sets["tts-languages"] = [
        clip for clip in recorded(audio / "tts-languages") if zlib.crc32(clip.text.encode()) % 2
    ]
    sets["rooms"] = [replace(in_a_room(clip), part="", reference=None) for clip in tts + qwen]
    words = dict.fromkeys(row["text"] for row in rows_of(audio / "rhymes" / "trials.csv"))
    sets["piper-sentences"] = spoken(list(dict.fromkeys(clip.text for clip in tts))[:PIPER_SENTENCES])
    sets["piper-words"] = spoken(list(words)[:PIPER_WORDS])
    sections = {
        "Untouched clips with any flaw": false_alarms(bench, sets),
        "Caught": catches(bench, tts, qwen, languages),
        "Caught against the usual voice": intruders(bench, qwen + sets["read-speech"], tts),
        "Equal error rate, by seconds of audio": by_length(bench, tts),
        "Examples": examples(bench, audio / "faults"),
    }
    for title, lines in sections.items():
        print(f"\n{title}")
        for line in lines:
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
