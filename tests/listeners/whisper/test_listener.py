"""The Whisper listener on real checkpoints, against transformers' and openai-whisper's own code."""

from dataclasses import asdict

import numpy as np
import pytest
import torch
import whisper
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from evalkit.audio.speech import RATE, prepare, resample
from evalkit.listeners.checkpoints import find
from evalkit.listeners.layers import cpu
from evalkit.listeners.whisper import listener as listener_module
from evalkit.listeners.whisper.decoding import FIRST_GUESSES, Transcript
from evalkit.listeners.whisper.drafts import Draft
from evalkit.listeners.whisper.fold_check import KNOWN_PLANS
from evalkit.listeners.whisper.folding import FULL_WINDOW, WINDOW_FRAMES, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.network import LOGIT_ROWS
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.phrases import Phrase
from evalkit.listeners.whisper.reference import ReferenceEngine, as_openai
from evalkit.listeners.whisper.scoring import Request
from evalkit.listeners.whisper.trial import loops
from evalkit.text.tokenized import tokenize

SENTENCE = "Maria flew from Chicago to London on Tuesday."


@pytest.fixture(scope="module")
def tiny():
    return loaded("openai/whisper-tiny")


def loaded(name, precision=torch.float32):
    listener = WhisperListener(find(name))
    listener.move(torch.device("cpu"), precision)
    return listener


def read(listener, audio, *texts):
    return listener.read([(prepare(audio), [tokenize(text) for text in texts])])[0]


@pytest.mark.parametrize("clip_frames", [1, 40, 700, 1400, 1495, 1502])
def test_a_plan_keeps_the_clip_and_the_sinks_and_stands_for_the_whole_window(clip_frames):
    positions, counts = FoldPlan(96, (166, 1455)).frames(clip_frames)
    kept = dict(zip(positions.tolist(), counts.tolist(), strict=True))
    assert counts.sum() == WINDOW_FRAMES
    assert len(positions) <= clip_frames + 96 + 2 + 8
    assert all(kept[at] == 1 for at in [*range(min(clip_frames, WINDOW_FRAMES)), 166, 1455, 1499])


@torch.inference_mode()
def test_the_full_window_scores_a_text_as_transformers_does(tiny, voice):
    samples = prepare(voice.speak(SENTENCE, 0)).samples
    tokenizer = whisper.tokenizer.get_tokenizer(True)
    tokens = torch.tensor(
        [[*tokenizer.sot_sequence_including_notimestamps, *tokenizer.encode(" Maria blew up")]]
    )
    mel = WhisperFeatureExtractor()(samples, sampling_rate=RATE, return_tensors="pt").input_features
    theirs = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    logp = theirs(input_features=mel, decoder_input_ids=tokens).logits[0].log_softmax(-1)
    audio = tiny._network.encode([samples], FULL_WINDOW)
    torch.testing.assert_close(
        tiny._network.logits(Past(tiny._network, audio).decode(tokens.numpy()))[0].log_softmax(-1),
        logp,
        atol=2e-3,
        rtol=0,
    )
    phrase = Phrase(" Maria blew up", ((1, 6), (7, 11), (12, 14)))
    ((scores,),) = tiny._scorer.score(Past(tiny._network, audio), [Request(0, "en", [phrase])])
    assert scores[1] == pytest.approx(logp[4, tokens[0, 5]].item(), abs=0.05)


@torch.inference_mode()
@pytest.mark.parametrize("transcript_tokens", [0, 2, 40])
def test_a_phrase_scores_the_same_alone_and_in_a_tree_after_a_transcript(
    tiny, voice, monkeypatch, transcript_tokens
):
    monkeypatch.setitem(LOGIT_ROWS, "cpu", 5)
    clips = [prepare(voice.speak(text, 0)).samples for text in (SENTENCE, "London.")]
    texts = [" Maria flew from", " Maria flew", " Maria blew from", " London", " Londonderry", " Maria flew"]
    phrases = [Phrase(text, ((1, 6), (6, len(text)))) for text in texts]
    requests = [Request(1, "en", phrases), Request(0, "en", phrases[:3]), Request(1, "de", phrases[3:])]
    requests.append(Request(0, "en", [Phrase(f" {SENTENCE[:-1]}", ((1, 6), (7, len(SENTENCE))))]))
    past = Past(tiny._network, tiny._network.encode(clips, FoldPlan(96)))
    if transcript_tokens:
        tiny._decoder.transcribe(past, ["en"] * 2, [transcript_tokens] * 2, [" Maria blew from", " Paris."])
    together = tiny._scorer.score(past, requests)
    for request, scores in zip(requests, together, strict=True):
        empty = Past(tiny._network, tiny._network.encode([clips[request.row]], FoldPlan(96)))
        for phrase, own in zip(request.phrases, scores, strict=True):
            ((alone,),) = tiny._scorer.score(empty, [Request(0, request.language, [phrase])])
            np.testing.assert_allclose(own, alone, atol=1e-3)
    assert together[1][0].sum() > together[0][0].sum() + 3


