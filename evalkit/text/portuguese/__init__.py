"""Portuguese: how it is written, read aloud and pronounced."""

from functools import partial

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage
from evalkit.text.alphabetic.sound_rules import phone_set
from evalkit.text.portuguese.spoken_forms import WRITING

_TOLERANCES = """
    e > ɛ; ɛ > e; o > ɔ; ɔ > o; a > ɐ; ɐ > a; ɐ̃ > ɐ, a / _ [m n ɲ ŋ]; a|ɐ > ɐ̃ / _ [m n ɲ ŋ];
    e|o > i|u / _ C* V; i|u > e|o / V .* _ [s ʃ]? #; ɨ > i, e, -; u > o / _ C* V; e > ɐ / _ [j ɲ ʎ ʃ ʒ ŋ];
    i|u > - / V .* [p t k tʃ dʒ s f ʃ] _ [s ʃ]? #; i|e > j / _ V; u|o > w / _ V; i|u > j|w / V _; j > i;
    w > u; w > - / o _; j > - / [e a] _ [ɾ ʃ ʒ]; w > l / V _ [C #]; l > w / V _ [C #]; x > h, ʁ, r;
    ʁ > x, h, r; ɾ > x, h, ʁ, r, ɹ / V _ [C #]; ɾ > - / V _ #; s > ʃ, z, ʒ / _ [C #]; ʃ > s, z, ʒ / _ [C #];
    z|ʒ > ʒ|z / _ C; tʃ|dʒ > t|d; t|d > tʃ|dʒ / _ [i j]; ŋ > n, m, ɲ, -; n|m > ŋ, - / V _ C;
    e|o > ɛ̃|ɔ̃ / _ [m n ŋ] [C #]; ɔ̃ > o; ɲ > j; ʎ > j, l; b > v / V _ V
"""
_LINKS = """
    ɐ|a|i|u|ɨ > - / C _ # V; i|ɨ|u > j|j|w / _ # V; ʃ > z / _ # V; s|ʃ > - / _ # [s z ʃ ʒ];
    - > j / [a e ɛ ɔ o u] _ [s ʃ] #; - > j / e _ ŋ #; ʎ > l j;
    - > i / V [p b d k ɡ f] _ [t s z v m n ʒ tʃ dʒ k #]
"""

PORTUGUESE = EspeakLanguage(
    name="Portuguese",
    read_aloud="Leia em voz alta o texto a seguir, exatamente como está escrito, e não diga mais nada: ",
    in_dictionary=partial(vocabulary.is_listed, "pt"),
    writing=WRITING,
    voices=("pt-br", "pt"),
    regional_voices=tuple((region, "pt") for region in ("pt", "ao", "mz", "cv", "gw", "st", "tl", "mo")),
    phone_set=phone_set(
        "i e ɛ a ɐ ɔ o u ɨ ɐ̃ ɛ̃ ɔ̃ p b t d k ɡ tʃ dʒ f v s z ʃ ʒ x h ʁ m n ɲ ŋ l ʎ ɾ r ɹ j w",
        _TOLERANCES,
        _LINKS,
    ),
    # Most nasal vowels are written as a vowel and a nasal consonant. espeak's y and æ are reduced vowels.
    spellings="""
        y=i ɪ=i ʊ=u æ=ɐ ɑ=a aɪ=a+j aʊ=a+w eɪ=e+j ɛɪ=ɛ+j eʊ=e+w ɛʊ=ɛ+w iʊ=i+w oɪ=o+j ɔɪ=ɔ+j uɪ=u+j
        oʊ=o+w eɪŋ=e+ŋ eɪm=e+m ɐ̃ʊ̃=ɐ̃+w ã=ɐ̃ ẽ=e+ŋ ĩ=i+ŋ ũ=u+ŋ ɾə=ɾ r=ɾ ɹ=ɾ ɾ=ɾ ts=t+s dz=d+z
    """,
    nearest="æ=ɛ ɑ=ɔ ɒ=ɔ ʌ=ɐ ɐ=ɐ ɜ=e+ɾ ɚ=e+ɾ ɹ=ɾ h=x",
    rules="ŋ > n / _ [t d tʃ dʒ n]; ŋ > m / _ [p b m]; m > ŋ / _ #; ɾ > x / # _; l j > ʎ / _ V",
    variants="e s|i s|ɨ ʃ > - / # _ t [a o ɐ̃]",
    exceptions="""
        a: a; à: a; o: u, o; e: i, e; é: ɛ; ó: ɔ; as: as, ɐʃ; do: du; no: nu; me: mi, mɨ; para: paɾɐ, pɾa;
        por: puɾ, poɾ; com: koŋ, kuŋ; em: eŋ, iŋ, ɐ̃j; ao: aw, ɔ; muito: mujntu; muita: mujntɐ;
        muitos: mujntus; muitas: mujntɐs
    """,
    hesitations="eh ehh éé ééé: ɛ; hã ahn ãh: ɐ̃, ɐ̃ŋ; hum humm hm hmm mmm: uŋ, m",
    foreign_spelling=r"^\p{Lu}|(?i:[kwy]|sh|th|ph|oo|ee|ll|tt|ff|pp|^s[cpt]|[bcdfgptv]s?$)",
)
