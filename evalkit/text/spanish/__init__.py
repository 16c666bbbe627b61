"""Spanish: how it is written, read aloud and pronounced."""

from functools import partial

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage
from evalkit.text.alphabetic.sound_rules import phone_set
from evalkit.text.spanish.spoken_forms import WRITING

_TOLERANCES = """
    b > v; d > ð; d > - / [a i o e] _ [o a #]; d > θ, t / _ [C #]; ɡ > - / _ w; b > - / _ s; x > h;
    j > ʎ, ʒ, ʃ, dʒ / [# V n] _ V; j > i; w > u; i|e > j / _ V; u|o > w / _ V; i|u > j|w / V _;
    s > h, z / _ [C #]; θ > z / _ C; ɾ > r / _ [C #]; r > ɾ / _ [C #]; n > ŋ, m / _ [C #]; ŋ > n;
    m > n / _ [C #]; p|t|k > b|d|ɡ / V _ [t s θ n m]; k|p > - / V _ [s θ t] ; n > - / _ s C; ʃ > tʃ; ts > s
"""
_LINKS = """
    e|a|o > - / C _ # V; i|e|o|u > j|j|w|w / _ # V; s > - / _ # [r θ]; - > ɡ / # _ w; i > j / # _
"""

SPANISH = EspeakLanguage(
    name="Spanish",
    read_aloud="Lee en voz alta el siguiente texto, tal como está escrito, y no digas nada más: ",
    in_dictionary=partial(vocabulary.is_listed, "es"),
    writing=WRITING,
    voices=("es-419", "es"),
    regional_voices=(("es", "es"), ("gq", "es")),
    phone_set=phone_set(
        "i e a o u p b t d k ɡ ts tʃ dʒ f v θ ð s z ʃ ʒ x h m n ɲ ŋ l ʎ ɾ r j w", _TOLERANCES, _LINKS
    ),
    spellings="ɛ=e ɔ=o aɪ=a+j aʊ=a+w eɪ=e+j eʊ=e+w oɪ=o+j ð=d ʎ=j ɟʝ=j θ=θ ɾ=ɾ",
    nearest="ɛ=e ɔ=o ɜ=e+ɾ ɚ=e+ɾ ɹ=ɾ h=x v=b z=s dʒ=j",
    rules="ɾ > r / # _",
    exceptions="""
        y: i; a: a; e: e; o: o; u: u; he: e; has: as; me: me; no: no;
        méxico: mexiko; texas: texas, teksas; oaxaca: waxaka
    """,
    hesitations="eh ehh eeh: e; em ehm emm: em, m; mmm hm hmm: m, xm, um",
    foreign_spelling=r"^\p{Lu}|(?i:[kw]|sh|th|ph|oo|ee|ou|ss|tt|ff|pp|[^aeiou]y|^s[cpt]|[bcfgmptv]s?$)",
)
