"""Plan synthetic speech whose sounds are known, for training the phoneme head and fitting the verdict.

    python tools/speech/plan_speech.py AUDIO OUT

AUDIO holds the manifests of recorded speech whose sentences are reused. The plan goes to OUT/clips.csv,
and speak_plan.py synthesises it. Only the espeak-ng rows are spoken here. A language model wrote the
texts in texts/ and in benchmarks/spoken_forms/.

This needs the espeak-ng program and these packages: phonemizer, wordfreq, fugashi, unidic-lite, jaconv,
mojimoji, cn2an, jieba, pypinyin, ordered-set, addict, and misaki (whose own dependencies are not needed).
"""

import argparse
import csv
import io
import re
import subprocess
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, cycle
from pathlib import Path
from random import Random

import soundfile
from form_trials import Trial, code_trials, listed_trials, spelled_out
from kokoro_phonemes import UnspeakableTextError, join_phonemes, kokoro_input, pronounce
from phoneme_faults import SOUND, FaultMaker, load_lexicon
from speak_plan import write_clip

Row = dict[str, str | int | float]

TEXTS = Path(__file__).parent / "texts"
COLUMNS = (
    *("audio", "text", "language", "speaker", "system", "part", "phonemes", "speed"),
    *("fault", "at", "class", "pronunciations"),
)
HEAD_CLIPS = {
    "en": 380, "ko": 200, "es": 130, "it": 130, "pt": 130, "ja": 140,
    "de": 110, "fr": 120, "ru": 120, "zh": 160,
}  # fmt: skip
JUDGED_CLIPS = {"verdict": 2900, "test": 700}
ENGLISH_SHARE = 0.35
FAULT_SHARE = 0.4
FAULT_WEIGHTS = {
    "unclear": 24, "changed": 19, "lost": 15, "repeat": 11, "stutter": 9, "extra": 13, "filler": 18,
}  # fmt: skip
# Kokoro says about 16 symbols a second, so a phrase lasts 2 to 6 seconds.
PHRASE_SYMBOLS = range(28, 96)
HEAD_CLIP_SYMBOLS = 170
"""Phrases are joined until a clip has this many, because Kokoro makes one long clip faster than several."""
ESPEAK_HEAD_CLIPS, ESPEAK_VERDICT_CLIPS = 250, 14
"""The head's are Korean, for want of real speech. The verdict's are in each of `ESPEAK_READS`."""
ESPEAK_READS = ("de", "fr", "es", "it", "pt", "ru", "ko")
ESPEAK_VARIANTS = ("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")
ENGLISH_NAMES = (
    "Michael", "Jennifer", "William", "Chicago", "Facebook", "Windows", "Twitter", "Amazon", "Washington",
    "Oxford", "Jackson", "Smith", "Broadway", "Firefox", "Playstation", "weekend", "software", "download",
    "meeting", "feedback", "online", "smartphone", "thriller",
)  # fmt: skip

# A voice's first letter is its language. Spanish, French, Italian and Portuguese have too few to split.
SCARCE_VOICES = "ef_dora em_alex em_santa ff_siwis if_sara pf_dora pm_alex pm_santa"
VOICES = {
    "head": "af_alloy af_aoede af_bella af_jessica af_nicole af_sky am_adam am_echo am_fenrir am_onyx "
    "bf_alice bf_lily bm_daniel bm_lewis hf_alpha hm_psi jf_alpha jf_nezumi jm_kumo "
    f"zf_xiaobei zf_xiaoyi zm_yunjian zm_yunxia {SCARCE_VOICES}",
    "verdict": "af_heart af_kore af_nova af_river am_eric am_michael am_santa bf_emma bm_fable bm_george "
    f"hm_omega jf_gongitsune zf_xiaoxiao zf_xiaoni zm_yunxi {SCARCE_VOICES}",
    "test": "af_sarah am_liam am_puck bf_isabella hf_beta im_nicola jf_tebukuro zm_yunyang",
}
NATIVE_VOICES = {"en": "ab", "es": "e", "fr": "f", "it": "i", "pt": "p", "ja": "j", "zh": "z"}
BORROWED_VOICES = {
    "en": "ab", "es": "eiph", "fr": "fiph", "it": "ieph", "pt": "peih", "ja": "jzh", "zh": "z",
    "de": "ibhe", "ru": "iephf", "ko": "jzhi",
}  # fmt: skip


def part_of_word(word: str) -> str:
    """Assign a single word to one of the judged parts, so that they do not share it as a text."""
    return "verdict" if zlib.crc32(word.lower().encode()) % 100 < 90 else "test"


