"""Make the clips on which a fold plan is checked against the full window.

    python tools/make_probes.py

Single words strain folding most, because nearly all of their window is padding. Some sinks show for
some voices only, so there are three.
"""

import soundfile

from evalkit.audio.speech import RATE, prepare
from evalkit.listeners.whisper.fold_check import PROBES
from evalkit.sandbox.voice import Voice

TEXTS = {
    "en_US-john-medium": ("ship", "yellow", "close the door behind you"),
    "en_GB-cori-high": ("table",),
    "en_US-ljspeech-medium": ("meat",),
}

if __name__ == "__main__":
    for name, texts in TEXTS.items():
        voice = Voice(name)
        for text in texts:
            samples = prepare(voice.speak(f"{text}.", seed=0)).samples
            soundfile.write(PROBES / f"{text.replace(' ', '-')}.flac", samples, RATE, subtype="PCM_16")
