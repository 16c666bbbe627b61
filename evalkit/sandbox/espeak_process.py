"""A script that says one text with the espeak-ng library. It reads JSON, and writes a line of JSON and PCM.

The library carries state from one text to the next, so only a fresh process gives the same samples again.
The `espeak-ng` program would do that too, but it does not tell where the words are.
This file imports only the standard library, so that it starts quickly.
"""

import ctypes
import json
import sys
from typing import Any

# These values and the layout of `Event` are those of the library's speak_lib.h.
SYNCHRONOUS_OUTPUT = 2
RATE_PARAMETER, PITCH_PARAMETER = 1, 3
END_OF_EVENTS, WORD_EVENT = 0, 1
CHARACTER_POSITIONS = 1
UTF8, BRACKETS_HOLD_PHONEMES, PAUSE_AT_END = 0x1, 0x100, 0x1000
BAR_BETWEEN_PHONEMES = ord("|") << 8


class Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("message", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("audio_position", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


def synthesise(library: ctypes.CDLL, text: str) -> tuple[bytes, list[tuple[int, int]]]:
    """Return 16-bit samples, and where each word starts: in characters, and in milliseconds."""
    chunks: list[bytes] = []
    word_starts: list[tuple[int, int]] = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(Event))
    def receive(samples: int | None, count: int, events: Any) -> int:
        chunks.append(ctypes.string_at(samples, 2 * count) if samples else b"")
        for event in events:
            if event.type == END_OF_EVENTS:
                break
            if event.type == WORD_EVENT:
                word_starts.append((event.text_position - 1, event.audio_position))
        return 0

    library.espeak_SetSynthCallback(receive)
    data, flags = text.encode(), UTF8 | BRACKETS_HOLD_PHONEMES | PAUSE_AT_END
    library.espeak_Synth(data, ctypes.c_size_t(len(data) + 1), 0, CHARACTER_POSITIONS, 0, flags, None, None)
    return b"".join(chunks), word_starts


def phonemes(library: ctypes.CDLL, word: str) -> str:
    """Return a word's phonemes in espeak's own notation, as in `m|a|R|d|'i`."""
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    text = ctypes.c_char_p(word.encode())
    found = library.espeak_TextToPhonemes(ctypes.byref(text), UTF8, BAR_BETWEEN_PHONEMES)
    return str(found.decode(errors="replace")).strip()


def main() -> None:
    request = json.load(sys.stdin)
    library = ctypes.CDLL(request["library"])
    rate = library.espeak_Initialize(SYNCHRONOUS_OUTPUT, 0, request["data_path"].encode(), 0)
    if library.espeak_SetVoiceByName(request["voice"].encode()):
        sys.exit("it has no voice for that language")
    library.espeak_SetParameter(RATE_PARAMETER, request["words_per_minute"], 0)
    library.espeak_SetParameter(PITCH_PARAMETER, request["pitch"], 0)
    samples, word_starts = synthesise(library, request["text"])
    spelled = [phonemes(library, word) for word in request["words_to_spell"]]
    facts = {"rate": rate, "word_starts": word_starts, "phonemes": spelled}
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + samples)


if __name__ == "__main__":
    main()
