"""Flaws from readings made by hand."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from evalkit.audio.embeddings import pack
from evalkit.listeners.packaged import RESEMBLYZER_REVISION
from evalkit.readings import SecondVoice, SignalReading, Stretch, VoiceContrast, VoiceReading
from evalkit.records import FlawKind, Sample, Verdict
from evalkit.verdicts.flaws.evidence import Evidence, RunEvidence
from evalkit.verdicts.flaws.find import find_flaws
from evalkit.verdicts.flaws.usual import Profile, drift, run_profile, voice_setting

GOOD = replace(
    SignalReading(6.0, 5.0, (25, 25), -20.0, None, Stretch(0, 6, -45), None, -3.0, -3.0),
    cuts=(),
    echo=Stretch(0, 1, -25),
    second_voice=SecondVoice(0, 0, 0),
)


def voice_of(speaker, similarity=0.9):
    return VoiceReading(pack(np.eye(16)[speaker] + 0.1), 5.0, VoiceContrast(3.0, 6.0, similarity, (2.5, 2.5)))


def clip(speaker=0, sample=(), verdict=Verdict.CORRECT, **signal):
    own = Sample(**{"id": "a", "text": "text", "audio": "audio/a.wav"} | dict(sample))
    return Evidence(own, verdict, replace(GOOD, **signal), voice_of(speaker))


def run_of(*clips, imported=False, revision=RESEMBLYZER_REVISION):
    return RunEvidence(clips, imported, "the-model", revision)


def kinds(run, **options):
    return [found.measures["flaws"] for found in find_flaws(run, **options)]


@pytest.mark.parametrize(
    ("sizes", "arrivals_s", "underrun_s", "stalls_at_s"),
    [
        ((100, 100, 100), (5.0, 5.5, 6.0), 0.0, None),
        ((100, 100, 100), (0.0, 2.05, 4.0), 0.05, None),
        ((100, 100, 100), (1.0, 1.1, 11.0), 6.0, 4.0),
        ((100, 100, 100), (0.0, 2.5, 5.0), 1.0, 2.0),
        ((0, 150, 150), (0.0, 9.0, 9.1), 0.0, None),
        ((300,), (9.0,), 0.0, None),
    ],
)
def test_underrun_is_the_largest_deficit_of_a_player_that_never_waits(
    sizes, arrivals_s, underrun_s, stalls_at_s
):
    sample = {"chunk_samples": sizes, "chunk_arrivals_s": arrivals_s, "total_s": 12.0}
    (found,) = find_flaws(run_of(clip(sample=sample)))
    assert (found.measures["underrun_s"], found.measures["rtf"]) == (pytest.approx(underrun_s), 2.0)
    assert [(flaw.kind, flaw.start_s) for flaw in found.flaws] == [("stall", stalls_at_s)] * bool(stalls_at_s)


def test_what_cannot_be_checked_is_not_passed():
    old_stream = clip(sample={"chunk_samples": (100, 100)})
    word = replace(clip(speech_s=0.4, syllables=(2, 2), floor=Stretch(0, 0.4, -10)), voice=None)
    unmeasured, error = replace(clip(), signal=None), clip(verdict=Verdict.ERROR)
    stream, short, *nothing = find_flaws(run_of(old_stream, word, unmeasured, error))
    assert set(stream.unchecked) == {"stall", "level", "other_voice"}
    assert "underrun_s" not in stream.measures
    assert set(FlawKind) - set(short.unchecked) == {"pause", "choppy", "overlap"}
    assert [(len(found.unchecked), found.measures.get("flaws")) for found in nothing] == [
        (len(FlawKind), None)
    ] * 2
    assert [bool(found.lacking) for found in (stream, short, *nothing)] == [False, False, True, False]


def test_a_pause_that_the_text_asks_for_is_no_flaw():
    texts = ("a b", 'a <break time="3s"/> b', "a <break time='2500ms'/> b", 'a <break time="300ms"/> b')
    clips = [clip(sample={"text": text}, pause=Stretch(1, 4, -90)) for text in texts]
    assert kinds(run_of(*clips)) == [["pause"], [], [], ["pause"]]


@pytest.mark.parametrize("signal", [{"syllables": (52, 52)}, {"syllables": (36, 36), "sped_up_nats": -0.1}])
def test_a_tempo_that_is_too_fast_for_english_is_natural_in_faster_languages(signal):
    clips = [clip(sample={"language": language}, **signal) for language in ("en", "ja", "es", "it")]
    too_fast = clip(sample={"language": "ja"}, syllables=(70, 70))
    assert kinds(run_of(*clips, too_fast)) == [["pace"], [], [], [], ["pace"]]


def test_tempo_alone_counts_only_where_the_audio_says_the_text():
    clips = [
        clip(verdict=verdict, syllables=(n, n))
        for verdict in (Verdict.CORRECT, Verdict.WRONG)
        for n in (8, 55)
    ]
    assert kinds(run_of(*clips)) == [["pace"], ["pace"], [], []]


@pytest.mark.parametrize(
    ("hum", "slowed_nats", "found", "hidden"),
    [
        (True, -3.0, "background", {"overlap", "pace", "voice_change", "other_voice"}),
        (True, 0.9, "background", {"overlap", "pace", "voice_change", "other_voice"}),
        (False, 1.5, "pace", {"voice_change", "other_voice"}),
        (True, 2.0, "pace", {"background", "voice_change", "other_voice"}),
    ],
)
def test_a_flaw_hides_the_checks_that_it_would_mislead(hum, slowed_nats, found, hidden):
    flawed = clip(floor=Stretch(0, 6, -12 if hum else -45), slowed_nats=slowed_nats)
    (findings,) = find_flaws(run_of(replace(flawed, voice=voice_of(0, 0.3), reference=voice_of(1))))
    assert findings.measures["flaws"] == [found]
    assert {kind for kind, reason in findings.unchecked.items() if found in reason} == hidden


@pytest.mark.parametrize(("floor_s", "found"), [(3, "overlap"), (6, "background")])
def test_two_voices_explain_a_floor_unless_it_lies_under_the_whole_clip(floor_s, found):
    flawed = clip(floor=Stretch(0, floor_s, -16), second_voice=SecondVoice(0, 6, 12.0))
    assert kinds(run_of(flawed)) == [[found]]


def test_relative_flaws_need_ten_clips_and_the_whole_run():
    odd = clip(1, loudness_lufs=-35.0)
    assert kinds(run_of(odd, *[clip()] * 9)) == [["other_voice", "level"]] + [[]] * 9
    for found in find_flaws(run_of(odd, *[clip()] * 8)) + find_flaws(
        run_of(odd, *[clip()] * 9), relative=False
    ):
        assert not found.flaws
        assert {"other_voice", "level"} <= set(found.unchecked)


def test_each_voice_setting_has_its_own_usual_voice_and_level():
    ann = clip(0, {"request": {"speaker": "ann"}})
    bob = clip(1, {"request": {"audio": {"voice": "bob"}}}, loudness_lufs=-35.0)
    found = kinds(run_of(replace(ann, voice=bob.voice), *[ann] * 12, *[bob] * 10))
    assert found == [["other_voice"]] + [[]] * 22
    assert len(voice_setting(replace(ann.sample, request={"ref_audio": "A" * 10_000}))) <= 60


def test_imported_clips_of_many_speakers_have_no_usual_voice():
    clips = [clip()] * 14 + [clip(speaker) for speaker in range(1, 7)]
    assert all("other_voice" in found.unchecked for found in find_flaws(run_of(*clips, imported=True)))
    assert kinds(run_of(*clips)).count(["other_voice"]) == 6
    assert kinds(run_of(*clips[:16], imported=True)).count(["other_voice"]) == 2
    named = [replace(own, sample=replace(own.sample, extra={"Speaker": "ann"})) for own in clips]
    assert kinds(run_of(*named, imported=True)).count(["other_voice"]) == 6


def test_a_lost_reference_is_not_replaced_by_the_usual_voice():
    found, *_ = find_flaws(run_of(clip(sample={"extra": {"ref_audio": "gone.wav"}}), *[clip()] * 10))
    assert "reference" in found.lacking


def test_a_given_profile_takes_the_place_of_the_runs_own_unless_another_model_made_it():
    profile, odd = run_profile(run_of(*[clip()] * 10)), run_of(clip(1, loudness_lufs=-35.0))
    assert kinds(odd, profile=profile) == [["other_voice", "level"]]
    assert kinds(odd, profile=replace(profile, voice_revision="another")) == [["level"]]


def test_a_listener_that_failed_is_lacking_and_one_that_was_off_is_not():
    off = RunEvidence([replace(clip(), voice=None)], imported=False)
    assert find_flaws(off)[0].lacking is None
    assert "no disk" in find_flaws(replace(off, voice_error="It has no disk."))[0].lacking


def test_one_models_thresholds_are_not_applied_to_another():
    changed = replace(clip(), voice=voice_of(0, similarity=0.3), reference=voice_of(1))
    assert kinds(run_of(changed)) == [["voice_change", "other_voice"]]
    (found,) = find_flaws(run_of(changed, revision="another"))
    assert not found.flaws
    assert "the-model" in found.lacking
    assert found.measures["speaker_similarity"] < 0.5


def test_a_whole_run_in_another_voice_or_level_differs_from_its_baseline():
    def profile(own, **options):
        return run_profile(run_of(*[own] * 10, **options))

    baseline = TypeAdapter(Profile).validate_python(asdict(profile(clip())))
    same = drift(profile(clip(loudness_lufs=-21.0)), baseline)
    assert not (same.changes or same.unchecked)
    other = drift(profile(clip(1, loudness_lufs=-26.0)), baseline)
    assert [kind for kind, _ in other.changes] == ["other_voice", "level"]
    unknown = drift(profile(clip(1), revision="another"), baseline)
    assert (unknown.changes, list(unknown.unchecked)) == ((), ["other_voice"])
    assert set(drift(Profile(), baseline).unchecked) == {"other_voice", "level"}
