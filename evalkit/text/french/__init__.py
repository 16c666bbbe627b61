"""French: how it is written, read aloud and pronounced."""

from functools import partial

import regex

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage, Ways
from evalkit.text.alphabetic.sound_rules import phone_set
from evalkit.text.french.spoken_forms import WRITING

_LIAISON_CONSONANTS = {"s": "z", "x": "z", "z": "z", "t": "t", "d": "t", "n": "n", "r": "ʁ", "p": "p"}
_ALWAYS_LINKED = regex.compile(
    r"(?:.*')?(?:[lmtscd]es|aux|[nv]o(?:u?s)|leurs|ils|elles|[mts]?on|un|aucun|en|dans|chez|sans|sous|très|est"
    r"|deux|trois|six|dix|vingt|cent|tout|quand|quel(?:le|que)?s|plusieurs|petits?|grands?)"
)
_BLOCKS_LIAISON = regex.compile(
    r"h(?!omm|eur|ab|ist|um|iv|ôp|ôt|ui[lît]|erb|onn|or[ailmr]|yp|yd)|onz|oui$|y.|w|(?:et|ou)$"
)
_VOWEL_LETTER = regex.compile(r"[aeiouyhwàâéèêîôœ]")


class French(EspeakLanguage):
    def respellings(self, word: str) -> tuple[str, ...]:
        """Add the verb that a word in -ent may also be: "président" is a noun, and a form of "présider"."""
        is_verb = word.endswith("ent") and len(word) > 5 and self.in_dictionary(word.removesuffix("nt") + "r")
        return (word, word.removesuffix("nt")) if is_verb else (word,)

    def before_word(self, word: str, ways: Ways, following: str) -> Ways:
        """Add liaison, which sounds a silent last consonant before a vowel. It is first where it is usual."""
        consonant = _LIAISON_CONSONANTS.get(word[-1])
        if not consonant or word == "et" or not _VOWEL_LETTER.match(following):
            return ways
        replaced = ("s", "z") if consonant == "z" else (consonant,)
        stems = (way[:-1] if way and way[-1] in replaced else way for way in ways)
        linked = tuple((*stem, consonant) for stem in stems)
        if consonant == "n":  # The vowel of "bon ami" is not nasal.
            linked += tuple((*way[:-1], way[-1][0], "n") for way in ways if way[-1:] in (("ɔ̃",), ("ɛ̃",)))
        is_usual = _ALWAYS_LINKED.fullmatch(word) and not _BLOCKS_LIAISON.match(following)
        return linked + ways if is_usual else ways + linked


_TOLERANCES = """
    e > ɛ; ɛ > e / _ (C* V|#); o > ɔ; ɔ > o; ø > œ, ə; œ > ø, ə; ə > ø, œ, -; ʁ > r, x;
    i|u|y > j|w|ɥ / _ V; j|w|ɥ > i|u|y / C _; ɥ > w; ŋ > ɲ, n; s > z / _ [m b d ɡ];
    b|d|ɡ|v|z|ʒ > p|t|k|f|s|ʃ / _ [p t k f s ʃ]; p|t|k|f|ʃ > b|d|ɡ|v|ʒ / _ [b d ɡ z ʒ];
    ʁ|l > - / [p b t d k ɡ f v] _ #
"""
_LINKS = """
    - > ə / C _ # C; - > ə / C C _ #; - > ə / C C _ C; b|d|ɡ|v|z|ʒ > p|t|k|f|s|ʃ / _ # [p t k f s ʃ];
    p|t|k|f|s|ʃ > b|d|ɡ|v|z|ʒ / _ # [b d ɡ z ʒ]; ʒ ə|d ə > ʃ|t / # _ # [p t k f s]; - > j / C C i _ V;
    ɲ > n j; n j > ɲ
"""

FRENCH = French(
    name="French",
    read_aloud="Lis le texte suivant à voix haute, exactement comme il est écrit, sans rien dire d'autre : ",
    in_dictionary=partial(vocabulary.is_listed, "fr"),
    writing=WRITING,
    voices=("fr-fr",),
    phone_set=phone_set(
        "i e ɛ a ɔ o u y ø œ ə ɑ̃ ɛ̃ ɔ̃ p b t d k ɡ tʃ dʒ f v s z ʃ ʒ x m n ɲ ŋ l ʁ r j w ɥ", _TOLERANCES, _LINKS
    ),
    spellings="ɑ=a r=ʁ ts=t+s dz=d+z",
    contrasts="ɔ=o",
    nearest="ɑ=ɔ ɒ=ɔ ʌ=œ ə=ə ɜ=œ+ʁ ɚ=œ+ʁ eɪ=ɛ ɔɪ=ɔ+j θ=s ð=z ɹ=ʁ",
    rules="y > ɥ / _ V",
    variants="ə > - / V C _ C",
    exceptions="""
        a à: a; y: i; ô: o; t: t, te; est: ɛ, e, ɛst; es: ɛ, e; ai: e, ɛ; as: a, as; on: ɔ̃; or: ɔʁ;
        but: byt, by; il: il, i; ils: il, i; plus: ply, plys; tous: tu, tus; fils: fis, fil; os: ɔs, o;
        sens: sɑ̃s, sɑ̃; fait: fɛ, fɛt; soit: swa, swat; août: ut, u; bus: bys, by; vis: vi, vis;
        donc: dɔ̃k, dɔ̃; cinq: sɛ̃k, sɛ̃; six: sis, si, siz; huit: ɥit, ɥi; neuf: nœf, nœv;
        dix: dis, di, diz; vingt: vɛ̃, vɛ̃t
    """,
    hesitations="euh euhh heu: ø; hum hem: œm, m; hm hmm mmh mmm: m",
    foreign_spelling=r"^\p{Lu}|(?i:[kw]|sh|oo|ee|ea(?!u)|ing$|[^aeou]y$)",
    elision="[cdjlmnst]|(?:jus|lors|puis)?qu",
)
