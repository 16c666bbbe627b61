"""The stream readers on generated input. The examples are the same in every run."""

import json
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import DONE, audio_event, b64, chat_chunk, claiming, speech_events, text_event, wav

from evalkit.endpoints.chat import ChatReader
from evalkit.endpoints.replies import Ending, ServerError
from evalkit.endpoints.speech import SpeechReader

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
EVENTS = "text/event-stream"
FORMS = st.sampled_from(["vllm-omni", "openai-chat", "speech events", "speech bytes"])
CHUNKS = st.lists(st.lists(st.integers(-32768, 32767), min_size=1, max_size=20), min_size=1, max_size=4)
TEXTS = st.text(st.characters(codec="utf-8"), max_size=10)
PLACES = st.lists(st.floats(0, 1), max_size=8)
KEYS = "choices delta message content audio data transcript modality audio_metadata"
KEYS += " format sample_rate_hz type error code"
WORDS = ["audio", "pcm", "speech.audio.delta", "speech.audio.done", "AAAA", b64(b"RIFF\0\0\0\0WAVE"), "?"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=6,
)
CHOICES = st.fixed_dictionaries(
    {"delta": VALUES | st.just({"audio": {"data": "AAAA"}})},
    optional={"audio_metadata": VALUES | st.fixed_dictionaries({"sample_rate_hz": VALUES})},
)
DOCUMENTS = (
    VALUES
    | st.fixed_dictionaries({"choices": st.lists(CHOICES, max_size=2), "modality": VALUES})
    | st.fixed_dictionaries({"type": st.just("speech.audio.delta"), "audio": VALUES})
)


def stream(form, text, chunks):
    """A reader, a content type and a sound body."""
    parts = [np.array(chunk, "<i2") for chunk in chunks]
    frames = [part.tobytes() for part in parts]
    header = claiming(0xFFFFFFFF, wav(parts[0]))[:44]
    if form == "vllm-omni":
        return ChatReader(), EVENTS, b"".join([text_event(text), *(audio_event(wav(p)) for p in parts), DONE])
    if form == "openai-chat":
        pieces = [{"transcript": text}, *({"data": b64(data)} for data in frames)]
        return ChatReader(), EVENTS, b"".join([*(chat_chunk(audio=piece) for piece in pieces), DONE])
    if form == "speech events":
        return SpeechReader(), EVENTS, b"".join(speech_events([header, *frames]))
    return SpeechReader(), "audio/wav", b"".join([header, *frames])


def cut(body, places):
    offsets = [0, *sorted(round(place * len(body)) for place in places), len(body)]
    return [body[start:end] for start, end in pairwise(offsets)]


def survives(reader, content_type, body):
    """The transport explains these two exceptions. Any other would end the run."""
    try:
        ending = reader.read(content_type, [body])
    except (ValueError, ServerError):
        ending = Ending(error="refused")
    reply = reader.reply(ending, 0.0)
    assert reply.wav or reply.error or reply.talker_fault


@seeded
@given(FORMS, TEXTS, CHUNKS, PLACES, st.sampled_from([b"\n", b"\r\n", b"\n: ping\n"]))
def test_how_the_network_cuts_a_stream_changes_nothing(form, text, chunks, places, newline):
    reader, content_type, body = stream(form, text, chunks)
    body = body.replace(b"\n", newline) if content_type == EVENTS else body
    reply = reader.reply(reader.read(content_type, cut(body, places)), 0.0)
    assert (reply.error, reply.talker_fault) == (None, None)
    assert reply.wav == wav(np.concatenate(chunks).astype("<i2"))
    assert reader.text == ("" if form.startswith("speech") else text)
    if content_type == EVENTS:
        assert reply.chunk_samples == tuple(map(len, chunks))


@seeded
@given(FORMS.filter(lambda form: form != "speech bytes"), CHUNKS, st.floats(0, 1))
def test_events_that_stop_early_are_never_taken_as_whole(form, chunks, place):
    reader, content_type, body = stream(form, "London", chunks)
    ending = reader.read(content_type, [body[: round(place * (len(body.rstrip()) - 1))]])
    assert ending.error and ending.retry


@seeded
@given(FORMS, CHUNKS, st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=4)), min_size=1, max_size=3))
def test_damaged_bytes_give_audio_or_a_reason(form, chunks, damages):
    reader, content_type, body = stream(form, "London", chunks)
    for offset, junk in damages:
        offset %= len(body)
        body = body[:offset] + junk + body[offset + len(junk) :]
    survives(reader, content_type, body)


@seeded
@given(st.lists(DOCUMENTS, min_size=1, max_size=2))
def test_any_json_gives_audio_or_a_reason(documents):
    lines = [json.dumps(document).encode() for document in documents]
    for kind in (ChatReader, SpeechReader):
        survives(kind(), "application/json", lines[0])
        survives(kind(), EVENTS, b"".join(b"data: %b\n\n" % line for line in lines) + DONE)
