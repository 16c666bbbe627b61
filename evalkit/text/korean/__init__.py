"""Korean: how it is written, read aloud and pronounced."""

from evalkit.text.foreign import is_english_word
from evalkit.text.ipa import inventory_phones
from evalkit.text.korean import jamo_phones
from evalkit.text.korean.phrases import korean_words
from evalkit.text.korean.spoken_forms import WRITING
from evalkit.text.language import Language
from evalkit.text.phones import Phones


class Korean(Language):
    pronounce = staticmethod(korean_words)
    accented = staticmethod(jamo_phones.ACCENT.adapt)

    def parse_ipa(self, ipa: str) -> Phones:
        return inventory_phones(ipa, jamo_phones.IPA_SPELLINGS)


KOREAN = Korean(
    name="Korean",
    writing=WRITING,
    read_aloud="다음 글을 적힌 그대로 소리 내어 읽고, 다른 말은 하지 마세요: ",
    is_spaced=False,
    attaches_particles=True,
    in_dictionary=is_english_word,
    phone_set=jamo_phones.PHONE_SET,
)
