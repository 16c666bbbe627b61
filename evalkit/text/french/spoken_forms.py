"""How French reads numbers, codes, dates, abbreviations and the like."""

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import parse_forms

_IN_HUNDREDS = parse_forms("""
    deux: douze; trois: treize; quatre: quatorze; cinq: quinze; six: seize; sept: dix sept; huit: dix huit;
    neuf: dix neuf
""")
_NUMERALS = Numerals(
    code="fr",
    digits=("zéro un deux trois quatre cinq six sept huit neuf",),
    variants=(
        ("^mille cent", "onze cent"),
        *((f"^mille {one} cent", f"{teen} cent") for one, (teen,) in _IN_HUNDREDS.items()),
    ),
    inflections={"feminine": ((r"\bun$", "une"), ("^premier$", "première"))},
    agreement=(
        (rf"{ALONE}|⟦⟧ +virgule", "plain"),
        (
            r"⟦⟧ +(?:heure|minute|seconde|semaine|personne|année|fois|livre sterling|tonne|tasse|page|nuit"
            r"|femme"
            r"|fille|voiture|maison|\w+tion)s?\b",
            "feminine",
        ),
        (
            r"⟦⟧ +(?:euro|dollar|centime|an|jour|mois|degré|kilo|milli(?:on|ard)|\w*(?:mètre|gramme"
            r"|litre))s?\b",
            "plain",
        ),
    ),
)

_TEMPLATES = parse_forms("""
    negative: moins {n}; below_zero: {n} (sous|en dessous de) zéro; plus: plus, zéro zéro; pair: {a} {b};
    point_,: virgule; point_.: point, virgule; decimal: {whole} {point} {digits}; decimal_.0: {whole};
    decimal_.5: {whole} et demi; range: {a} à {b}, de {a} à {b}; range_of_neighbours: {a} [ou] {b};
    between: {a} et {b}; dash: à, -, au, moins; minus: {a} moins {b}; dashed: {a} tiret {b}; hyphen: tiret;
    score: {a} à {b}, {a} {b}; nil: zéro; draw: {a} partout; ratio: {a} (à|pour|sur|contre) {b};
    colon: {a} deux points {b}; verse: {a} verset {b}; fraction: {a} {nth:plain}; fraction_/2: {a} demis;
    fraction_1/2: (un|une) demi, la moitié, demi; fraction_/3: {a:plain} tiers; fraction_/4: {a:plain} quarts;
    mixed: {whole} [et] {n}; mixed_1/2: {whole} et demi; mixed_1/4: {whole} et quart;
    misread_mixed: {whole} {a} {b}; over out_of: {a} sur {b}; divided: {a} divisé par {b};
    slashed: {a} (slash|barre) {b}; slash_word: slash; before_noun: {n} de;
    measure_fraction: {n} (de|d') {unit}; measure_1/2: (un|une) demi {unit};
    measure_mixed_1/2: {whole} {units} et demi; after_million: {n} (de|d');
    money: {main} {c}, {main} [et] {cents}, {main} {cc}, {whole} {c}; money_below_1: {cents}, {main} {c};
    clock: {h} heures {m} [minutes], {h} heures {mm}, {h} heures et {m} minutes; clock_0: {h} heures;
    clock_15: {dial} heures et quart; clock_30: {dial} heures et demie;
    clock_45: {next} heures moins [le] quart; clock_to: {next} heures moins {rest}; clock_0h0: minuit;
    clock_12h0: midi; clock_0h: minuit {m}; clock_12h: midi {m}; clock_0h30: minuit (trente|et demi);
    clock_12h30: midi (trente|et demi); clock_12h15: midi (quinze|et quart); misread_clock: {a} {b};
    pm: {time} (du soir|de l'après midi); clock_with_seconds: {time} [et] {s} [secondes];
    hours_minutes_seconds: {a} heures {b} minutes [et] {c} secondes;
    hours_minutes: {a} heures [et] {b} minutes; minutes_seconds: {a} minutes {b} [secondes];
    date: {d:plain} {month}; date_1: premier {month}; date_with_year: {date} {year};
    day_before_month: {n:plain}; day_before_month_1: premier; ordinal_2: second, seconde;
    item: {n:plain}, {nth:feminine}ment, {nth}, (numéro|étape) {n:plain}; ruler: {n:plain};
    ruler_1: premier, première; numbered: {n:plain}, {nth}; power: puissance {n}, exposant {n};
    power_2: au carré, carré; power_3: au cube, cube; version: version; version_point: point;
    capital: {} majuscule; small: {}, {} minuscule; dimensions: {a} (par|fois|sur) {b}; times: {a} fois;
    product: {a} fois {b}; calendar_range: [du|de] {a} (au|à) {b}
""")

