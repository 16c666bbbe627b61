"""Casual English: hesitations, interjections, informal spellings and the weak forms of running speech."""

from functools import lru_cache
from itertools import product

import regex

from evalkit.text.english import dictionary
from evalkit.text.phones import Phones, split_phones
from evalkit.text.tokens import SpokenForms, Token, parse_forms, unique

MAX_CASUAL_LETTERS = 16
"""A longer word is a loop in a transcript, and must not match the word that it repeats."""


def _phone_table(entries: str) -> dict[str, tuple[Phones, ...]]:
    return {word: tuple(map(split_phones, ways)) for word, ways in parse_forms(entries).items()}


_HESITATIONS = frozenset({"uh", "um", "er", "ah", "hmm", "mm"})
"""These carry no meaning, so a talker may leave them out, and Whisper often does."""

PRONUNCIATIONS = _phone_table("""
    uh: ʌ, ɑ, ɜ, ɛ; um: ʌm, ɑm, ɜm, ɛm, m; er: ɜ, ʌ, ɛɹ; ah: ɑ, ʌ, æ, ɑh; hmm: hm, m, hʌm, hn; mm: m, əm, n;
    ooh: u, oʊ; aw: ɔ, aʊ, oʊ; eh: eɪ, ɛ, ə; huh: hʌ, hɑ, hæ, hʌn; ha: hɑ, hʌ, hæ; heh: hɛ, hi, hʌ;
    ugh: ʌɡ, ʌ, ʌh, ʌk, ɜ, ɑ; ew: iu, ju; phew: fju, hju, hwu, fu; shh: ʃ; psst: pst, ps; pfft: pft, pf, f;
    argh: ɑɹɡ, ɑɹ, ɑɡ, ɑ; grr: ɡɜ, ɡɹ; brr: bɜ, bɹ; tsk: tɪsk, tsk, t; yeah: jæ, jɛ, jɛə, jɑ, jʌ;
    whoa: woʊ, hwoʊ, wɔ; oops: ups, ʊps, wʊps; gonna: ɡʌnə, ɡɔnə, ɡoʊnə; wanna: wɑnə, wʌnə;
    kinda: kaɪndə, kaɪnə; dunno: dənoʊ, doʊnoʊ; cuz: kʌz, kɔz, kʌs; 'em: əm, m; y'know: jənoʊ, jnoʊ;
    y'all: jɔl; c'mon: kəmɑn; ya: jə, jɑ; outta: aʊɾə; sorta: sɔɹɾə, sɔtə; tryna: tɹaɪnə
""")
"""These replace the dictionary's, which read many of them as letters or in only one way."""

_INTERJECTIONS = {
    regex.compile(pattern): readings
    for pattern, readings in parse_forms("""
        u+h+: uh, um; u+h*m+|e+r+m+: um, uh; e+r|errr+: er, uh; a+h+: ah, uh; h+m+: hmm, mm, um;
        mm+: mm, hmm, um; m+h+m+: mm hmm; grr+: grr; brr+: brr;
        oh+: oh; oo+h*: ooh, oh; aw+h*: aw, ah; eh+: eh, uh; hu+h+: huh; u+r?g+h+: ugh;
        ha+h*: ha; a?(ha){2,5}h?: ha ha, ha ha ha, ha, ha ha ha ha; (he){2,5}h?: heh heh, heh heh heh, ha ha;
        e+w+: ew; [pw]hew+: phew; s+h+: shh; ps+t: psst; pff+t?|pft: pfft; a+r+g+h+: argh;
        y+e+a+h+: yeah; wh?o+a+h*: whoa; wh?oo+ps|oo+ps: oops
    """).items()
}
_INFORMAL_SPELLINGS = parse_forms("""
    gonna: gonna, going to; wanna: wanna, want to, want a; gotta: gotta, got to, got a; kinda: kinda, kind of;
    sorta: sorta, sort of; outta: outta, out of; lotta: lotta, lot of; hafta: hafta, have to;
    tryna: tryna, trying to; lemme: lemme, let me; gimme: gimme, give me; dunno: dunno, don't know;
    gotcha: gotcha, got you; shoulda: shoulda, should've, should have; coulda: coulda, could've, could have;
    woulda: woulda, would've, would have; y'know: y'know, you know; y'all: y'all, you all; ya: ya, you, yeah;
    c'mon: c'mon, come on; cuz coz 'cause: cuz, because, cause; 'em: 'em, them, em;
    til: till, until; 'bout: bout, about; yep: yep, yup; yup: yup, yep
""")
_STRETCH = regex.compile(r"(([a-z])\2{2,})")

