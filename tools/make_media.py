"""Make the files of the built-in suite `omni`: a spoken question and a picture.

python tools/make_media.py
"""

from pathlib import Path

import soundfile
from PIL import Image, ImageDraw

from evalkit.audio.speech import RATE, resample
from evalkit.sandbox.voice import Voice

FOLDER = Path(__file__).parents[1] / "corpora" / "media"
QUESTION = "What is the capital of France?"

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    soundfile.write(FOLDER / "question.wav", resample(Voice().speak(QUESTION, seed=0)), RATE, "PCM_16")
    picture = Image.new("RGB", (224, 224), "white")
    ImageDraw.Draw(picture).ellipse((32, 32, 192, 192), fill=(0, 160, 0))
    picture.save(FOLDER / "circle.png", optimize=True)
