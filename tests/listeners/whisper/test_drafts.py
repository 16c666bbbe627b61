"""How a pass of the decoder revises a draft. `test_listener.py` checks that no transcript changes."""

import pytest
import whisper

from evalkit.listeners.whisper.drafts import Draft, as_whisper_writes

TOKENIZER = whisper.tokenizer.get_tokenizer(True)


def after_a_pass(text, choices):
    """Revise a draft with the choices that differ from its guesses, which are given by place."""
    draft = Draft(as_whisper_writes(text), TOKENIZER)
    chosen = [*draft.tokens, TOKENIZER.eot]
    for place, piece in choices.items():
        (chosen[place],) = TOKENIZER.encode(piece)
    written = chosen[: min(choices) + 1]
    draft.revise(chosen, written, len(written))
    return TOKENIZER.decode([*written, *draft.tokens])


@pytest.mark.parametrize(
    ("choices", "revised"),
    [
        ({1: " dog"}, " The dog sat on the mat, and slept."),
        ({0: " the", 3: ",", 5: " Mat", 9: "?"}, " the cat sat, on the Mat, and slept?"),
        ({2: "s", 6: " and"}, " The cats sat on the mat and slept."),
        ({2: " on"}, " The cat on the mat, and slept."),
    ],
    ids=["another word", "case and punctuation", "a longer word and no comma", "a lost word"],
)
def test_one_pass_revises_every_place_where_whisper_chose_otherwise(choices, revised):
    assert after_a_pass("THE CAT SAT ON THE MAT, AND SLEPT", choices) == revised


def test_a_word_of_several_tokens_is_replaced_whole():
    assert after_a_pass("We met quillan today", {2: " Colin"}) == " We met Colin today."


def guessed_after(text, transcript):
    """Write a transcript one token at a time, and return what the draft then expects."""
    draft, written = Draft(as_whisper_writes(text), TOKENIZER), []
    for token in TOKENIZER.encode(transcript):
        written.append(token)
        draft.revise([token], written, 1)
    return TOKENIZER.decode(draft.tokens[:3])


@pytest.mark.parametrize(
    ("transcript", "guessed"),
    [
        (" The cat, if I may say so, sat on", " the mat,"),
        (" The cat sat on the cat sat", " on the mat"),
        (" So no no", " no no no"),
    ],
    ids=["added words", "a restart", "a loop"],
)
def test_a_draft_follows_a_transcript_that_leaves_its_text(transcript, guessed):
    assert guessed_after("THE CAT SAT ON THE MAT, AND SLEPT", transcript) == guessed
