"""Long recordings under the real `small` panel."""

from dataclasses import fields, replace

import numpy as np
import pytest
from random_models import VOCABULARY, random_ctc
from safetensors.numpy import load_file, save_file

from evalkit.audio.wav import Audio, wav_bytes
from evalkit.errors import InputError
from evalkit.listeners.panels import PANELS
from evalkit.readings import SignalReading
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.verdicts.flaws.find import measure_signal
from evalkit.workflows.judge.calibrations import write_calibration
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.long.sections import measure_recordings
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.judge.sources import open_source

RATE = 24_000
FERRY, GULLS = "The ferry was late again on Tuesday.", "Several children fed the birds with bread."
COAT, BOAT = "A man in a yellow coat sold coffee.", "When the boat finally came, everyone cheered."
DOOR, OTHER = "Please close the door behind you.", "Remember to switch off your telephone."


def joined(parts, pause_s):
    """Join clips with pauses, which make a recording long at little cost. Also return each clip's span."""
    pause = np.zeros(round(pause_s * RATE), np.float32)
    starts_s = np.cumsum([0, *(part.duration_s + pause_s for part in parts)])
    spans = [(start_s, start_s + part.duration_s) for start_s, part in zip(starts_s, parts, strict=False)]
    return Audio(np.concatenate([one for part in parts for one in (part.samples, pause)]), RATE), spans


def is_within(fault, span):
    return span[0] - 0.1 <= fault.start_s <= fault.end_s <= span[1] + 0.1


def test_every_fault_is_found_once_in_its_place(judge_clips, voice, tmp_path):
    said = [FERRY, GULLS.replace("birds", "horses"), BOAT, BOAT, DOOR, OTHER]
    audio, spans = joined([voice.speak(text, 0) for text in said], 3.0)
    alone = (voice.speak(said[1], 0), GULLS)
    judged = judge_clips({"long": (audio, " ".join([FERRY, GULLS, COAT, BOAT, DOOR])), "alone": alone})
    whole = judged["long"]
    changed, skipped, repeated, added = whole.faults
    assert [fault.kind for fault in whole.faults] == ["changed", "lost", "repeat", "extra"]
    assert (changed.text, changed.heard) == ("birds", "horses") and is_within(changed, spans[1])
    assert (skipped.text, skipped.heard) == (COAT, "") and is_within(skipped, (spans[1][1], spans[2][0]))
    assert repeated.text in BOAT and "boat" in repeated.heard and is_within(repeated, spans[3])
    assert not added.text and "telephone" in added.heard and is_within(added, spans[5])
    failed = [word.word for word in whole.words if word.failed]
    assert failed == ["birds", *COAT.rstrip(".").split()]
    assert (whole.verdict, whole.p_garbled) == ("wrong", 1.0)
    assert changed.probability == pytest.approx(judged["alone"].faults[0].probability, abs=0.05)
    assert whole.word_edits.length == len(whole.words) and whole.word_edits.errors >= len(failed)
    assert [flaw.kind for flaw in whole.flaws] == ["pause"]
    assert load_results(tmp_path / "clips", threshold=0.6).results[0].judgement.faults == whole.faults


