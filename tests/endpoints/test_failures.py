"""Whose fault a bad reply is: the talker's counts against it, and any other is tried again."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from scripted_server import (
    DONE,
    Play,
    audio_event,
    b64,
    chat_chunk,
    chunked,
    claiming,
    event,
    failure,
    london,
    speech_event,
    speech_events,
    text_event,
    tone,
    wav,
    whole,
)

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.refusals import NEVER_STOPPED
from evalkit.endpoints.replies import NO_AUDIO
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case, Verdict
from evalkit.secrets import blank_message
from evalkit.verdicts.decide import decide
from evalkit.workflows.collect import CollectOptions, collect

CASE = Case("open", "Say anything.")
CLIP, FRAMES = wav(tone(0.2)), tone(0.2).tobytes()
HEADER = claiming(0xFFFFFFFF, CLIP)[:44]
SPEECH = "vllm-omni-speech"
JSON = {"Content-Type": "application/json"}
NO_EOS = "Qwen3-TTS Base did not emit codec EOS before its token budget (192/192 codec tokens)"


@pytest.fixture
def gather(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr("evalkit.endpoints.server.FIRST_BACKOFF_S", 0.01)

    def gather(*plays, endpoint=scripted.url, **options):
        scripted.plays = list(plays)
        options = CollectOptions(endpoint, model="omni", repeats=1, progress=False, **options)
        run = collect(Suite("one", (CASE,)), options, tmp_path)
        [sample] = run.samples()
        return sample, sample.audio and run.audio_path(sample).read_bytes()

    return gather


EMPTY_CHATS = [
    Play([DONE]),
    Play([text_event(" \n"), audio_event(b""), DONE]),
    whole({"choices": []}),
    whole({"choices": [{"message": {"content": None, "audio": None}, "finish_reason": "stop"}]}),
    Play([], headers=JSON),
    Play([], 204, {}),
]


@pytest.mark.parametrize("protocol", ["vllm-omni", "openai-chat", "dashscope"])
@pytest.mark.parametrize("play", EMPTY_CHATS)
def test_an_empty_chat_reply_is_broken_and_a_thinker_fault(gather, protocol, play):
    sample, _ = gather(play, london(), protocol=protocol)
    judgement = decide(sample, CASE, None, None)
    assert (judgement.verdict, judgement.thinker_fault) == (Verdict.BROKEN, "wrote no words")
    assert len(sample.attempts) == 1


@pytest.mark.parametrize("protocol", [SPEECH, "openai-speech"])
@pytest.mark.parametrize(
    "play", [chunked([]), chunked([HEADER]), Play(speech_events([])), Play([], headers=JSON)]
)
def test_an_empty_speech_reply_is_broken(gather, protocol, play):
    sample, _ = gather(play, chunked([CLIP]), protocol=protocol)
    assert (decide(sample, CASE, None, None).verdict, len(sample.attempts)) == (Verdict.BROKEN, 1)


@pytest.mark.parametrize("returned", [None, b"", ([], 24_000), iter(())])
def test_a_function_that_gives_nothing_is_broken(gather, returned):
    sample, _ = gather(endpoint=lambda text: returned)
    assert decide(sample, CASE, None, None).verdict is Verdict.BROKEN


@pytest.mark.parametrize(
    ("message", "fault"), [(NO_EOS, NEVER_STOPPED), ("MOSS-TTS produced no audio output", NO_AUDIO)]
)
@pytest.mark.parametrize("form", ["status", "speech event", "chat event"])
def test_a_500_that_blames_the_talker_is_not_retried_and_keeps_the_audio(gather, message, fault, form):
    error = {"message": message, "code": 500}
    play = {
        "status": failure(500, message),
        "speech event": Play([speech_event("delta", audio=b64(CLIP)), speech_event("error", error=error)]),
        "chat event": Play([text_event("Hi"), audio_event(CLIP), event({"error": error}), DONE]),
    }[form]
    sample, audio = gather(play, london(), protocol="vllm-omni" if form == "chat event" else SPEECH)
    assert (sample.talker_fault, sample.error, len(sample.attempts)) == (fault, None, 1)
    assert audio == (None if form == "status" else CLIP)


def pcm(rate):
    return audio_event(FRAMES, audio_metadata={"format": "pcm", "sample_rate_hz": rate})


def spoken(data, finish="stop"):
    message = {"content": "Hi", "audio": {"data": b64(data)}}
    return whole({"choices": [{"message": message, "finish_reason": finish}]})


INCOMPLETE = {
    "abort": (Play([audio_event(CLIP, "abort"), DONE]), "finish_reason is abort"),
    "error, alone": (
        Play([audio_event(CLIP), event({"choices": [{"delta": {}, "finish_reason": "error"}]}), DONE]),
        "finish_reason is error",
    ),
    "error, whole": (spoken(CLIP, "error"), "finish_reason is error"),
    "a short whole reply": (spoken(CLIP[:-100]), "100 bytes shorter"),
    "a short first chunk": (Play([audio_event(CLIP[:-2]), audio_event(CLIP), DONE]), "2 bytes shorter"),
    "a short last chunk": (Play([audio_event(CLIP), audio_event(CLIP[:44]), DONE]), "9,600 bytes shorter"),
    "a cut header": (Play([audio_event(CLIP[:30]), DONE]), "header is cut off"),
    "PCM of two rates": (Play([pcm(24_000), pcm(16_000), DONE]), "from 24000 to 16000"),
    "WAVs of two rates": (
        Play([audio_event(CLIP), audio_event(wav(tone(1), 8000)), DONE]),
        "changes its rate",
    ),
    "speech: a short body": (chunked([CLIP[:1000], CLIP[1000:-10]]), "10 bytes shorter"),
    "speech: short events": (Play(speech_events([CLIP[:20], CLIP[20:-10]])), "10 bytes shorter"),
}


@pytest.mark.parametrize("name", INCOMPLETE)
def test_an_incomplete_reply_is_a_failed_attempt(gather, name):
    play, message = INCOMPLETE[name]
    sample, _ = gather(play, protocol=SPEECH if name.startswith("speech") else "vllm-omni", retries=1)
    assert message in sample.error
    assert (sample.talker_fault, len(sample.attempts)) == (None, 2)


@pytest.mark.parametrize("as_file", [False, True])
def test_a_functions_short_wav_is_an_error(gather, tmp_path_factory, as_file):
    (path := tmp_path_factory.mktemp("talker") / "short.wav").write_bytes(CLIP[:-10])
    assert "10 bytes shorter" in gather(endpoint=lambda text: path if as_file else CLIP[:-10])[0].error


@pytest.mark.parametrize(
    "play",
    [
        *(Play([audio_event(claiming(size, CLIP)), DONE]) for size in (0, 10**9, 0x7FFFF000, 0xFFFFFFFF)),
        Play([audio_event(CLIP[:100]), audio_event(CLIP[100:], "length"), DONE]),
    ],
)
def test_a_placeholder_or_a_size_that_later_chunks_fill_is_fine(gather, play):
    sample, audio = gather(play)
    assert (sample.error, audio) == (None, CLIP)


def test_a_rate_that_is_stated_once_holds_for_later_chunks(gather):
    later = audio_event(FRAMES, audio_metadata={"format": "pcm"})
    assert gather(Play([pcm(16_000), later, DONE]))[1] == wav(tone(0.2).repeat(2), 16_000)[:44] + FRAMES * 2


def paused(play):
    """Add a pause before the last piece of audio, which comes just before the end."""
    return Play([*play.steps[:-2], 0.5, *play.steps[-2:]], headers=play.headers)


STREAMS = {
    "vllm-omni": Play([text_event("Hi"), audio_event(CLIP), audio_event(CLIP), DONE]),
    "openai-chat": Play([*[chat_chunk(audio={"data": b64(FRAMES)})] * 2, DONE]),
    "dashscope": Play([*[chat_chunk(audio={"data": b64(FRAMES)})] * 2, DONE]),
    SPEECH: Play(speech_events([HEADER, FRAMES, FRAMES])),
    "openai-speech": chunked([HEADER + FRAMES, FRAMES]),
}


@pytest.mark.parametrize("protocol", STREAMS)
def test_each_chunk_has_its_arrival(gather, protocol):
    sample, _ = gather(paused(STREAMS[protocol]), protocol=protocol)
    first, second = sample.chunk_arrivals_s
    assert sample.chunk_samples == (4800, 4800)
    assert sample.first_audio_s == first < second <= sample.total_s
    assert second >= 0.5


def test_a_header_alone_is_not_the_first_audio(gather):
    sample, _ = gather(paused(Play(speech_events([HEADER, FRAMES]))), protocol=SPEECH)
    assert sample.chunk_arrivals_s == (sample.first_audio_s,)
    assert sample.first_audio_s >= 0.5


def test_a_slow_download_of_a_whole_file_is_one_chunk(gather):
    sample, _ = gather(paused(STREAMS["openai-speech"]), protocol="openai-speech", stream=False)
    assert (sample.chunk_samples, len(sample.chunk_arrivals_s)) == ((9600,), 1)


def test_a_generators_chunks_have_their_arrivals(gather):
    sample, _ = gather(endpoint=lambda text: iter([CLIP, None, (tone(0.1), 24_000)]))
    assert sample.chunk_samples == (4800, 2400)
    assert sample.first_audio_s == sample.chunk_arrivals_s[0] <= sample.chunk_arrivals_s[1] <= sample.total_s


TOKEN = "aB3/x+Yz&9=="
ECHOES = {
    "plain": str,
    "slash escaped": lambda token: token.replace("/", "\\/"),
    "escaped twice": lambda token: json.dumps(token.replace("/", "\\/"))[1:-1],
    "unicode escapes": lambda token: token.replace("/", "\\u002F").replace("&", "\\u0026"),
    "percent": lambda token: quote(token, safe=""),
    "percent, in lower case": lambda token: quote(token).replace("/", "%2f").replace("%3D", "%3d"),
    "percent twice": lambda token: quote_plus(quote_plus(token)),
    "plus as a space": lambda token: token.replace("+", " "),
    "html": lambda token: html.escape(token).replace("/", "&#x2F;").replace("=", "&#61;"),
}


@pytest.mark.parametrize("echo", ECHOES)
@pytest.mark.parametrize("place", ["key", "?t={}", "?v=1&{}", "password"])
def test_a_secret_is_blanked_in_every_form(monkeypatch, echo, place):
    monkeypatch.setenv("EVALKIT_API_KEY", TOKEN if place == "key" else "")
    user = f"me:{quote(TOKEN, safe='')}@" if place == "password" else ""
    query = place.format(quote(TOKEN, safe="/+")) if "?" in place else ""
    address = parse_address(f"http://{user}localhost/v1{query}")
    assert blank_message(f"bad ({ECHOES[echo](TOKEN)}) here", address.secrets) == "bad ([redacted]) here"


@pytest.mark.parametrize(
    ("query", "stored"),
    [("v=e", "the engine e refused q1"), ("key=q1&code=e", "the engine [redacted] refused [redacted]")],
)
def test_a_short_value_is_blanked_only_by_its_name_and_as_a_word(gather, scripted, query, stored):
    sample, _ = gather(failure(400, "the engine e refused q1"), endpoint=f"{scripted.url}?{query}")
    assert sample.error == f"HTTP 400: {stored}"


def test_a_page_that_echoes_the_url_is_stored_without_its_token(gather, scripted):
    page = Play([rb"<p>No route to \/v1?t=aB3\/x%2bYz</p>"], 400, {})
    sample, _ = gather(page, endpoint=f"{scripted.url}?t=aB3/x%2bYz")
    assert sample.error == r"HTTP 400: <p>No route to \/v1?t=[redacted]</p>"