def read_lines(name: str) -> list[str]:
    return (TEXTS / name).read_text(encoding="utf-8").splitlines()


def recorded_sentences(audio: Path, language: str) -> list[str]:
    """Return the sentences of the manifests in one language, and their clauses."""
    texts = set()
    for folder in ("languages", "mandarin", "crowd"):
        with (audio / folder / "clips.csv").open(encoding="utf-8", newline="") as file:
            texts |= {row["text"] for row in csv.DictReader(file) if row["language"] == language}
    clauses = {clause.strip() for text in texts for clause in re.split(r"(?<=[,;.]) |(?<=[，。、])", text)}
    return sorted(text for text in texts | clauses if text and not re.search(r"\d", text))


class Planner:
    """Plans the clips of one language in one part."""

    def __init__(self, language: str, part: str, skipped: Counter[str]) -> None:
        self.language = language
        self.part = part
        self.skipped = skipped
        self.rng = Random(f"{language} {part}")
        self.lexicon = load_lexicon(language)
        self.answers = (TEXTS / "en_answers.txt").read_text(encoding="utf-8").split()
        voices = VOICES[part].split()
        self.native = [voice for voice in voices if voice[0] in NATIVE_VOICES.get(language, "")]
        self.borrowed = [voice for voice in voices if voice[0] in BORROWED_VOICES[language]]
        firsts = [self.rng.choice(self.native or self.borrowed) for _ in range(8)]
        pairs = [{first, self.rng.choice(self.borrowed)} for first in firsts]
        self.blends = ["+".join(sorted(pair)) for pair in pairs]

    def choose_speaker(self) -> str:
        return self.rng.choice(
            self.rng.choices((self.native or self.borrowed, self.blends, self.borrowed), (5, 3, 2))[0]
        )

    def row(self, text: str, fault: str = "", trial: Trial | None = None) -> Row | None:
        """Plan one clip, or return None if the text cannot be spoken or cannot take the fault."""
        speaker = self.choose_speaker()
        accent = "en-gb" if self.language == "en" and speaker.startswith("b") else self.language
        try:
            phonemes = join_phonemes(trial.words(accent) if trial else pronounce(text, accent))
        except UnspeakableTextError as error:
            self.skipped[f"{self.language}: {error}"] += 1
            return None
        planned = FaultMaker(accent, self.rng).make(fault, text) if fault else (phonemes, "")
        if planned is None:
            return None
        return {
            "text": text,
            "language": self.language,
            "speaker": speaker,
            "system": "Kokoro",
            "part": self.part,
            "phonemes": kokoro_input(planned[0], accent),
            "speed": round(self.rng.uniform(0.85, 1.2), 2),
            "fault": fault,
            "at": planned[1],
            **(trial.columns if trial else {}),
        }

    def rows(self, texts: Iterator[str], count: int, fault_share: float = 0) -> list[Row]:
        rows: list[Row] = []
        while len(rows) < count:
            is_faulty = self.rng.random() < fault_share
            row = None
            while row is None:
                fault = self.rng.choices(list(FAULT_WEIGHTS), list(FAULT_WEIGHTS.values()))[0]
                row = self.row(next(texts), fault if is_faulty else "")
            rows.append(row)
        return rows

    def sentences(self) -> list[str]:
        lines = read_lines(f"{self.language}.txt")
        return [text for i, text in enumerate(lines) if (i % 6 == 5) == (self.part == "test")]

    def single_words(self) -> Iterator[str]:
        if self.language == "en":
            words = self.answers
        else:
            words = [word for word in self.lexicon.words[80:4000] if len(word) > 1]
        words = [word for word in words if part_of_word(word) == self.part]
        self.rng.shuffle(words)
        stop = "。" if self.language in ("zh", "ja") else "."
        for word in cycle(words):
            yield word[0].upper() + word[1:] + self.rng.choice((stop, stop, ""))

    def random_texts(self) -> Iterator[str]:
        """Yield strings of unrelated words, in which both frequent words and rare sounds are favoured."""
        words, counts = self.lexicon.words, self.lexicon.sound_counts
        by_frequency = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
        rarest = [
            min(counts[sound] for sound in SOUND.findall(self.lexicon.phonemes[word])) for word in words
        ]
        by_rarity = list(accumulate(1 / (count + 50) for count in rarest))
        space, comma, stops = (
            ("", "，", "。。。？！") if self.language in ("zh", "ja") else (" ", ", ", "...?!")
        )
        comma = "、" if self.language == "ja" else comma
        while True:
            chosen, symbols = [], self.rng.choice(PHRASE_SYMBOLS[:-12])
            while symbols > 0:
                weights = by_frequency if self.rng.random() < 0.45 else by_rarity
                chosen.append(self.rng.choices(words, cum_weights=weights)[0])
                symbols -= len(self.lexicon.phonemes[chosen[-1]]) + 1
            if self.rng.random() < 0.1:
                chosen[self.rng.randrange(len(chosen))] = self.rng.choice(ENGLISH_NAMES)
            text = "".join(word + (comma if self.rng.random() < 0.1 else space) for word in chosen[:-1])
            text += chosen[-1] + self.rng.choice(stops)
            yield text[0].upper() + text[1:]

    def head_texts(self, audio: Path) -> Iterator[str]:
        """Yield recorded sentences, random words and spelled codes, a few of them to each text."""
        sentences, random_words = recorded_sentences(audio, self.language), self.random_texts()
        self.rng.shuffle(sentences)
        code_share = 0.2 if self.language == "en" else 0.06
        text, symbols = "", 0
        while True:
            draw = self.rng.random()
            if draw < code_share:
                phrase = spelled_out(self.language, self.rng)
            else:
                phrase = sentences.pop() if sentences and draw < 0.6 else next(random_words)
            if (row := self.row(phrase)) and (length := len(str(row["phonemes"]))) < PHRASE_SYMBOLS.stop:
                text, symbols = f"{text} {phrase}", symbols + length
            if symbols >= HEAD_CLIP_SYMBOLS:
                yield text.strip()
                text, symbols = "", 0

    def judged_rows(self) -> list[Row]:
        """Plan natural texts and single words, some of them with a fault."""
        is_english = self.language == "en"
        share = ENGLISH_SHARE if is_english else (1 - ENGLISH_SHARE) / (len(HEAD_CLIPS) - 1)
        count = round(share * JUDGED_CLIPS[self.part])
        rows = self.rows(self.single_words(), round((0.2 if is_english else 0.06) * count), FAULT_SHARE)
        return rows + self.rows(cycle(self.sentences()), count - len(rows), FAULT_SHARE)

    def form_rows(self) -> list[Row]:
        """Plan right and wrong readings of numbers, codes and names."""
        trials = (*listed_trials(self.language, self.part), *code_trials(self.language, self.rng))
        return [row for trial in trials if (row := self.row(trial.text, trial=trial))]

    def espeak_rows(self, texts: Iterator[str], count: int) -> list[Row]:
        rows = self.rows(texts, count)
        for row in rows:
            speaker = f"{self.language}+{self.rng.choice(ESPEAK_VARIANTS)}"
            row.update(system="espeak-ng", speaker=speaker, phonemes="")
        return rows


