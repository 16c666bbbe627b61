"""Word and character edits that can be pooled into WER and CER. Another way to write a word costs nothing."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from evalkit.records import Edits
from evalkit.text.align import Span, align_words
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText


def word_edits(expected: TokenizedText, heard: TokenizedText, spans: Sequence[Span] = ()) -> Edits:
    """Count the changed, missing and extra words. Pass `spans` if the texts are already aligned."""
    spans = spans or align_words(expected, heard)
    errors = sum(max(len(span.expected), len(span.heard)) for span in spans if span.kind != "same")
    return Edits(errors, len(expected.words))


def character_edits(expected: TokenizedText, heard: TokenizedText, spans: Sequence[Span] = ()) -> Edits:
    """Measure the edit distance between the commonest readings, out of the text's characters.

    A space between words counts as a character, except in languages where spacing is absent or free.
    In a language that is scored by character, a homophone is an edit, as it is in published CERs.
    """
    language = find_language(expected.language)
    if language.is_scored_by_character:
        heard, spans = replace(heard, words=tuple(replace(word, sounds=()) for word in heard.words)), ()
    reference = [word.forms[0] for word in expected.words]
    hypothesis: list[str] = []
    for span in spans or align_words(expected, heard):
        if span.kind == "same":
            hypothesis += [reference[index] for index in span.expected]
        else:
            hypothesis += [heard.words[index].forms[0] for index in span.heard]
    texts = [" ".join(words) for words in (reference, hypothesis)]
    if not language.is_spaced:
        texts = [text.replace(" ", "") for text in texts]
    return Edits(Levenshtein.distance(*texts), len(texts[0]))
