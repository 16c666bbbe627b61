"""German: how it is written, read aloud and pronounced."""

from functools import partial

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage
from evalkit.text.alphabetic.sound_rules import phone_set
from evalkit.text.german.spoken_forms import WRITING

_TOLERANCES = """
    ʁ > r, x; r > ʁ; ɐ > ʁ, r / V _; ɐ > ə, a / C _; ɐ > - / [a ɔ ɛ] _; ʁ > ɐ / V _; ɛ > - / _ ɐ C+ V;
    ə > ɛ, ɪ, ɐ, e; ə > - / _ [n m l ʁ]; ɛ > e; e|ø|œ > ɛ|œ|ø / _ ɐ; a > ɐ / V .* _ #;
    i|e|o|u|y|ø > ɪ|ɛ,ə|ɔ|ʊ|ʏ|œ / _ C* (?![ə ɐ]) V; ɪ|ɛ|ɔ|ʊ|ʏ > i|ə|o|u|y / _ C* (?![ə ɐ]) V;
    i|o|u|y|ɪ|ɔ|ʊ|ʏ > ɪ|ɔ|ʊ|ʏ|i|o|u|y / _ ɐ; i|e|o|u|ɪ|ɛ|ɔ > ɪ|ɛ,ə|ɔ|ʊ|i|e,ə|o / (?![ə ɐ]) V C* _;
    i > j / _ V; j > i / C _; z > s; s > z / [# n l] _ V; ç > k / ɪ _ [# t s]; k > ç / ɪ _ [# t s];
    ç > k, ʃ / # _; x > ç; ç > x / ɐ _; b|d|ɡ|v > p|t|k|f / _ C; b|d|ɡ|v > p|t|k|f / [p t k f s ʃ ç x ts] _;
    n > m / [p b m f] _; n > ŋ / [k ɡ] _; n > m / _ [p b f m]; n > ŋ / _ [k ɡ]; ŋ > n / _ [k ɡ]; ɡ > - / ŋ _;
    t > - / C _ C; p > - / [# m] _ f; ts > s / [n l] _; s > ts / [n l] _; h > - / V _ [ə ɪ ʊ]; dʒ > tʃ, ʒ;
    ʒ > ʃ; w > v
"""
_LINKS = """
    t > - / [s ç x n f] _ #; t > - / . _ # [d ts n]; n > m / _ # [p b m]; n > ŋ / _ # [k ɡ];
    ə > - / V C+ _ # V; s > - / _ # [z ʃ]; ɐ > ʁ / V _ # V; ɐ > ə ʁ / C _; - > ə / V C+ _ ʁ ə
"""

GERMAN = EspeakLanguage(
    name="German",
    read_aloud="Lies den folgenden Text genau so vor, wie er dasteht, und sage sonst nichts: ",
    in_dictionary=partial(vocabulary.is_listed, "de"),
    writing=WRITING,
    voices=("de",),
    phone_set=phone_set(
        "i ɪ e ɛ a ɔ o ʊ u y ʏ ø œ ə ɐ aɪ aʊ ɔɪ ɑ̃ ɛ̃ ɔ̃ p b t d k ɡ ts tʃ dʒ f v s z ʃ ʒ ç x h m n ŋ l ʁ r j w",
        _TOLERANCES,
        _LINKS,
    ),
    # espeak has no IPA for the "ur" of "kurz", and writes two question marks.
    spellings="??=ʊ+ʁ ɑ=a y=ʏ yː=y ɔø=ɔɪ ɔʏ=ɔɪ ɛɪ=e ɜ=ɐ r=ʁ ɾ=ʁ dz=d+z",
    contrasts="ɑː=a+ː ɛː=e",
    nearest="ɪ=ɪ ʊ=ʊ æ=ɛ ɑ=ɔ ɒ=ɔ ə=ə ɐ=ɐ ɜ=œ+ɐ ɚ=ɐ eɪ=e aɪ=aɪ aʊ=aʊ ɔɪ=ɔɪ θ=s ɹ=ʁ h=h",
    rules="ʁ > ɐ / V _ [C #]; b|d|ɡ|v|z > p|t|k|f|s / _ [# t s ts]",
    variants="ə n > m / [p b] _ [C #]; ə n > ŋ / [k ɡ ŋ] _ [C #]; ə > - / C _ [n m l] [C #]",
    exceptions="""
        der: deɐ, dɛɐ, dɐ; er: eɐ, ɛɐ, ɐ; wir: viɐ, vɪɐ, vɐ; den: den, dən, dn; dem: dem, dəm; es: ɛs, əs;
        des: dɛs, dəs; ist: ɪst, ɪs; und: ʊnt, ʊn, ənt; ein: aɪn, ən; einen: aɪnən, aɪn; einem: aɪnəm, aɪm;
        die: di, dɪ; sie: zi, zɪ; zu: tsu, tsʊ; haben: hɑːbən, hɑːbm, ham; habe: hɑːbə, hap; weg: veːk, vɛk;
        sucht: zuːxt, zʊxt; in: ɪn; an: an; am: am; so: zo; was: vas; war: vɑːɐ, vɑː; will: vɪl; also: alzo
    """,
    hesitations="äh ähh öh: ɛ, ə, œ; ähm ähmm öhm ehm: ɛm, əm, œm; hm hmm mhm mmh mmm: hm, m, mhm",
    foreign_spelling=r"(?i)c(?![hk])|^ch|ea|o[ouw]|sh|th|wh|y|ing$",
)