_CUES = {
    "counted": r"⟦⟧ (?!(?:dans|sans|sous|vers|puis|plus|moins|mais|après|depuis|[nv]ous)\b)(?:ans"
    r"|\p{L}{3,}[sx])\b",
    "noun": r"⟦⟧ \p{L}{3}",
    "portion": r"⟦⟧ (?:d[eu]s?\b|d['’]|tasse|cuill|verre)",
    "label": r"\b(?:chambre|salle|vol|numéro|ligne|train|le|(?-i:[A-Z]{2,})) ⟦⟧",
    "code": r"\b(?:code(?: \w+){0,2}|pin|mot de passe)(?: est)?(?: le)? ?:? ⟦⟧",
    "price": r"\b(?:coûte|prix|fait|pour)\b[a-z ]{0,8} ⟦⟧",
    "time": r"\b(?:à|vers|il est) ⟦⟧",
    "date": r"\b(?:le|du|au|date ?:?) ⟦⟧",
    "version": r"\b(?:version|firmware|mise à jour|python|ios|android|section) ⟦⟧",
    "range": r"\b(?:de|pages?|environ) ⟦⟧",
    "between": r"\bentre ⟦⟧",
    "score": r"\b(?:gagn|perd|battu|bat\b|imposé|inclin|emport|mène|score|victoire|défaite"
    r"|nul\b)[^.⟦]{0,30}⟦⟧"
    r"|⟦⟧ (?:contre|face)",
    "ratio": r"(?:ratio|rapport|échelle)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\b(?:combien f\w+|calcule[rz]?) ⟦⟧",
    "ordinal": r"⟦[IVX]+⟧ siècle",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ degrés",
    "ruler": r"\b(?:louis|henri|charles|napoléon|françois|philippe|[ée]li[sz]abeth|(?:roi|reine"
    r"|pape) \w+) ⟦⟧",
    "numbered": r"\b(?:chapitre|tome|acte|scène|livre|partie|phase|type) ⟦⟧|⟦⟧ siècle",
    "name": r"(?-i:\p{Lu}\p{Ll}+) ⟦⟧",
}

WRITING = Writing(
    locale="fr",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    templates=_TEMPLATES,
    corrections=((r"' +(?=[aeéiouh])", "'"), (r"\bd' +", "de "), (r"\bde de\b", "de")),
    cues=_CUES,
    marks={
        "ordinal": "ers?|ères?|res?|i?[èe]mes?|nde?|es?|ᵉʳ?",
        "roman": "(?<=I)(?:er|re|ère)|ème|e|ᵉ",
        "hour": " ?h",
        "after_time": "h|heures",
        "before_phone": r"(?i:\b(?:téléphone|tél|appel[\w-]+|composez|joignable|contact[\w-]+|numéro)"
        r"(?: \w{1,6}){0,2}[. :]+)",
    },
    units=parse_forms("""
        $: dollar/dollars; £: livre/livres; ¥: yen/yens; CHF: franc/francs; °C: degré/degrés; kg: kilo/kilos;
        km/h: kilomètre heure/kilomètres heure, kilomètre par heure/kilomètres par heure,
        kilomètre à l'heure/kilomètres à l'heure; cup: tasse/tasses;
        kB: kilooctet/kilooctets; GB: gigaoctet/gigaoctets, giga/gigas; MB: mégaoctet/mégaoctets, méga/mégas;
        kcal: kilocalorie/kilocalories, calorie/calories; dB: décibel/décibels
    """),
    unit_spellings=parse_forms("kB: Ko, ko; MB: Mo; GB: Go; TB: To; min: mn"),
    cents=parse_forms("€ CHF: centime/centimes; $: cent/cents, sou/sous; £: penny/pence"),
    scales=parse_forms(
        "M million millions: million/millions; Md Mds milliard milliards: milliard/milliards; k: mille"
    ),
    letters=parse_forms("E: eu; Y: i grec"),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: et; +: plus; =: égale, égal à; ×: fois; ÷: divisé par; −: moins; @: arobase; mm.: messieurs;
        m.: monsieur, mètres; mme: madame; mlle: mademoiselle; dr: docteur; st: saint; ste: sainte;
        etc: et cetera; n°: numéro; av.: avant, avenue; apr.: après; j.-c.: jésus christ
    """),
)
