"""Japanese: how it is written, read aloud and pronounced."""

from evalkit.text.foreign import is_english_word
from evalkit.text.ipa import inventory_phones
from evalkit.text.japanese import kana
from evalkit.text.japanese.morphemes import japanese_words
from evalkit.text.japanese.spoken_forms import WRITING
from evalkit.text.language import Language
from evalkit.text.phones import Phones


class Japanese(Language):
    pronounce = staticmethod(japanese_words)
    accented = staticmethod(kana.ACCENT.adapt)

    def parse_ipa(self, ipa: str) -> Phones:
        return inventory_phones(ipa, kana.IPA_SPELLINGS)


JAPANESE = Japanese(
    name="Japanese",
    writing=WRITING,
    read_aloud="次の文章を、書かれているとおりに読み上げてください。ほかには何も言わないでください：",
    full_stop="。",
    is_spaced=False,
    in_dictionary=is_english_word,
    phone_set=kana.PHONE_SET,
)
