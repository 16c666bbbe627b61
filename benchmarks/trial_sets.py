"""The labelled sets on which the judge is fitted and measured, each as a run folder under WORK.

AUDIO holds `rhymes`, `commands` and `learners` (each a `trials.csv` with a `truth` column), and `qwen`,
`tts`, `mandarin` and `read-speech` (each a `clips.csv`). docs/accuracy.md names their sources.
"""

import csv
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from slurred_words import slurred_words

from evalkit.inputs.manifests.manifest import Clip, read_manifest
from evalkit.store.run_folder import RunFolder
from evalkit.text.english.dictionary import in_dictionary
from evalkit.text.english.pronounce import pronounce
from evalkit.text.tokenized import tokenize
from evalkit.workflows.calibrate.measure import Take, record_takes, suite_texts
from evalkit.workflows.judge.importing import import_clips

EDITS = ("swapped", "dropped", "added")
SYNTHETIC_VOICE = "en_US-ljspeech-medium"
SYNTHETIC_SENTENCES = 30
LONG_SENTENCES = 20
DIGIT_RUNS = 40
MANDARIN_CLIPS = 140
MANDARIN_SPEAKERS = tuple("012")
"""Those whose id begins so. The Mandarin head is not trained on them."""


def build(name: str, audio: Path, work: Path) -> RunFolder:
    """Make a set's run folder, or open it if it is there."""
    out = work / name
    if name == "synthetic":
        takes = _clean_and_changed(_readings(audio, SYNTHETIC_SENTENCES, 5, 12))
        return record_takes(takes, out, SYNTHETIC_VOICE)
    if name == "sandbox-words":
        return record_takes(_clean_and_changed(suite_texts("one-word")), out)
    if name == "sandbox-sentences":
        return record_takes(_clean_and_changed(_readings(audio, LONG_SENTENCES, 20, 26)), out)
    if name == "slurred":
        return slurred_words(_vocabulary(audio), out)
    if name == "digits":
        return record_takes(
            [Take(text, seed) for seed, text in enumerate(_digit_runs())], out, SYNTHETIC_VOICE
        )
    source = name.removesuffix("-edited")
    clips = _recorded(source, audio)
    if name != source:
        good = [clip for clip in clips if clip.extra["truth"] == "correct" and clip.language == "en"]
        clips = [edited for clip in good for edited in _edits(clip, audio)]
    return import_clips(clips, out, name=name)


def _recorded(name: str, audio: Path) -> list[Clip]:
    """Read a set's clips. Without labels they count as good. In `tts`, the system counts as the speaker."""
    clips = _manifest(audio, name.removesuffix("-hard"))
    if name.startswith("tts"):
        part = [clip for clip in clips if (clip.extra["part"] == "hard") == (name == "tts-hard")]
        clips = [replace(clip, extra={"speaker": clip.extra["system"]}) for clip in part]
    if name == "mandarin":
        unheard = [clip for clip in clips if clip.extra["speaker"].startswith(MANDARIN_SPEAKERS)]
        clips = random.Random(0).sample(unheard, MANDARIN_CLIPS)
    return [replace(clip, extra={"truth": "correct", **clip.extra}) for clip in clips]


def _manifest(audio: Path, source: str) -> list[Clip]:
    trials = audio / source / "trials.csv"
    return read_manifest(trials if trials.exists() else trials.with_name("clips.csv"))


def _digit_runs() -> Iterator[str]:
    """Yield codes with one digit two to four times in a row. A leading zero has them read digit by digit."""
    chance = random.Random(0)
    for _ in range(DIGIT_RUNS):
        run, *others = chance.sample("123456789", 4)
        others.insert(chance.randrange(4), run * chance.randint(2, 4))
        yield f"Your {chance.choice(['code', 'order', 'ticket', 'account'])} is 0{''.join(others)}."


def _clean_and_changed(texts: list[str]) -> list[Take]:
    faults = (None, "phoneme")
    return [Take(text, 2 * n + k, fault) for n, text in enumerate(texts) for k, fault in enumerate(faults)]


@cache
def _read_texts(audio: Path) -> list[str]:
    with (audio / "read-speech" / "clips.csv").open() as file:
        return [row["text"].lower() for row in csv.DictReader(file)]


def _readings(audio: Path, count: int, fewest: int, most: int) -> list[str]:
    """Draw sentences from the books that were read, for a Piper voice to say."""
    fitting = [text for text in _read_texts(audio) if fewest <= len(text.split()) <= most]
    plain = [text for text in fitting if all(map(in_dictionary, text.split()))]
    return [f"{text.capitalize()}." for text in random.Random(0).sample(plain, count)]


@cache
def _vocabulary(audio: Path) -> list[str]:
    words = {word for text in _read_texts(audio) for word in text.split()}
    return sorted(word for word in words if word.isalpha() and len(word) > 1 and in_dictionary(word))


def _near_words(word: str, audio: Path) -> list[str]:
    """Return everyday words that are one phoneme away as usually said, and never sound the same."""
    readings = pronounce(word)
    return [
        other
        for other in _vocabulary(audio)
        if Levenshtein.distance(readings[0], pronounce(other)[0]) == 1
        and not set(readings) & set(pronounce(other))
    ]


def _edits(clip: Clip, audio: Path) -> Iterator[Clip]:
    """Yield the clip with wrong texts, in which a random word is swapped for a near one, dropped or added."""
    chance = random.Random(clip.id)
    text = tokenize(clip.text)
    words = [word for word in text.words if word.written.isalpha() and in_dictionary(word.written)]
    choices: dict[str, Callable[[str], list[str]]] = {
        "swapped": lambda word: _near_words(word.lower(), audio),
        "dropped": lambda word: [""],
        "added": lambda word: [f"{chance.choice(chance.choice(_read_texts(audio)).split())} {word}"],
    }
    for kind in EDITS:
        shuffled = chance.sample(words, len(words))
        word, options = next((word, others) for word in shuffled if (others := choices[kind](word.written)))
        new = chance.choice(options)
        edited = " ".join(f"{text.text[: word.start]}{new}{text.text[word.end :]}".split())
        extra = {"truth": "wrong", "fault": kind, "word": new.split()[0] if new else word.written}
        yield replace(clip, id=f"{clip.id}-{kind}", text=edited, extra={**clip.extra, **extra})


def draw(audio: Path, source: str, count: int, keep: Callable[[Clip], bool] = lambda _: True) -> list[Clip]:
    """Return every trial of `count` random recordings of a set. A larger draw contains a smaller one."""
    trials: dict[Path | None, list[Clip]] = {}
    for clip in _manifest(audio, source):
        trials.setdefault(clip.audio, []).append(replace(clip, id=f"{source}-{clip.id}"))
    shuffled = random.Random(0).sample(list(trials.values()), len(trials))
    return [
        clip for group in islice((group for group in shuffled if keep(group[0])), count) for clip in group
    ]
