"""How Spanish reads numbers, codes, dates, abbreviations and the like."""

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import parse_forms

_COUNT = r"⟦(?!(?:19|20)\d\d⟧)\d+⟧ +"
"""A number that is no year, before its noun."""
_NUMERALS = Numerals(
    code="es",
    digits=("cero uno dos tres cuatro cinco seis siete ocho nueve",),
    variants=((r"uno(?= mil)", "un"), ("^décimoprimero", "undécimo"), ("^décimosegundo", "duodécimo")),
    inflections={
        "masculine": ((r"veintiuno\b", "veintiún"), (r"uno\b", "un"), ("(?<=primer|tercer)o$", "")),
        "feminine": (
            (r"uno(?=$| mil\b)", "una"),
            (r"ientos\b(?!.* millones)", "ientas"),
            (r"(?<=er|und|art|int|ext|im|av|ven)o\b(?<!\bcero)", "a"),
        ),
    },
    agreement=(
        (rf"{ALONE}|⟦⟧ +(?:coma|punto)\b", "plain"),
        (r"ª⟧", "feminine"),
        (r"º⟧", "plain|masculine"),
        (
            rf"{_COUNT}(?:(?:euro|año|día|minuto|segundo|kilo|grado|peso|libro|\w*(?:metro|gramo|litro))s?"
            r"|(?:dólar|mes|mill[oó]n)(?:es)?"
            r"|(?!\w*mos\b|manos|fotos|motos|radios|es[t]?os|todos)\w{3,}os)\b",
            "masculine",
        ),
        (
            rf"{_COUNT}(?:(?:hora|semana|persona|página|casa|libra|milla|tonelada|taza|cucharad\w*a|caloría"
            r"|palabra|entrada|plaza|silla|mesa|manzana|empresa|familia|niña|noche)s?|mujer(?:es)?|vez|veces"
            r"|\w+(?:ción|ciones|dad|dades))\b",
            "feminine",
        ),
    ),
)

_TEMPLATES = parse_forms("""
    negative: menos {n}, {n} negativo; below_zero: {n} bajo cero; plus: más; pair: {a} {b};
    point_,: coma, con, punto; point_.: punto, coma, con; decimal: {whole} {point} {digits};
    decimal_.0: {whole}; decimal_.5: {whole} y (medio|media);
    range: {a} (a|al|hasta) {b}, de {a} a {b}, entre {a} y {b}; range_of_neighbours: {a} [o] {b};
    between: {a} y {b}; dash: a, -, al, menos; minus: {a} menos {b}; dashed: {a} guion {b}; hyphen: guion;
    score: {a} a {b}, {a} {b}; nil: cero; ratio: {a} a {b}; colon: {a} dos puntos {b};
    verse: {a} versículo {b};
    fraction: {a:masculine} {nth:plain}s, {a} {b:plain}avos, {a:feminine} {nth:feminine}s partes;
    fraction_1/: un {nth:plain}, un {b:plain}avo, (una|la) {nth:feminine} parte; fraction_/2: {a} medios;
    fraction_1/2: (medio|media|un medio|la mitad); fraction_1/3: un tercio, (una|la) tercera parte;
    fraction_/3: {a} tercios, {a} terceras partes; mixed: {whole} [y] {n}; misread_mixed: {whole} {a} {b};
    over: {a} sobre {b}; divided: {a} (entre|dividido por|dividido entre) {b}; out_of: {a} (de|sobre) {b};
    slashed: {a} (barra|diagonal) {b}; slash_word: barra; before_noun: {n} de;
    measure_fraction: {n} de {unit}; measure_1/2: (medio|media) {unit};
    measure_mixed_1/2: {whole} {units} y (medio|media); measure_1_1/2: [un|una] {unit} y (medio|media);
    after_million: {n} (de|);
    money: {main} (con||y) {cents}, {main} (con||y) {c}, {whole} [con] {c}, {whole} con {c} {units};
    money_below_1: {cents}, {main} [con] {cents}; clock: {h:feminine} [y|con] {m:plain} [minutos|horas],
    {h:feminine} {mm} [horas], {h} horas [y|con] {m} [minutos];
    clock_0: {h:feminine} [en punto|horas|cero cero]; clock_15: {h:feminine} y cuarto;
    clock_30: {h:feminine} y media; clock_45: {next:feminine} menos cuarto;
    clock_to: {next:feminine} menos {rest}; clock_0h0: medianoche; clock_12h0: mediodía;
    am: {time} (A M|de la mañana); pm: {time} (P M|de la tarde|de la noche);
    clock_with_seconds: {time} [y|con] {s} [segundos];
    hours_minutes_seconds: {a} (horas|hora) {b} minutos [y] {c} segundos;
    hours_minutes: {a} (horas|hora) [y] {b} minutos; minutes_seconds: {a} minutos [y|con] {b} [segundos];
    date: {d:plain} de {month}, {d:plain} del {m:plain}; date_1: (uno|primero) de {month};
    date_with_year: {date} (de|del) {year}; day_before_month: {n:plain}; day_before_month_1: uno, primero;
    item: {n:plain}, {nth:plain}, (número|paso) {n:plain}; ruler: {nth}; ruler_high: {n:plain}, {nth};
    numbered: {n:plain}, {nth}; power: elevado a {n}, a la {nth:feminine} [potencia], a la {n};
    power_2: al cuadrado; power_3: al cubo; version: versión; version_point: punto; double: doble;
    triple: triple; capital: {} mayúscula; small: {}, {} minúscula; dimensions: {a} por {b};
    times: {a} (veces|por);
    product: {a} por {b}
""")