_WEAK_FORMS = _phone_table("""
    a: ɪ; an: ən, n; the: ðə, ði, ðɪ; and: ənd, ən, n, æn, ɛn; or: ɚ; but: bət; as: əz; than: ðən; that: ðət;
    of: əv, ə, əf; to: tə, ɾə; into: ɪntə, ɪnə; for: fɚ; from: fɹəm, fɚm; at: ət; in: ən; with: wəθ, wəð;
    i: ɑ; you: jə; your you're: jɚ, jɔɹ; he: i; him: ɪm, əm; his: ɪz, əz; her: hɚ, ɚ; we: wɪ; us: əs;
    our: ɑɹ; them: ðəm, əm; their there they're: ðɚ; some: səm; my: mɑ;
    am: əm, m; is: əz; are: ɚ; was: wəz; were: wɚ; been: bən; have: həv, əv, hæf; has: həz, əz, hæs;
    had: həd, əd; do: də; does: dəz; can: kən, kn; could: kəd; should: ʃəd; would: wəd; will: wəl, əl;
    just: dʒəst, dʒəs; what: wət; because: bəkəz, kəz; used: just;
    probably: pɹɑbli, pɹɑli; actually: ækʃli, ækʃəli, æktʃli; really: ɹɪli; something: sʌmpθɪŋ;
    i'm: ɑm, əm; i'll: ɑl; i've: ɑv; i'd: ɑd; we'll: wɪl, wəl; we're: wɚ, wɪɹ; we've: wɪv; you'll: jəl;
    you've: jəv; you'd: jəd; he's: iz, hɪz; he'll: hɪl, il; he'd: id; she's: ʃɪz; she'll: ʃɪl;
    they'll: ðɛl, ðəl;
    it's: ts, əts, ɪs; it'll: ɪɾəl, ɪl; it'd: ɪɾəd, ɪd; that's: ðəts, ðæs; that'll: ðæɾəl; what's: wəts, wʌs;
    let's: lɛs; there's: ðɚz; don't: doʊn; didn't: dɪdn, dɪnt, dɪn; isn't: ɪzn; wasn't: wəzn; doesn't: dʌzn;
    couldn't: kʊdn, kʊnt; wouldn't: wʊdn, wʊnt; shouldn't: ʃʊdn, ʃʊnt; haven't: hævn; aren't: ɑɹnt, ɑɹn;
    should've: ʃʊdə; could've: kʊdə; would've: wʊdə
""")
_MERGED_PAIRS = {
    tuple(pair.split("+")): ways
    for pair, ways in _phone_table("""
        going+to: ɡʌn, ə; want+to: wɑn, ə; got+to: ɡɑɾ, ə; trying+to: tɹaɪn, ə; kind+of: kaɪn, ə;
        let+me: lɛ, mi; give+me: ɡɪ, mi; don't+know: də, noʊ; did+you: dɪdʒ, ə; would+you: wʊdʒ, ə;
        could+you: kʊdʒ, ə; don't+you: doʊntʃ, ə; got+you: ɡɑtʃ, ə; what+you: wʌtʃ, ə; in+the: ɪn, nə;
        on+the: ɑn, nə
    """).items()
}
"""What is left of each of two words that run together."""


@lru_cache(maxsize=50_000)
def casual_readings(word: str) -> SpokenForms:
    """Return the readings of an interjection, or of an informal or stretched spelling. Others have none."""
    if len(word) > MAX_CASUAL_LETTERS:
        return ()
    interjections = (readings for pattern, readings in _INTERJECTIONS.items() if pattern.fullmatch(word))
    return _INFORMAL_SPELLINGS.get(word) or next(interjections, ()) or _unstretched(word)


def dropped_g_readings(word: str) -> SpokenForms:
    """Return the readings of a word such as "runnin" that an apostrophe follows. It may be only a quote."""
    return (f"{word}'", f"{word}g", word) if dictionary.knows(f"{word}g") else ()


def is_hesitation(token: Token) -> bool:
    """Return whether a token is a hesitation. In capitals, as in "ER", it may be an initialism."""
    return token.forms[0] in _HESITATIONS and not token.written.isupper()


def weak_forms(before: str, word: str, after: str) -> tuple[Phones, ...]:
    """Return the further ways to say a word in running speech, given the words on either side of it."""
    merged = _MERGED_PAIRS.get((word, after), ())[:1] + _MERGED_PAIRS.get((before, word), ())[1:]
    return _WEAK_FORMS.get(word, ()) + merged


def _unstretched(word: str) -> SpokenForms:
    """Return the listed words that a spelling such as "sooo" or "goood" may stretch."""
    runs = list(_STRETCH.finditer(word))
    if not runs or len(set(word)) == 1 or dictionary.in_dictionary(word):
        return ()
    template = _STRETCH.sub("{}", word)
    # Inside a word, oo and ee are more common than the single letter.
    choices = [
        (run[2] * 2, run[2]) if run[2] in "oe" and run.end() < len(word) else (run[2], run[2] * 2)
        for run in runs
    ]
    return unique(filter(dictionary.knows, (template.format(*letters) for letters in product(*choices))))
