"""Small files of each kind that a case can send."""

import av
import numpy as np
import soundfile
from PIL import Image
from scripted_server import RATE, tone


def write_media(folder):
    """a.wav, b.flac, c.png, d.jpg and e.mp4."""
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / "a.wav", tone(1.2), RATE)
    soundfile.write(folder / "b.flac", tone(1.5, 330), RATE)
    Image.new("RGB", (40, 30), "red").save(folder / "c.png")
    Image.new("RGB", (20, 50), "blue").save(folder / "d.jpg")
    with av.open(str(folder / "e.mp4"), "w") as video:
        stream = video.add_stream("libx264", rate=4, width=64, height=48)
        for shade in range(0, 200, 50):
            picture = np.full((48, 64, 3), shade, np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        video.mux(stream.encode())
    return folder


def write_compressed(path, samples, rate=48_000, codec=None, **options):
    """Encode float frames, of one or two channels, in the container that the path's ending names."""
    frames = np.asarray(samples, np.float32).reshape(len(samples), -1)
    layout = "mono" if frames.shape[1] == 1 else "stereo"
    codec = codec or ("libopus" if path.suffix == ".webm" else "aac")
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(frames.reshape(1, -1), format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


CHAT_SUITE = """\
voice: chelsie
repeats: 2
cases:
  - {id: heard, audio: a.wav, expect: London}
  - {id: seen, prompt: Where is it, image: [c.png, d.jpg], video: e.mp4, voice: ethan}
  - id: again
    history:
      - {role: user, content: Listen, audio: a.wav}
      - {role: assistant, content: I have}
    prompt: Where was it
  - {id: plain, prompt: Where}
"""
SEED_LIST = "u1|Good morning.|a.wav|The kettle is on.\nu2|The door is shut.|b.flac\n"