def test_a_sentence_that_is_said_as_written_is_scored_without_another_pass(tiny, voice, monkeypatch):
    audio, passes, decode = voice.speak(SENTENCE, 0), [], tiny._network.decode
    monkeypatch.setattr(tiny._network, "decode", lambda *given: passes.append(1) or decode(*given))
    monkeypatch.setitem(FIRST_GUESSES, "cpu", 40)
    (reading,) = read(tiny, audio, SENTENCE)
    assert (reading.differences, len(reading.likelihoods), len(passes)) == ((), 8, 1)


@torch.inference_mode()
def test_no_draft_changes_a_transcript_and_a_good_one_saves_passes(tiny, voice, monkeypatch):
    said = [SENTENCE, "London.", "The ferry was late again, and nobody seemed surprised.", SENTENCE]
    audio = tiny._network.encode([prepare(voice.speak(text, 0)).samples for text in said], FoldPlan(500))
    passes, decode = [], tiny._network.decode
    monkeypatch.setattr(tiny._network, "decode", lambda *given: passes.append(1) or decode(*given))

    def written(drafts):
        passes.clear()
        return tiny._decoder.transcribe(Past(tiny._network, audio), ["en"] * 4, [40, 40, 40, 5], drafts), len(
            passes
        )

    with monkeypatch.context() as patch:
        patch.setattr(Draft, "revise", lambda *_: None)
        greedy, greedy_passes = written([""] * 4)
    assert [own.finished for own in greedy] == [True, True, True, False]
    right, few = written([own.text for own in greedy])
    assert (right, few < greedy_passes / 2) == (greedy, True)
    for drafts in (
        [
            " Maria flew to Chicago from London on Monday.",
            " London London",
            " The ferry. Nobody seemed late",
            "",
        ],
        ["<|endoftext|>", " 伦敦", " the" * 500, f" {SENTENCE}"],
    ):
        assert written(drafts)[0] == greedy


@pytest.mark.parametrize(
    ("precision", "tolerance"),
    [
        pytest.param(torch.bfloat16, 0.1, marks=pytest.mark.skipif(not cpu.BFLOAT16, reason="no bfloat16")),
        pytest.param(torch.int8, 0.2, marks=pytest.mark.skipif(not cpu.ONEDNN, reason="no AVX2")),
    ],
    ids=str,
)
def test_a_fast_precision_hears_what_float32_does(tiny, voice, precision, tolerance):
    audio = voice.speak(SENTENCE, 0)
    (fast,), (exact,) = (read(own, audio, SENTENCE) for own in (loaded(tiny.name, precision), tiny))
    assert fast.transcript == exact.transcript
    assert [word.logp for word in fast.likelihoods] == pytest.approx(
        [word.logp for word in exact.likelihoods], abs=tolerance
    )


@pytest.mark.parametrize(
    ("written", "finished", "text", "looped"),
    [
        (" Rip.", True, "rip", False),
        (" Rip", False, "rip", True),
        (" Rip, rip rip.", True, "rip", True),
        (" Close the door. Close the door.", True, "Close the door.", True),
        (" No, no, no!", True, "no no no", False),
        (" The theme.", True, "a theme", False),
    ],
)
def test_what_counts_as_a_loop(written, finished, text, looped):
    assert loops(Transcript(written, finished, "en"), text) is looped


def test_the_exact_path_gives_openai_whispers_transcripts_and_languages(tiny, voice):
    oracle = as_openai(tiny.weights)
    for text in ("London.", "[[wˈʌndən]]", "[[ʃˈɑː kˈuː zˈiː]]", SENTENCE):
        audio = voice.speak(text, 0)
        mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(prepare(audio).samples))
        forced, free = (
            whisper.decode(oracle, mel, language=language, without_timestamps=True, fp16=False)
            for language in ("en", None)
        )
        (ours,) = read(tiny, audio, "London")
        assert (ours.transcript.strip(), ours.detected_language) == (forced.text, free.language)
        assert ours.detected_transcript.strip() == free.text


def test_the_reference_engine_keeps_the_leading_space(tiny, voice):
    assert (
        ReferenceEngine(tiny, torch.device("cpu")).transcribe(resample(voice.speak(SENTENCE, 0)), None)
        == f" {SENTENCE}"
    )


