"""How German reads numbers, codes, dates, abbreviations and the like."""

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import parse_forms

_IN_HUNDREDS = parse_forms("""
    ein: elf; zwei: zwölf; drei: dreizehn; vier: vierzehn; fünf: fünfzehn; sechs: sechzehn; sieben: siebzehn;
    acht: achtzehn; neun: neunzehn
""")
_NUMERALS = Numerals(
    code="de",
    digits=tuple(f"null eins {two} drei vier fünf sechs sieben acht neun" for two in ("zwei", "zwo")),
    paired=range(1100, 2000),
    variants=(
        (r"^ein(?=hundert|tausend)", ""),
        (r"eins(?=tausend)", "ein"),
        (r"(?<=hundert|tausend)(?=eins$)", "und"),
        *((f"^eintausend{one}(?=hundert)", teen) for one, (teen,) in _IN_HUNDREDS.items()),
    ),
    inflections={
        "masculine": ((r"eins$", "ein, einen, einem, eines"), (r"te$", "ter, tes, tem")),
        "feminine": ((r"eins$", "eine, einer"),),
        "weak": ((r"te$", "ten"),),
    },
    agreement=(
        (rf"{ALONE}|⟦⟧ +(?:komma|punkt)|(?:komma|uhr) +⟦⟧", "plain"),
        (
            r"⟦1⟧ +(?:stunde|minute|sekunde|million|milliarde|woche|person|tonne|tasse|nacht|\w+ung)\b",
            "feminine",
        ),
        (
            r"⟦1⟧ +(?:uhr|euro|cent|dollar|pfund|prozent|grad|tag|jahr|monat|kilo|\w*(?:meter|gramm|liter)"
            r"|viertel|drittel)\b",
            "masculine",
        ),
        (r"\b(?:am|im|vom|zum|beim|dem|den|des) +⟦(?!1⟧(?!\.))[^⟧]*⟧", "weak"),
        (r"\b(?:der|die|das) +⟦⟧\.", "plain|weak"),
    ),
)

_TEMPLATES = parse_forms("""
    negative: minus {n}; below_zero: {n} unter null; plus: plus, null null; pair: {a} {b}; point_,: komma;
    point_.: punkt, komma; decimal: {whole} {point} {digits}; decimal_.0: {whole};
    decimal_.5: {whole} einhalb; decimal_1.5: anderthalb, eineinhalb; range: {a} bis {b};
    between: {a} und {b}; dash: bis, -, minus; minus: {a} minus {b}; dashed: {a} strich {b};
    hyphen: strich, bindestrich, minus; score ratio: {a} zu {b}; nil: null; colon: {a} doppelpunkt {b};
    verse: {a} vers {b}; fraction: {a} {nth:plain}l; fraction_1/: (ein|eine|einem|einen) {nth:plain}l;
    fraction_/2: {a} halbe;
    fraction_1/2: [ein|eine|einen|einem|einer] (halb|halbe|halben|halber|halbes), die hälfte;
    mixed: {whole} [und] {n}; mixed_1/2: {whole} [und] einhalb; mixed_1_1/2: anderthalb, eineinhalb;
    misread_mixed: {whole} {a} {b}; over divided: {a} [geteilt] durch {b}; out_of: {a} von {b};
    slashed: {a} (strich|schrägstrich) {b}; slash_word: schrägstrich;
    measure_1/2: (ein|eine|einen|einem) (halber|halbe|halben|halbes) {unit};
    money: {main} {c}, {main} [und] {cents}, {whole} {cc}; money_below_1: {cents}, {main} {c};
    clock: {h} uhr [und] {m} [minuten], {h} uhr {mm}, {h:plain} {mm}; clock_0: {h} uhr, {dial:plain};
    clock_15: viertel nach {dial:plain}, viertel {next:plain}; clock_30: halb {next:plain};
    clock_45: (viertel vor|drei viertel) {next:plain}; clock_past: {m} nach {dial:plain};
    clock_to: {rest} vor {next:plain}; clock_0h0: mitternacht; misread_clock: {a} {b} uhr;
    pm: {time} (nachmittags|abends); clock_with_seconds: {time} [und] {s} [sekunden];
    hours_minutes_seconds: {a} (stunden|stunde) {b} minuten [und] {c} sekunden;
    hours_minutes: {a} (stunden|stunde) [und] {b} [minuten];
    minutes_seconds: {a} (minuten|minute) {b} [sekunden]; date: {dth} {month}, {dth} {mth};
    date_with_year: {date} {year}; day_before_month: {nth}, {n}; decade: {n}er, {n}ern;
    item: {nth:plain}ns, {n:plain}, (punkt|nummer|schritt) {n:plain}, {nth};
    ruler: der {nth:plain}, (des|dem|den) {nth:weak}, die {nth:plain}, der {nth:weak};
    numbered: {n:plain}, {nth}; power: hoch {n}; power_2: quadrat, zum quadrat; version: version;
    version_point: punkt; double: doppel; triple: dreimal die; capital: groß {}, großes {};
    small: {}, klein {}; dimensions: {a} mal {b}; times: {a} mal;
    product: {a} mal {b}
""")

