import numpy as np
import pytest
from rooms import in_room

from evalkit.audio.coerce import Samples
from evalkit.audio.talker_channel import talker_wav
from evalkit.audio.wav import Span, read_frames
from evalkit.errors import InputError

RATE = 24_000


@pytest.fixture(scope="module")
def talker(voice):
    return voice.speak("Your parcel will arrive on Thursday morning.", 0).samples


@pytest.fixture(scope="module")
def caller(voice):
    return voice.speak("Could you tell me where my order is?", 0).samples


def later(samples, seconds):
    return np.pad(samples, (round(seconds * RATE), 0))


def channels(*sounds):
    length = max(map(len, sounds))
    return Samples(np.stack([np.pad(one, (0, length - len(one))) for one in sounds], 1).astype("f4"), RATE)


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(lambda x: x, id="the same"),
        pytest.param(lambda x: -0.2 * x, id="quieter and inverted"),
        pytest.param(lambda x: later(x, 0.004), id="a little later"),
        pytest.param(lambda x: later(x, 0.4), id="much later"),
        pytest.param(lambda x: in_room(x, RATE, 0.7, 3), id="in a room"),
        pytest.param(lambda x: 0 * x, id="silent"),
        pytest.param(lambda x: 0.05 * np.sin(np.arange(len(x)) / 30), id="hum"),
        pytest.param(lambda x: np.random.default_rng(0).normal(0, 0.02, len(x)), id="hiss"),
        pytest.param(lambda x: x * np.nan, id="corrupt"),
    ],
)
def test_ordinary_stereo_is_kept_whole(talker, other):
    for clip in (channels(talker, other(talker)), channels(other(talker), talker)):
        np.testing.assert_array_equal(read_frames(talker_wav(clip))[0], clip.frames)


@pytest.mark.parametrize(("delay_s", "crosstalk"), [(0, 0), (3, 0), (3, 0.1)])
def test_a_call_is_refused_unless_a_channel_is_named(talker, caller, delay_s, crosstalk):
    frames = channels(0.3 * caller, later(talker, delay_s)).frames
    call = Samples(frames + crosstalk * frames[:, ::-1], RATE)
    with pytest.raises(InputError, match="--channel"):
        talker_wav(call)
    np.testing.assert_array_equal(read_frames(talker_wav(call, channel=2))[0], call.frames[:, 1:])


def test_a_long_call_is_refused_though_one_side_says_little(talker, caller):
    long = np.resize(talker, 200 * RATE)
    with pytest.raises(InputError, match="--channel"):
        talker_wav(channels(long, later(caller, 131)))
    assert len(read_frames(talker_wav(channels(long, 0.5 * long)))[0]) == len(long)


def test_a_call_is_found_beside_silent_channels(talker, caller):
    with pytest.raises(InputError, match="--channel"):
        talker_wav(channels(0 * talker, talker, talker, caller))


def test_a_span_keeps_its_own_channel_and_a_missing_one_is_refused():
    clip = channels(np.zeros(100), np.ones(100))
    assert read_frames(talker_wav(clip, Span(channel=1), channel=1))[0].all()
    with pytest.raises(InputError, match="no channel 3"):
        talker_wav(clip, channel=3)
