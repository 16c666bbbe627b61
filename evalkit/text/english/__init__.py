"""English: how it is written, read aloud and pronounced."""

from evalkit.text.english import dictionary, directions, given_words, numbers, tolerance
from evalkit.text.english.addresses import ADDRESS, address_tokens
from evalkit.text.english.in_context import english_words
from evalkit.text.english.spoken_forms import WRITING
from evalkit.text.forms.scanner import split
from evalkit.text.language import Language
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import ENGLISH_PHONES, VOWELS
from evalkit.text.tokens import Token


class English(Language):
    pronounce = staticmethod(english_words)
    say_ipa = staticmethod(given_words.say_ipa)
    inflect_given = staticmethod(given_words.with_endings)

    def split(self, text: str) -> list[Token]:
        """Split web and mail addresses by their own rules, and the text between them by the usual ones."""
        tokens, start = [], 0
        for address in ADDRESS.finditer(text):
            tokens += [*split(WRITING, text, start, address.start()), *address_tokens(address)]
            start = address.end()
        return tokens + split(WRITING, text, start)


ENGLISH = English(
    name="English",
    writing=WRITING,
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