def test_a_pt_checkpoint_hears_as_the_hubs_does(tiny, voice, tmp_path):
    model = as_openai(tiny.weights)
    torch.save({"dims": asdict(model.dims), "model_state_dict": model.state_dict()}, tmp_path / "tiny.pt")
    audio = voice.speak(SENTENCE, 0)
    assert read(loaded(str(tmp_path / "tiny.pt")), audio, SENTENCE) == read(tiny, audio, SENTENCE)


def test_a_checked_plan_agrees_with_the_full_window_and_a_clip_with_itself_in_a_batch(float32_judge, voice):
    folded = float32_judge.load().listeners["forced"]
    assert folded.plan.padding_frames < WINDOW_FRAMES
    word, sentence = voice.speak("Paris.", 0), voice.speak(SENTENCE, 0)
    (alone,) = read(folded, word, "Paris")
    (batched,), _ = folded.read(
        [(prepare(word), [tokenize("Paris")]), (prepare(sentence), [tokenize(SENTENCE)])]
    )
    ((exact,),) = folded.unfolded().read([(prepare(word), [tokenize("Paris")])])
    assert (exact.full_window, alone.full_window) == (True, False)
    assert alone.differences == batched.differences == exact.differences == ()
    assert batched.likelihoods[0].logp == pytest.approx(alone.likelihoods[0].logp, abs=1e-3)
    assert exact.likelihoods[0].logp == pytest.approx(alone.likelihoods[0].logp, abs=0.5)


def test_the_plan_that_whisper_small_takes_unchecked_is_the_one_that_the_check_chooses(small_judge):
    whisper_small = small_judge.load().listeners["forced"]
    assert whisper_small.check_plans().plan == KNOWN_PLANS[whisper_small.revision]


@torch.inference_mode()
def test_tokens_decoded_in_steps_get_the_states_of_one_pass_whatever_was_taken_back(tiny, voice):
    clips = [prepare(voice.speak(text, 0)).samples for text in (SENTENCE, "London.", "Paris.")]
    audio, chance = tiny._network.encode(clips, FoldPlan(96)), np.random.default_rng(0)
    tokens = chance.integers(50_000, size=(3, 140))
    whole = Past(tiny._network, audio).decode(tokens)
    past, rows, lengths = Past(tiny._network, audio), [0, 1, 2], np.zeros(3, dtype=int)
    for step, width in enumerate((9, 5, 40, 1, 30, 3, 16)):
        right, tried = (
            chance.integers(width + 1, size=len(rows)),
            chance.integers(50_000, size=(len(rows), width)),
        )
        wanted = [
            (row, slice(start, start + count)) for row, start, count in zip(rows, lengths, right, strict=True)
        ]
        for own, count, place in zip(tried, right, wanted, strict=True):
            own[:count] = tokens[place]
        for hidden, count, place in zip(past.decode(tried), right, wanted, strict=True):
            torch.testing.assert_close(hidden[:count], whole[place], atol=5e-3, rtol=0)
        past.accept([own[:count] for own, count in zip(tried.tolist(), right, strict=True)])
        lengths += right
        if step == 3:
            past.keep_open([0, 2])
            rows, lengths = [0, 2], lengths[[0, 2]]
    for row, accepted in enumerate(past.tokens):
        assert accepted == tokens[row, : len(accepted)].tolist() != []
        torch.testing.assert_close(
            past.states[row, : len(accepted)], whole[row, : len(accepted)], atol=5e-3, rtol=0
        )


def test_a_plan_that_changes_what_a_checkpoint_hears_is_refused(tiny, monkeypatch):
    monkeypatch.setattr("evalkit.listeners.whisper.fold_check.PADDING_CHOICES", (1,))
    refused = tiny.check_plans()
    assert (refused.plan, refused.outcome) == (FULL_WINDOW, "fell back to the full window")
    monkeypatch.setattr("evalkit.listeners.whisper.fold_check.PADDING_CHOICES", (1, 1000))
    widened = tiny.check_plans()
    assert widened.outcome == "widened to 1000 padding frames"
    assert [tried.passed for tried in widened.tried] == [False, True]


def test_a_transcript_over_the_token_limit_is_split_and_not_dropped(tiny, voice, monkeypatch):
    text = "The ferry was late again. Nobody on the pier seemed surprised. We went home and had our dinner."
    monkeypatch.setattr(listener_module, "TEXT_TOKENS", 16)
    (reading,) = read(tiny, voice.speak(text, 0, pace=0.8), text)
    assert "dinner" in reading.transcript
    assert reading.word_edits.errors <= 2


def test_a_text_beyond_the_decoders_reach_is_scored_whole(tiny, voice):
    (reading,) = read(tiny, voice.speak("London.", 0), "extraordinary zebra " * 300)
    assert len(reading.likelihoods) == 600
    assert np.mean([word.logp for word in reading.likelihoods[-100:]]) < -20