_CUES = {
    "counted": r"⟦⟧ (?!(?:menos|tras|antes|después|pues)\b)\p{L}{3,}s\b",
    "noun": r"⟦⟧ \p{L}{3}",
    "portion": r"⟦⟧ (?:del?\b|taza|cuchar|partes)",
    "label": r"\b(?:habitación|sala|vuelo|número|línea|tren|al|el|(?-i:[A-Z]{2,})) ⟦⟧",
    "code": r"\b(?:código(?: \w+){0,2}|pin|clave|contraseña)(?: es)?(?: el)?:? ⟦⟧",
    "price": r"\b(?:cuesta|precio|vale|son|por)\b[a-z ]{0,8} ⟦⟧",
    "time": r"\blas? ⟦⟧",
    "date": r"\b(?:el|del|día|fecha:?) ⟦⟧",
    "version": r"\b(?:versión|firmware|actualización|python|ios|android|sección) ⟦⟧",
    "range": r"\b(?:de|páginas?|un[oa]s) ⟦⟧",
    "between": r"\bentre ⟦⟧",
    "score": r"\b(?:gan[óaé]|perdi|venci|derrot|empat|termin|marcador|resultado|victoria)[^.⟦]{0,30}⟦⟧"
    r"|⟦⟧ (?:contra|ante|frente)",
    "ratio": r"(?:proporción|relación|escala)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\b(?:cuánto es|calcula) ⟦⟧",
    "rank": r"\b(?:d?el|al|[ms]i|[st]u) ⟦⟧|⟦⟧ (?:piso|lugar|puesto|aniversario|curso|grado|año)\b",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ grados",
    "ruler": r"\b(?:felipe|carlos|alfonso|fernando|isabel|luis|enrique|pablo|(?:rey|reina|papa) \w+) ⟦⟧",
    "numbered": r"\b(?:siglos?|capítulo|tomo|acto|volumen|parte|fase|tipo) ⟦⟧",
    "name": r"(?-i:\p{Lu}\p{Ll}+) ⟦⟧|\b(?:el|la) ⟦⟧",
}

WRITING = Writing(
    locale="es",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    separators_vary=True,
    templates=_TEMPLATES,
    corrections=((r"\bde de\b", "de"), (r"\bentre entre\b", "entre"), ("(?<=a)avo", "vo")),
    cues=_CUES,
    marks={
        "ordinal": r"\.?(?:[ºª°]|er|ᵉʳ)(?! [CF]\b)|[rdtmvn][oa]",
        "half_day": r"(?i:[ap]\. ?m|[ap]m)",
        "after_time": "h|hs|hrs|horas",
        "before_phone": r"(?i:\b(?:teléfono|tel|ll[aá]m\w+|marque|número|móvil)(?: \w{1,6}){0,2}[.:]? )",
    },
    units=parse_forms("""
        $: dólar/dólares, peso/pesos; £: libra/libras; ¥: yen/yenes; MXN: peso/pesos; %: por ciento, por cien;
        °C: grado/grados, grado centígrado/grados centígrados; kg: kilo/kilos; cup: taza/tazas;
        km/h: kilómetro por hora/kilómetros por hora, kilómetros hora, kilómetros a la hora;
        GB: gigabyte/gigabytes, giga/gigas;
        MB: megabyte/megabytes, mega/megas; kcal: kilocaloría/kilocalorías, caloría/calorías; dB: decibelios
    """),
    cents=parse_forms("€: céntimo/céntimos, centavo/centavos; $ MXN: centavo/centavos; £: penique/peniques"),
    scales=parse_forms("M millón millones: millón/millones"),
    letters=parse_forms(
        "B: be, be larga; V: uve, ve; W: uve doble, doble u, doble ve; Y: i griega, ye; R: erre, ere"
    ),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: y, and; +: más; =: igual a, igual, es igual a; ×: por; ÷: entre, dividido por; −: menos; @: arroba;
        sr: señor; sra: señora; srta: señorita; dr: doctor; dra: doctora; ud: usted; uds: ustedes;
        etc: etcétera; ee.uu.: estados unidos; a.c.: antes de cristo; d.c.: después de cristo; pág.: página;
        núm. n.º nº: número
    """),
)