def speak_with_espeak(row: Row, path: Path) -> None:
    words_per_minute = round(160 * float(row["speed"]))
    command = ["espeak-ng", "--stdout", "-v", str(row["speaker"]), "-s", str(words_per_minute)]
    wav = subprocess.run(command, input=str(row["text"]).encode(), capture_output=True, check=True).stdout
    write_clip(path, *soundfile.read(io.BytesIO(wav)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Plan synthetic speech whose sounds are known.")
    parser.add_argument("audio", type=Path, help="the folder of recorded speech")
    parser.add_argument("out", type=Path, help="the folder to write clips.csv to")
    args = parser.parse_args()

    skipped: Counter[str] = Counter()
    rows = []
    for language in HEAD_CLIPS:
        planner = Planner(language, "head", skipped)
        rows += planner.rows(planner.head_texts(args.audio), HEAD_CLIPS[language])
        if language == "ko":
            rows += planner.espeak_rows(planner.random_texts(), ESPEAK_HEAD_CLIPS)
        for part in JUDGED_CLIPS:
            planner = Planner(language, part, skipped)
            rows += planner.judged_rows() + planner.form_rows()
            if part == "verdict" and language in ESPEAK_READS:
                rows += planner.espeak_rows(iter(planner.sentences()), ESPEAK_VERDICT_CLIPS)

    for number, row in enumerate(rows):
        # The checksum keeps a changed plan from reusing the audio of an older one.
        row["audio"] = f"clips/{number:05}-{zlib.crc32(repr(row).encode()):08x}.flac"
        path = args.out / str(row["audio"])
        if row["system"] == "espeak-ng" and not path.exists():
            speak_with_espeak(row, path)
    with (args.out / "clips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)
    for reason, count in skipped.most_common():
        print(f"Skipped {count} texts in {reason}.")
    print(f"Planned {len(rows)} clips.")


if __name__ == "__main__":
    main()
