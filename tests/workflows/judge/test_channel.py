"""`--channel`, through each front end."""

import numpy as np
import pytest
import soundfile

import evalkit
from evalkit.errors import InputError

TALKER, CALLER = "Your parcel will arrive on Thursday morning.", "Could you tell me where my order is?"


@pytest.fixture
def call(voice, tmp_path):
    caller, talker = voice.speak(CALLER, 0), voice.speak(TALKER, 0)
    sides = np.pad(caller.samples, (0, len(talker.samples))), np.pad(talker.samples, (len(caller.samples), 0))
    soundfile.write(path := tmp_path / "call.wav", np.stack(sides, axis=1), talker.rate)
    return path


@pytest.mark.usefixtures("shared_panel")
def test_each_side_of_a_call_is_judged_alone_and_both_at_once_are_refused(call, tmp_path):
    def judged(channel):
        report = evalkit.judge(call, text=TALKER, channel=channel, panel="small", out=tmp_path / str(channel))
        return report.result("call").judgement

    assert (judged(1).verdict, judged(2).verdict, judged(None).verdict) == ("wrong", "correct", "error")
    assert "--channel" in judged(None).reason


@pytest.mark.usefixtures("shared_panel")
def test_an_import_resumes_only_with_its_channel(call, command, tmp_path):
    (tmp_path / "calls.csv").write_text(f"audio,text\n{call.name},{TALKER}\n")
    judge = ("judge", "calls.csv", "--panel", "small", "--out", "run")
    assert [command(*judge, "--channel", 2)[0] for _ in range(2)] == [0, 0]
    for arguments in ((*judge, "--channel", 1), judge, ("judge", "run", "--channel", 2)):
        status, _, error = command(*arguments)
        assert (status, "channel" in error) == (2, True)


def test_channels_count_from_one(command):
    assert command("judge", "a.wav", "--text", "London", "--channel", 0)[0] == 2
    with pytest.raises(InputError, match="channel"):
        evalkit.judge("a.wav", text="London", channel=0)


@pytest.mark.usefixtures("shared_panel")
def test_the_pytest_assertion_takes_a_channel(call, pytester):
    pytester.makepyfile(f"""
        import pytest, soundfile
        from evalkit.errors import InputError

        def test_call(speech):
            with pytest.raises(InputError, match="different speech"):
                speech.assert_says({str(call)!r}, {TALKER!r})
            speech.assert_says(soundfile.read({str(call)!r}), {TALKER!r}, channel=2)
    """)
    pytester.runpytest_inprocess("--speech-panel=small").assert_outcomes(passed=1)
