"""How well `evalkit diff` and the seam warnings find faults that are cut into real speech.

    python benchmarks/waveform_diff.py FOLDER [slips] [takes] [speed] [seams]

FOLDER holds clips.csv, with the columns `audio` and `text`. The clips in even rows are the ones to tune on,
and those in odd rows are held out: `--tuning` measures the first half in place of the second.
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from evalkit.audio.seams import seam_warnings
from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import PCM16_SCALE, Audio, read_audio, to_pcm16
from evalkit.waveforms.diff.check import diff
from evalkit.waveforms.diff.difference import Kind

RATE = 24_000
EXCERPT = 4 * RATE
SIZES = (1, 2, 3, 10, 50, 100, 240, 555, 1000, 1920, 2000)
TRIALS_A_CLIP = 7
SEAMS_A_CLIP = 100
TOLERANCE_S = 0.02
SPEECH_DB, PAUSE_DB = -25, -45
"""Against the clip's loudest 25 ms: speech lies above the first, and a pause below the second."""
APART = round(0.08 * RATE)
FAULT = 555
CHUNK = 48_000
FILLINGS = ("stale", "repeat", "zeros")

Edit = tuple[int, int]
"""A place in the original, and how many samples are inserted there, or lost from there on."""
random = np.random.default_rng(0)


def edited(samples: np.ndarray, edits: list[Edit], filling: str | None = None) -> np.ndarray:
    pieces, done = [], 0
    for at, size in edits:
        pieces.append(samples[done:at])
        if size > 0:
            how = filling or random.choice(FILLINGS)
            back = size if how == "repeat" and size < at else int(random.integers(size + 2400, size + CHUNK))
            pieces.append(np.take(samples, np.arange(size) + at - back, mode="wrap") * (how != "zeros"))
        done = at + max(-size, 0)
    return np.concatenate([*pieces, samples[done:]])


def noisy(samples: np.ndarray, down_db: float = 40) -> np.ndarray:
    return samples + random.normal(0, samples.std() * 10 ** (-down_db / 20), len(samples))


def rounded(samples: np.ndarray) -> np.ndarray:
    return to_pcm16(samples) / PCM16_SCALE


