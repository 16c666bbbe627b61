"""How Italian reads numbers, codes, dates, abbreviations and the like."""

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import parse_forms

_ORDINAL_END = "(?<=im|second|terz|quart|quint|sest|ottav|non)o$"
_NUMERALS = Numerals(
    code="it",
    digits=("zero uno due tre quattro cinque sei sette otto nove",),
    corrections=(("dicott", "diciott"),),
    variants=(("centott", "centoott"), ("uno(?=mila)", "un"), (" e ", " "), ("ounesimo", "unesimo")),
    inflections={
        "masculine": (("uno$", "un"),),
        "feminine": (("uno$", "una"), (_ORDINAL_END, "a")),
        "plural": ((_ORDINAL_END, "i"),),
    },
    agreement=(
        (rf"{ALONE}|⟦⟧ +(?:virgola|punto)\b", "plain"),
        (r"ª⟧", "feminine"),
        (r"[º°]⟧", "plain"),
        (r"⟦1⟧ +(?:settimana|persona|sterlina|tonnellata|tazza|notte|volta|pagina|\w+zione)\b", "feminine"),
        (
            r"⟦1⟧ +(?:euro|dollaro|anno|giorno|mese|minuto|secondo|grado|chilo|mili\w+|\w*(?:metro|grammo"
            r"|litro))\b",
            "masculine",
        ),
    ),
)

_TEMPLATES = parse_forms("""
    negative: meno {n}; below_zero: {n} sotto [lo] zero; plus: più, zero zero; pair: {a} {b};
    point_,: virgola, e; point_.: punto, virgola; decimal: {whole} {point} {digits}; decimal_.0: {whole};
    decimal_.5: {whole} e (mezzo|mezza); range: {a} {b}, {a} (a|al|ai|alle) {b}, (da|dai) {a} (a|ai) {b};
    range_of_neighbours: {a} o {b}; between: {a} e [i|le|il] {b}; dash: a, -, alle, al, meno;
    minus: {a} meno {b}; dashed: {a} trattino {b}; hyphen: trattino; score: {a} a {b}, {a} {b}; nil: zero;
    draw: {a} pari; ratio: {a} a {b}; colon: {a} due punti {b}; verse: {a} versetto {b};
    fraction: {a} {nth:plural}; fraction_1/: un {nth:plain}; fraction_/2: {a} mezzi;
    fraction_1/2: (mezzo|mezza|un mezzo|metà); mixed: {whole} e {n}; misread_mixed: {whole} {a} {b};
    over: {a} (fratto|su) {b}; divided: {a} diviso [per] {b}; out_of: {a} su {b}; slashed: {a} barra {b};
    slash_word: barra; before_noun: {n} (di|d'); measure_fraction: {n} (di|d') {unit};
    measure_1/2: (mezzo|mezza) {unit}; measure_mixed_1/2: {whole} {units} e (mezzo|mezza);
    after_million: {n} (di|);
    money: {main} e {c}, {main} e {cents}, {main} {c}, {whole} e {c}, {whole} e {c} {units};
    money_below_1: {cents}, {main} e {cents}; clock: {h} e {m:plain} [minuti], {h} [e] {mm};
    clock_0: {h} [in punto|e zero zero|zero zero]; clock_15: {h} e un quarto; clock_30: {h} e (mezza|mezzo);
    clock_45: {next} meno un quarto, {dial} e tre quarti; clock_to: {next} meno {rest}; clock_0h0: mezzanotte;
    clock_12h0: mezzogiorno; clock_0h: mezzanotte e {m}; clock_12h: mezzogiorno e {m};
    pm: {time} (del pomeriggio|di sera); clock_with_seconds: {time} e {s} [secondi];
    hours_minutes_seconds: {a} (ore|ora) {b} minuti [e] {c} secondi;
    hours_minutes: {a} (ore|ora) e {b} [minuti]; minutes_seconds: {a} minuti e {b} [secondi];
    date: {d:plain} {month}; date_1: (primo|uno) {month}; date_with_year: {date} [del] {year};
    day_before_month: {n:plain}; day_before_month_1: primo, uno;
    item: {n:plain}, {nth:plain}, (numero|punto) {n:plain}; ruler: {nth:plain|feminine};
    numbered: {nth:plain|feminine}, {n:plain}; power: alla {nth:feminine}, elevato a {n};
    power_2: al quadrato; power_3: al cubo; version: versione; version_point: punto; double: doppio;
    triple: triplo; capital: {} maiuscola; small: {}, {} minuscola; dimensions: {a} per {b};
    times: {a} (volte|per);
    product: {a} per {b}; calendar_range: [da|dal] {a} (a|al) {b}
""")

