"""Italian: how it is written, read aloud and pronounced."""

from functools import partial

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage
from evalkit.text.alphabetic.sound_rules import phone_set
from evalkit.text.italian.spoken_forms import WRITING

_TOLERANCES = """
    e > ɛ; ɛ > e; o > ɔ; ɔ > o; r > ɾ; s > z / V _ V; z > s; ts > dz; dz > ts; s > ts / [n l r] _;
    i|u > j|w / _ V; i|u > j|w / V _; j > i; w > u; ʎ > j; tʃ|dʒ > ʃ|ʒ / V _ V; n > ŋ, m / _ [C #]; ŋ > n;
    i|j > - / [tʃ dʒ ʃ ʎ ɲ] _ V
"""
_LINKS = "a|e|i|o > - / C _ # V; i > j / _ # V; e|o > - / V [r l n] _ # C; i > - / # _ [l n]"

ITALIAN = EspeakLanguage(
    name="Italian",
    read_aloud="Leggi ad alta voce il testo seguente, esattamente com'è scritto, e non dire altro: ",
    in_dictionary=partial(vocabulary.is_listed, "it"),
    writing=WRITING,
    voices=("it",),
    phone_set=phone_set(
        "i e ɛ a ɔ o u p b t d k ɡ ts dz tʃ dʒ f v s z ʃ ʒ m n ɲ ŋ l ʎ r ɾ j w", _TOLERANCES, _LINKS
    ),
    spellings="ɪ=i ʊ=u aɪ=a+j aʊ=a+w eɪ=e+j ɛɪ=ɛ+j ɔɪ=ɔ+j oɪ=o+j ɾ=r",
    contrasts=" ".join(
        (
            *(f"{stop}ː={stop}+ː" for stop in ("p", "b", "t", "d", "k", "ɡ", "tʃ", "dʒ")),
            *(f"{other}{other}={other}+ː" for other in "fvsmnl"),
            "rɾ=r+ː ɛ=e ɔ=o",
        )
    ),
    nearest="æ=ɛ ɑ=ɔ ɒ=ɔ",
    rules="i > j / ts _ V",
    exceptions="a: a; e: e; è: ɛ; i: i; o: o; in: in; me: me; no: nɔ; come: kome; so: sɔ; do: dɔ; due: due",
    hesitations="eh ehh eeh: ɛ; ehm emm uhm: ɛm, m, um; mmm mh hm hmm: m",
    foreign_spelling=r"^\p{Lu}|(?i:[jkwxy]|sh|th|ph|oo|ou|[bcfgkmpstvz]$)",
    elision="[cdlmnstv]|un|(?:a|da|de|ne|su|que)ll|quest|sant",
)