def level_db(samples: np.ndarray) -> np.ndarray:
    power = power_envelope(samples, RATE // 40)
    return 10 * np.log10(power / power.max() + 1e-20)


def any_size() -> int:
    size = random.choice(SIZES) if random.random() < 0.5 else random.integers(1, 2001)
    return int(size * random.choice([-1, 1]))


def slip_scenarios(clip: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[Edit]]]:
    """Yield each scenario's name, A, B and the truth. A is four seconds of the clip."""
    first = random.integers(max(len(clip) - EXCERPT, 1))
    a = clip[first : first + EXCERPT]
    level = level_db(a)
    places = np.arange(RATE // 4, len(a) - RATE // 2)
    speech, pauses = places[level[places] > SPEECH_DB], places[level[places] < PAUSE_DB]
    at, size = int(random.choice(speech)), any_size()
    one = [(at, size)]
    yield "one slip", a, edited(a, one), one
    yield "one slip, noise", a, noisy(edited(a, one)), one
    yield "one slip, noise 20 dB down", a, noisy(edited(a, one), 20), one
    quiet = a * 0.005 / np.abs(a).max()
    yield "one slip, peak 0.005 in 16 bits", rounded(quiet), rounded(edited(quiet, one)), one
    yield "one slip, peak 0.005, noise", rounded(quiet), rounded(noisy(edited(quiet, one))), one
    resumes = speech + max(-size, 0) + APART
    at = int(random.choice(speech[level[resumes] > SPEECH_DB]))
    for name, second in (("two 80 ms apart", any_size()), ("two that cancel, 80 ms apart", -size)):
        two = [(at, size), (at + max(-size, 0) + APART, second)]
        yield name, a, edited(a, two), two
        yield f"{name}, noise", a, noisy(edited(a, two)), two
    spoken = a[speech[0] : speech[-1]]
    margin = int(random.integers(RATE // 50, RATE // 10))
    for name, at in (("start", margin), ("end", len(spoken) - margin - max(-size, 0))):
        yield (
            f"20 to 100 ms from the {name}, noise",
            spoken,
            noisy(edited(spoken, [(at, size)])),
            [(at, size)],
        )
    if len(pauses := pauses[(pauses > speech[0]) & (pauses < speech[-1] - APART)]):
        one = [(int(random.choice(pauses)), size)]
        yield "in a pause", a, edited(a, one), one
        yield "in a pause, noise", a, noisy(edited(a, one)), one


def measure_slips(clips: list[tuple[np.ndarray, str]]) -> None:
    counts: dict[str, Counter[str]] = {}
    for clip, _ in clips * TRIALS_A_CLIP:
        for name, a, b, truth in slip_scenarios(clip):
            slips = diff(a, b, rate=RATE).slips
            exact = [slip.samples for slip in slips] == [size for _, size in truth]
            pairs = [(slip, at / RATE) for slip, (at, _) in zip(slips, truth, strict=False)]
            timely = all(abs(slip.at_s - at) <= TOLERANCE_S for slip, at in pairs)
            spanned = all(s.earliest_s - TOLERANCE_S <= at <= s.latest_s + TOLERANCE_S for s, at in pairs)
            tally = counts.setdefault(name, Counter())
            tally.update(trials=1, exact=exact, timely=exact and timely, spanned=exact and spanned)
    print("| slips | trials | exact sizes | and within 20 ms | or of the stated span |")
    for name, tally in counts.items():
        print(f"| {name} | {tally['trials']} | {tally['exact']} | {tally['timely']} | {tally['spanned']} |")
    copies: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "unchanged": np.copy,
        "noise 40 dB down": noisy,
        "noise 20 dB down": lambda a: noisy(a, 20),
        "noise 10 dB down": lambda a: noisy(a, 10),
        "noise that follows the signal": lambda a: a * random.normal(1, 0.1, len(a)),
        "peak 0.005 in 16 bits": lambda a: rounded(a * 0.005 / np.abs(a).max()),
    }
    for name, copy in copies.items():
        diffs = [diff(clip, copy(clip), rate=RATE) for clip, _ in clips]
        shifted = sum(any(span.samples for span in one.lag) or not one.lag for one in diffs)
        print(f"False slips or takes, {name}: {shifted} of {len(diffs)} copies")


def measure_takes(clips: list[tuple[np.ndarray, str]]) -> None:
    """Compare takes of one text: whole, and their first 0.8 s, which is as long as a one-word answer."""
    pairs = [(a, b) for (a, text), (b, other) in combinations(clips, 2) if text == other]
    for name, length in (("whole", None), ("first 0.8 s", round(0.8 * RATE))):
        kinds = Counter(str(diff(a[:length], b[:length], rate=RATE).kind) for a, b in pairs)
        print(f"Takes of one text, {name}: {kinds[Kind.DIFFERENT_TAKES]} of {len(pairs)} called so", kinds)


def measure_speed(clips: list[tuple[np.ndarray, str]]) -> None:
    joined = np.concatenate([clip for clip, _ in clips])
    a = np.resize(joined, 600 * RATE)
    edits = [(at, FAULT) for at in range(CHUNK, len(a) - CHUNK, CHUNK)]
    sides: dict[str, Callable[[], np.ndarray]] = {
        "identical": a.copy,
        f"{len(edits)} slips": lambda: edited(a, edits, "stale"),
        f"{len(edits)} slips, noise": lambda: noisy(edited(a, edits, "stale")),
        "noise that follows the signal": lambda: a * random.normal(1, 0.05, len(a)),
        "unrelated": lambda: a[::-1].copy(),
    }
    for name, make in sides.items():
        b, began = make(), time.process_time()
        result = diff(a, b, rate=RATE)
        seconds, sizes = time.process_time() - began, Counter(slip.samples for slip in result.slips)
        print(f"10 minutes, {name}: {seconds:.1f} s of CPU; {result.kind}, slips {dict(sizes)}")


def measure_seams(clips: list[tuple[np.ndarray, str]]) -> None:
    """Try the seam warnings with two chunks in each trial, so that their lengths give nothing away."""
    warned: Counter[str] = Counter()
    for clip, _ in clips:
        level = level_db(clip)
        places = np.arange(RATE // 4, len(clip) - RATE // 4)
        speech = places[(level[places] > SPEECH_DB) & (level[places + FAULT] > SPEECH_DB)]
        anywheres, ats = random.choice(places, SEAMS_A_CLIP), random.choice(speech, SEAMS_A_CLIP)
        for anywhere, at in zip(anywheres, ats, strict=True):
            trials = {"clean, anywhere": (clip, anywhere), "clean, in speech": (clip, at)}
            trials["lost"] = edited(clip, [(at, -FAULT)]), at
            for filling in FILLINGS:
                trials[filling] = edited(clip, [(at, FAULT)], filling), at + FAULT * random.integers(2)
            for name, (samples, seam) in trials.items():
                audio = Audio(samples.astype(np.float32), RATE)
                warned[name] += bool(seam_warnings(audio, (seam, len(samples) - seam)))
    trials_each = len(clips) * SEAMS_A_CLIP
    for name, count in warned.items():
        print(f"Seams, {name}: {count} of {trials_each} warned of ({count / trials_each:.2%})")


def main() -> None:
    parts = {"slips": measure_slips, "takes": measure_takes, "speed": measure_speed, "seams": measure_seams}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. By default all.")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    with (options.folder / "clips.csv").open(encoding="utf-8") as file:
        rows = [(read_audio(options.folder / row["audio"]), row["text"]) for row in csv.DictReader(file)]
    if any(audio.rate != RATE for audio, _ in rows):
        parser.error(f"Every clip must be at {RATE} Hz.")
    clips = [(audio.samples.astype(np.float64), text) for audio, text in rows]
    for name in options.parts or parts:
        global random
        random = np.random.default_rng(0)
        parts[name](clips if name in ("takes", "speed") else clips[not options.tuning :: 2])


if __name__ == "__main__":
    main()