def test_a_sentence_that_is_cut_off_fails_as_it_does_alone(judge_clips, voice):
    whole = voice.speak(BOAT, 0)
    cut = Audio(whole.samples[: len(whole.samples) // 2], RATE)
    audio, spans = joined([voice.speak(FERRY, 0), cut, voice.speak(DOOR, 0)], 9.0)
    judged = judge_clips({"long": (audio, f"{FERRY} {BOAT} {DOOR}"), "alone": (cut, BOAT)})
    assert judged["alone"].verdict != "correct"
    verdicts = [sentence.verdict for sentence in judged["long"].sentences]
    assert verdicts == ["correct", judged["alone"].verdict, "correct"]
    assert all(is_within(fault, spans[1]) for fault in judged["long"].faults)


def test_a_language_with_no_pronunciations_is_aligned_by_its_spelling(judge_clips, voice):
    sentences = {
        "Selamat pagi, apa kabar semua?": "[[s@l'amat p'agi, 'apa k'abar s@m'ua]]",
        "Kereta itu datang terlambat lagi.": None,
        "Kami minum kopi di rumah teman.": "[[k'ami m'inum k'opi di r'umah t@m'an]]",
    }
    audio, spans = joined([voice.speak(said, 0) for said in sentences.values() if said], 15.0)
    judged = judge_clips({"a": (audio, " ".join(sentences), {"language": "id"})})["a"]
    first, skipped, last = judged.sentences
    assert is_within(first, spans[0]) and is_within(last, spans[1]) and skipped.start_s == skipped.end_s
    assert all(fault.start_s is not None for fault in judged.faults)


def test_silence_and_a_runaway_are_broken(judge_clips, voice):
    babble, _ = joined([voice.speak(text, 0) for text in ("London.", OTHER, OTHER)], 11.0)
    silence = Audio(np.zeros(31 * RATE, np.float32), RATE)
    judged = judge_clips({"silent": (silence, f"{FERRY} {DOOR}"), "runaway": (babble, "London")})
    for kind, judgement in judged.items():
        assert (judgement.verdict, judgement.faults[0].kind) == ("broken", kind)
    assert [fault.kind for fault in judged["runaway"].faults[1:]] == ["extra"]


def test_sections_are_measured_as_the_whole_would_be(voice, tmp_path):
    sentence = voice.speak(f"{FERRY} {GULLS} {COAT}", 0)
    samples = joined([sentence] * 18, 0.4)[0].samples
    audio = Audio(np.insert(samples, 15 * len(samples) // 18, np.zeros(4 * RATE)), RATE)
    run = RunFolder.create(tmp_path / "run", RunMeta())
    sample = add_clip(run, "a", audio.samples, f"{FERRY} {GULLS} {COAT} " * 18, rate=RATE)
    (measured,) = measure_recordings(run, [(sample, audio.duration_s)])
    signal, whole = measured.signal, measure_signal(audio, measured.signal.syllables)
    assert len(measured.sections) > 1 and measured.sections[1].start_s < whole.pause.start_s
    assert (signal.pause.start_s, signal.pause.end_s) == pytest.approx(
        (whole.pause.start_s, whole.pause.end_s), abs=0.03
    )
    assert (signal.speech_s, signal.loudness_lufs) == pytest.approx(
        (whole.speech_s, whole.loudness_lufs), rel=0.02
    )
    assert all(
        type(getattr(signal, one.name)) is type(getattr(whole, one.name)) for one in fields(SignalReading)
    )


def test_the_script_may_be_a_text_file(tmp_path):
    audio, script = tmp_path / "chapter.wav", tmp_path / "chapter.txt"
    audio.write_bytes(wav_bytes(np.zeros(RATE), RATE))
    script.write_text(f"{FERRY}\n\n{DOOR}\n", encoding="utf-16")
    with pytest.warns(match="(?i)utf-16"):
        (sample,) = open_source([audio], out=tmp_path / "run", text_file=script).samples()
    assert sample.text == f"{FERRY}\n\n{DOOR}"
    for refused in ({"text": str(script)}, {"text": FERRY, "text_file": script}):
        with pytest.raises(InputError, match=r"text.file"):
            open_source([audio], out=tmp_path / "other", **refused)


def test_workers_and_a_second_opinion_with_a_vote_hear_the_pieces(
    judge_clips, small_judge, voice, tmp_path, monkeypatch
):
    model = str(random_ctc(tmp_path, VOCABULARY))
    weights = load_file(tmp_path / "model.safetensors")
    weights["lm_head.bias"][VOCABULARY.index("m")] = 100.0  # It hears only this sound, and is sure of it.
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    voting = replace(
        small_judge.calibration(),
        models=PANELS["small"] | {"second_opinion": model},
        second_opinion_weight=20.0,
    )
    write_calibration(voting, tmp_path / "voting.json")
    session = JudgingSession(
        replace(small_judge.options, phoneme_model=model, calibration=tmp_path / "voting.json")
    )
    session._panel = small_judge.load()
    monkeypatch.setattr("evalkit.workers.TASK_S", 0)
    monkeypatch.setattr(session._panel, "workers", 1)
    audio, _ = joined([voice.speak(text, 0) for text in (FERRY, DOOR)], 15.0)
    judged = judge_clips({"a": (audio, f"{FERRY} {COAT} {DOOR}"), "no words": (audio, "")}, using=session)
    assert judged["no words"].verdict == "error"
    assert [sentence.verdict == "correct" for sentence in judged["a"].sentences] == [False] * 3
    (call,) = [call for call in judged["a"].calls if call.listener == "second_opinion"]
    assert (call.passed, call.heard) == (False, "m m"), "one for each sentence that has audio"
    without_its_vote = judge_clips({"b": (audio, f"{FERRY} {COAT} {DOOR}")})["b"]
    assert [sentence.verdict for sentence in without_its_vote.sentences] == ["correct", "wrong", "correct"]
