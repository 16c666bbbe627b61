"""Make the kit on which a panel with no built-in fit calibrates itself.

    python tools/make_kit.py

Piper slurs a word now and then, so a recording is kept only if the `small` panel is sure of it as spoken.
Rooms and noise are added after that screening, or the kit's good clips would all be easy ones. No word of the
accuracy benchmark's one-word sets is among the kit's single words.
"""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from roughening import in_a_room

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import Audio
from evalkit.sandbox.voice import Voice
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.self_calibration.kit import AUDIO_FILE, ENTRIES, INDEX_FILE, Entry

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
SURE_BELOW = 0.2
PITCH_RATES = (21_500, 23_000, 24_000, 24_000, 25_500)
"""Speech at 24 kHz is played at one of these, for a larger or a smaller speaker."""
WORD_PAIRS = """
bread/breed chain/chin cheap/sheep choke/joke class/clash climb/crime cloud/crowd coach/coat crash/trash
cream/dream drink/drank face/phase farm/form fence/sense flame/frame flat/float fly/fry fruit/flute
glass/grass goat/coat grow/glow half/calf horse/force juice/goose knife/life laugh/half leaf/leave lock/rock
long/wrong loud/load moon/noon mouse/mouth much/match night/light nose/rose phone/foam plane/plan plate/plot
price/prize queen/clean rain/lane rice/rise road/rude roof/root rope/robe salt/fault score/store shape/shake
sharp/shark shell/shall shirt/short shoe/chew skin/spin sleep/sweep slow/snow small/smell smile/style
snake/stake soap/soup space/spice speak/speed spoon/spin stairs/stars steam/steal stone/stole sweet/sweat
thick/chick thief/chief town/gown train/drain truck/track voice/choice wall/well watch/wash wheel/whale
wife/wipe wine/vine wood/word write/ripe year/hear battle/bottle better/butter candle/handle collar/dollar
copper/copy double/bubble fever/favor filter/filler glowing/growing jacket/packet kitten/mitten
letter/litter master/mister middle/riddle money/honey mother/other paper/pepper pilot/pirate pocket/rocket
river/liver rubber/robber season/reason silver/solver singer/sinner sister/sifter table/cable ticket/wicket
timber/limber tower/power water/waiter winter/winner
"""
"""What is said, and a word one phoneme away."""
SENTENCES = """
The ferry left the harbour before the sun/gun came up.
Could you turn the light/night off when you leave?
We planted a row of beans/beams behind the shed.
Her brother keeps a small boat/coat on the lake.
The next train/drain to the city leaves in ten minutes.
I think the answer is on the last page/cage.
Please put the clean plates/slates back on the shelf.
A cold wind blew across the empty beach/peach.
They walked home slowly through the rain/lane.
The doctor asked him to take a deep breath/bread.
Our team won the match/patch by a single point.
Add a little salt and stir the soup/soap again.
Nobody knew who had opened the gate/date.
She wrote the number on the back/pack of her hand.
The children were asleep long before the moon/noon rose.
How much does it cost to rent a bike/bake here?
He poured the tea and passed the cake/lake around.
There is a letter for you on the table/cable.
The road bends to the left after the old mill/hill.
My phone stopped working in the middle of the call/ball.
It will be warm and dry for most of the week/beak.
You can find the key under the red mat/map.
The baker opens his shop/chop at six every morning.
We need three more chairs/cheers for the meeting.
A fox ran out of the wood/hood and into the field.
Thank you for waiting, and have a safe trip/grip.
The music was far too loud/load for such a small room.
I would like a glass/class of water with no ice.
Snow covered the roof/root of every house in the village.
Each student must bring a pen/pan and some paper.
The river is deep/cheap enough for ships in spring.
Let me know if the price/prize is still the same.
""".strip().splitlines()


@dataclass(frozen=True)
class Spoken:
    text: str
    wrong_text: str
    samples: np.ndarray


def either(marked: str, side: int) -> str:
    return " ".join(
        word.split("/")[side].rstrip(".?") + word[len(word.rstrip(".?")) :] for word in marked.split()
    )


def spoken(chance: random.Random) -> Iterator[Spoken]:
    """Say the kit's texts. A word is cut from a phrase, since these voices say it better there than alone."""
    voices = cycle([Voice(name) for name in VOICES])
    for seed, marked in enumerate([*WORD_PAIRS.split(), *SENTENCES]):
        voice, text, pace = next(voices), either(marked, 0), chance.uniform(0.85, 1.15)
        if marked in SENTENCES:
            samples = voice.speak(text, seed, pace=pace).samples
        else:
            speech = voice.say(voice.phonemes(f"Now say, {text}."), seed, pace=pace)
            samples = speech.audio.samples[speech.spans[-1][0] - speech.audio.rate // 20 :]
        yield Spoken(text, either(marked, -1), resample(Audio(samples, chance.choice(PITCH_RATES))))


def main() -> None:
    recordings = list(spoken(random.Random(0)))
    with tempfile.TemporaryDirectory() as folder:
        run = RunFolder.create(Path(folder), RunMeta())
        for number, recording in enumerate(recordings):
            add_clip(run, str(number), recording.samples, recording.text, rate=RATE)
        results = JudgingSession(JudgeOptions(panel="small")).judge(run).results
    rng, entries, pieces, start = np.random.default_rng(0), [], [], 0
    for recording, result in zip(recordings, results, strict=True):
        if result.judgement.p_garbled < SURE_BELOW:
            rough = in_a_room(recording.samples, rng)
            pieces.append(np.pad(0.7 * rough / np.abs(rough).max(), (0, RATE // 10)))
            words = tuple((word.word, word.start_s, word.end_s) for word in result.judgement.words)
            entries.append(Entry(start, start + len(rough), recording.text, recording.wrong_text, words))
            start += len(pieces[-1])
    soundfile.write(AUDIO_FILE, np.concatenate(pieces), RATE, "OPUS", format="OGG")
    INDEX_FILE.write_bytes(ENTRIES.dump_json(entries).replace(b"},{", b"},\n{") + b"\n")
    print(f"kept {len(entries)} of {len(recordings)} recordings, {start / RATE:.0f} s")


if __name__ == "__main__":
    main()
