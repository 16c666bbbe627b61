"""The real `small` panel on real speech: the kinds of input that have gone wrong for other judges."""

import numpy as np
import pytest
from scipy.signal import resample_poly

from evalkit.audio.wav import Audio, to_pcm16
from evalkit.errors import InputError
from evalkit.faults.catalogue import SANDBOX_GARBLES
from evalkit.sandbox.faults import speak
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.calibrate.measure import suite_texts
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.results import load_results

DOOR = "Please close the door."
TEXT_CASES = {
    "digits": ("The tower has sixty steps.", "The tower has 60 steps", "correct"),
    "words": ("The tower has sixty steps.", "The tower has sixty steps", "correct"),
    "sixteen": ("The tower has sixteen steps.", "The tower has sixty steps", "wrong"),
    "unit": ("The rate is forty four kilohertz.", "The rate is 44 kHz.", "correct"),
    "other unit": ("The rate is forty four megahertz.", "The rate is 44 kHz.", "wrong"),
    "time": ("We leave at three thirty.", "We leave at 3:30.", "correct"),
    "other time form": ("We start at half past three.", "We start at 3:30.", "correct"),
    "money": ("It costs five dollars.", "It costs $5.", "correct"),
    "symbols": ("So x equals two.", "So x = 2.", "correct"),
    "markdown": ("London.", "**London**", "correct"),
    "emoji": ("London.", "London 😊", "correct"),
    "homophone": ("Flower.", "flour", "correct"),
    "name": ("Her name is Catherine.", "Her name is Kathryn.", "correct"),
    "part": ("On.", "London", "wrong"),
    "more": ("Londonderry.", "London", "wrong"),
    "repeated": (f"{DOOR} {DOOR}", DOOR, "wrong"),
    "twice": (f"{DOOR} {DOOR}", f"{DOOR} {DOOR}", "correct"),
    "junk": ("[[lˈʌndən. bˈɑːzˈiː.]]", "London", "wrong"),
    "empty": ("London.", "", "error"),
    "only emoji": ("London.", "😊", "error"),
}


def verdicts(judged):
    return {name: judgement.verdict.value for name, judgement in judged.items()}


def test_texts(judge_clips, voice):
    judged = judge_clips({name: (voice.speak(said, 0), text) for name, (said, text, _) in TEXT_CASES.items()})
    assert verdicts(judged) == {name: verdict for name, (*_, verdict) in TEXT_CASES.items()}
    assert judged["markdown"].text == judged["emoji"].text == "London"
    assert judged["more"].ci_judge_pass
    assert judged["sixteen"].named_words[0] == "sixty"
    assert judged["digits"].word_edits.errors == 0
    assert judged["junk"].reason.startswith("extra speech after London")


def test_injected_faults(judge_clips, voice):
    made = {name: speak(voice, "London", 3, name) for name in SANDBOX_GARBLES if name != "phoneme"}
    judged = judge_clips({name: (audio, "London") for name, (audio, _) in made.items()})
    expected = {name: injection.verdict for name, (_, injection) in made.items()}
    # So little is left of one clipped word that the signal checks refuse it.
    assert verdicts(judged) == expected | {"clipped": "broken"}
    assert judged["clipped"].reason.startswith("cut off")
    assert judged["runaway"].reason.startswith("runaway")


def test_a_changed_phoneme_is_named_and_a_slight_one_is_at_least_flagged(judge_clips, voice):
    said = {"plain": "[[lˈʌnfən]]", "slight": "[[wˈʌndən]]"}
    judged = judge_clips({name: (voice.speak(phonemes, 0), "London") for name, phonemes in said.items()})
    assert judged["plain"].verdict != "correct"
    assert "d became f" in judged["plain"].reason
    assert judged["slight"].verdict == "degraded" or judged["slight"].review


