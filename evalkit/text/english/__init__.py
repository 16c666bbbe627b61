"""English: how it is written, read aloud and pronounced."""

from evalkit.text.english import dictionary, directions, given_words, lexicon, numbers, tolerance
from evalkit.text.english.in_context import english_words
from evalkit.text.english.tokenizer import english_tokens
from evalkit.text.language import Language
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import ENGLISH_PHONES, VOWELS


class English(Language):
    split = staticmethod(english_tokens)
    pronounce = staticmethod(english_words)
    unit_of = staticmethod(lexicon.unit_of)
    say_ipa = staticmethod(given_words.say_ipa)
    inflect_given = staticmethod(given_words.with_endings)


ENGLISH = English(
    name="English",
    inside_number=numbers.INSIDE_NUMBER,
    stage_directions=directions.STAGE_DIRECTIONS,
    in_dictionary=dictionary.in_dictionary,
    phone_set=PhoneSet(
        phones=ENGLISH_PHONES,
        vowels=VOWELS,
        accepted=tolerance.accepted,
        may_drop=tolerance.may_drop,
        linked=tolerance.linked,
    ),
)