_CUES = {
    "counted": r"⟦⟧ (?!(?:come|dove|oppure|mentre|anche|[dn][ae](?:lle|gli|i)|alle|agli)\b)(?:ore|euro"
    r"|\p{L}{3,}[ie])\b",
    "noun": r"⟦⟧ \p{L}{3}",
    "portion": r"⟦⟧ (?:d[ie]|d['’]|tazz|cucchia|bicchier)",
    "label": r"\b(?:camera|stanza|volo|numero|linea|treno|al|il|(?-i:[A-Z]{2,})) ⟦⟧",
    "code": r"\b(?:codice(?: \w+){0,2}|pin|password)(?: è)?(?: il)?:? ⟦⟧",
    "price": r"\b(?:costa|prezzo|sono|per)\b[a-z ]{0,8} ⟦⟧",
    "time": r"\b(?:d?alle|le|ore|l['’]) ?⟦⟧",
    "date": r"\b(?:il|dal|del|data:?) ⟦⟧",
    "version": r"\b(?:versione|firmware|aggiornamento|python|ios|android|sezione) ⟦⟧",
    "range": r"\b(?:da|pagine|circa) ⟦⟧",
    "between": r"\b[tf]ra (?:i |le |il )?⟦⟧",
    "score": r"\b(?:vin[tc]|pers[oa]|battut|pareggi|finit|sconfitt|risultato|vittoria)[^.⟦]{0,30}⟦⟧"
    r"|⟦⟧ contro",
    "ratio": r"(?:rapporto|scala)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\b(?:quanto fa|calcola) ⟦⟧",
    "ordinal": r"⟦[IVX]+⟧ secolo|secolo ⟦[IVX]+⟧",
    "rank": r"\b(?:il|al|[dn]el|dal|sul|[st]uo|mio) ⟦⟧|⟦⟧ (?:piano|posto|anniversario|anno|secolo)\b",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ gradi",
    "ruler": r"\b(?:luigi|carlo|enrico|federico|emanuele|paolo|pio|elisabetta|(?:re|regina|papa) \w+) ⟦⟧",
    "numbered": r"\b(?:secolo|capitolo|volume|atto|canto|parte|fase|tipo) ⟦⟧|⟦⟧ secolo",
    "name": r"(?-i:\p{Lu}\p{Ll}+) ⟦⟧|\b(?:il|la|del|nel) ⟦⟧",
}

WRITING = Writing(
    locale="it",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    templates=_TEMPLATES,
    corrections=((r"' +(?=[aeiou])", "'"), (r"\bd' +", "di "), (r"\buna? (?=ora\b)", "un'")),
    cues=_CUES,
    marks={
        "ordinal": r"[ºª°](?! [CF]\b)",
        "before_phone": r"(?i:\b(?:telefono|tel|chiam\w+|numero|cellulare)(?: \w{1,6}){0,2}[.:]? )",
    },
    units=parse_forms("""
        $: dollaro/dollari; £: sterlina/sterline; ¥: yen; CHF: franco/franchi; %: per cento; kg: chilo/chili;
        °C: grado/gradi, grado centigrado/gradi centigradi; cup: tazza/tazze; GB: gigabyte, giga;
        km/h: chilometro orario/chilometri orari, chilometro all'ora/chilometri all'ora; MB: megabyte, mega;
        m²: metro quadro/metri quadri; kcal: chilocaloria/chilocalorie, caloria/calorie; dB: decibel
    """),
    unit_spellings=parse_forms("m²: mq"),
    cents=parse_forms("€ $ CHF: centesimo/centesimi; £: penny/pence"),
    scales=parse_forms("mln milione milioni: milione/milioni; mld miliardo miliardi: miliardo/miliardi"),
    letters=parse_forms(
        "J: i lunga, gei; K: cappa; V: vu, vi; W: doppia vu, vu doppia; X: ics; Y: ipsilon, i greca"
    ),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: e, and; +: più; =: uguale, uguale a; ×: per; ÷: diviso; −: meno; @: chiocciola;
        sig.: signor, signore; sig.ra: signora; dott. dr: dottor, dottore; prof.: professor, professore;
        ecc. etc: eccetera; a.c.: avanti cristo; d.c.: dopo cristo; pag.: pagina
    """),
)