_MONTH = r"(?:jan|feb|mär|apr|mai|jun|jul|aug|sep|okt|nov|dez)"
_OPENER = r"(?:d(?:er|ie|as|ann|a|ort|anach)|e[rs]|sie|ich|wir|und|aber|bitte|eine?|i[mn]|wenn)\b"
"""A word that begins a sentence, so that the full stop before it ends one."""
_CUES = {
    "counted": r"⟦⟧ (?-i:\p{Lu}\p{Ll})",
    "portion": r"⟦⟧ (?:(?-i:\p{Lu})|de[rs]\b|aller)",
    "label": r"\b(?:zimmer|raum|gleis|flug|\w*nummer|nr\.|linie|zug|modell|(?-i:[A-Z]{2,})) ⟦⟧",
    "code": r"(?:code|pin|tan|passwort|(?:konto|telefon|karten)nummer)(?: ist| lautet)?:? ⟦⟧",
    "year": rf"\b(?:jahre?|seit|{_MONTH}\w*) ⟦⟧",
    "price": r"\b(?:kostet|kosten|macht|preis|für|nur)\b[a-z ]{0,8} ⟦⟧",
    "time": r"\b(?:um|gegen|ab|es ist) ⟦⟧|⟦⟧ uhr",
    "date": r"\b(?:am|vom|zum|den|datum:?) ⟦⟧",
    "version": r"\b(?:version|firmware|update|python|ios|android|abschnitt|kapitel) ⟦⟧",
    "range": r"\b(?:von|seiten?|etwa|ca\.) ⟦⟧",
    "between": r"\bzwischen ⟦⟧",
    "score": r"\b(?:gew[aoi]nn|verl[oi]|besiegt|siegt|schlug|endete|führt|st(?:and|eht)"
    r"|ergebnis)[^.⟦]{0,30}⟦⟧"
    r"|⟦⟧[ -](?:sieg|niederlage|gegen|gewonnen|verloren)",
    "ratio": r"(?:verhältnis|maßstab)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\b(?:was|wie viel) (?:ist|sind|ergibt) ⟦⟧",
    "ordinal": r"⟦[IVX]+⟧\. (?:jahrhundert|weltkrieg)",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ grad",
    "dotted_ordinal": r"\b(?:am|im|vom|zum|zur|beim|de[mns]|(?:sein|ihr|mein)e[mnr]?) ⟦⟧"
    rf"|\b(?:der|die|das|[msd]?ein|ihr|unser|euer|(?:jed|dies|unser|dein)e[mnrs]?) ⟦⟧\. (?!{_OPENER})\w"
    rf"|⟦⟧\. (?:{_MONTH}|jahrhundert|platz|stock|etage|klasse|(?-i:\p{{Ll}}))",
    "ruler": r"\b(?:ludwig|karl|heinrich|friedrich|wilhelm|otto|elisabeth|(?:könig|kaiser|papst"
    r"|zar)\w* \w+) ⟦⟧",
    "numbered": r"\b(?:kapitel|band|teil|akt|phase|typ|klasse|stufe) ⟦⟧|⟦⟧\. (?:jahrhundert|weltkrieg)",
    "name": r"(?-i:\p{Lu}\p{Ll}+) ⟦⟧",
}

WRITING = Writing(
    locale="de",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    templates=_TEMPLATES,
    cues=_CUES,
    marks={
        "ordinal": r"(?=\.(?![0-9]))(?<![0-9]{4})|te[mnrs]?",
        "decade": "ern?",
        "short_date": r"(?=\.(?![0-9]))(?<=\b(?i:am|vom|zum|bis|den|ab) [0-9.]+)",
        "after_time": "Uhr|h",
        "spelled_unit": "km/h|km|kg|ml|mg|cm",
        "repeated_currency": ",[-–]",
        "before_phone": r"(?i:(?:telefon|tel|fax|nummer|wählen sie)(?: \w{1,6}){0,2}[.:]? )",
    },
    units=parse_forms("""
        $: dollar; £: pfund; ¥: yen; CHF: franken; °C: grad celsius, grad; kg: kilogramm, kilo;
        km/h: kilometer pro stunde, stundenkilometer, kilometer die stunde; tsp: teelöffel; tbsp: esslöffel;
        cup: tasse/tassen; kcal: kilokalorie/kilokalorien, kalorie/kalorien; dB: dezibel; ct: cent
    """),
    unit_spellings=parse_forms("tsp: TL; tbsp: EL; h: Std; min: Min; s: Sek; m²: qm"),
    cents=parse_forms("€ $: cent; £: penny/pence; CHF: rappen"),
    scales=parse_forms("""
        Mio Million Millionen: million/millionen; Mrd Milliarde Milliarden: milliarde/milliarden; Tsd: tausend
    """),
    other_plurals="",
    unit_endings=((r"(?<=meter|liter|löffel)$", "n"),),
    letters=parse_forms("J: jott; Y: ypsilon"),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: und; +: plus; =: gleich, ist gleich; ×: mal; ÷: geteilt durch, durch; −: minus; §: paragraf; @: ät;
        z.b.: zum beispiel; d.h.: das heißt; u.a.: unter anderem; usw: und so weiter; bzw: beziehungsweise;
        ca.: zirka; dr: doktor; prof.: professor; nr: nummer; st.: sankt; str.: straße;
        mio: millionen, million; mrd: milliarden, milliarde; ggf: gegebenenfalls; evtl: eventuell;
        inkl: inklusive; etc: et cetera; chr.: christus
    """),
)