def test_signals(judge_clips, voice):
    sentence = "The strong spring winds stripped twelve branches from the old apple tree."
    whole = voice.speak(sentence, 0).samples
    spoiled = voice.speak("London.", 0).samples.copy()
    spoiled[100] = np.nan
    judged = judge_clips(
        {
            "silent": (Audio(np.zeros(24_000, np.float32), 24_000), "you"),
            "cut off": (Audio(np.pad(whole[: len(whole) // 2], (0, 240_000)), 24_000), sentence),
            "corrupt": (Audio(spoiled, 24_000), "London"),
        }
    )
    assert all(made.verdict == "broken" and made.reason.startswith(name) for name, made in judged.items())


@pytest.mark.parametrize(("said", "verdict"), [("Paris.", "correct"), ("Parrots.", "wrong")])
def test_the_verdict_ignores_gain_rate_channels_and_silence(judge_clips, voice, said, verdict):
    samples = voice.speak(said, 0).samples
    forms = {
        "plain": Audio(samples, 24_000),
        "quiet": Audio(to_pcm16(samples * 10 ** (-30 / 20)), 24_000),
        "16k": Audio(resample_poly(samples, 2, 3), 16_000),
        "44k": Audio(resample_poly(samples, 147, 80), 44_100),
        "48k stereo": Audio(np.stack([resample_poly(samples, 2, 1)] * 2, axis=1), 48_000),
        "padded": Audio(np.pad(samples, 24_000), 24_000),
    }
    judged = judge_clips({name: (audio, "Paris") for name, audio in forms.items()})
    assert set(verdicts(judged).values()) == {verdict}
    assert judged["padded"].words[0].start_s == pytest.approx(judged["plain"].words[0].start_s + 1, abs=0.03)


def test_long_audio_is_judged_word_by_word_to_its_end(judge_clips, voice):
    text = max(suite_texts("sentences"), key=len)
    audio = voice.speak(text, 0, pace=0.9)
    assert audio.duration_s > 35
    judged = judge_clips(
        {
            "clean": (audio, text),
            "one word": (audio, text.replace("mountains", "fountains")),
            "last sentence": (
                audio,
                text[: text.index("On a clear")] + "Most of them leave before the tide turns again.",
            ),
        }
    )
    assert (judged["clean"].verdict, judged["last sentence"].verdict) == ("correct", "wrong")
    assert judged["one word"].verdict.counts_as("garbled")
    assert judged["one word"].named_words == ("fountains",)
    worst = max(judged["one word"].words, key=lambda word: word.p_garbled)
    assert worst.word == "fountains"
    assert len(worst.heard_at_s) == len(worst.heard_phones)
    assert sorted(worst.heard_at_s) == list(worst.heard_at_s)
    assert worst.heard_at_s[0] == pytest.approx(worst.start_s, abs=0.1)
    assert 30 < worst.start_s < worst.end_s < audio.duration_s


def test_in_another_language_whisper_is_forced_to_it_and_the_phoneme_listener_votes(judge_clips, voice):
    audio = voice.speak("[[ɡˈuːtən mˈɔːɡən, vˈiː ɡˈeɪt ɛs ˈiːnən?]]", 0)
    judged = judge_clips({"other": (audio, "Das Wetter ist heute schlecht.", {"language": "de"})})["other"]
    calls = {call.listener: call for call in judged.calls}
    assert judged.verdict == "wrong"
    assert "Morgen" in calls["forced"].heard
    assert calls["phonemes"].passed is False
    assert all(word.expected_phones for word in judged.words)


def test_lost_or_changed_audio_is_an_error_until_it_is_back(small_judge, voice, tmp_path):
    run = RunFolder.create(tmp_path, RunMeta())
    paths = [
        run.audio_path(add_clip(run, name, voice.speak("London.", 0).samples, "London", rate=24_000))
        for name in "ab"
    ]
    saved = paths[0].read_bytes()
    with pytest.raises(InputError, match="has not been judged"):
        load_results(tmp_path)
    paths[0].unlink()
    paths[1].write_bytes(saved[:-400])
    lost, changed = (result.judgement for result in small_judge.judge(run).results)
    assert (lost.verdict, changed.verdict) == ("error", "error")
    assert "has changed" in changed.reason
    paths[0].write_bytes(saved)
    assert small_judge.judge(run).results[0].judgement.verdict == "correct"
    add_clip(run, "late", saved, "London")
    with pytest.raises(InputError, match="has not heard 1 of the 3"):
        load_results(tmp_path)
