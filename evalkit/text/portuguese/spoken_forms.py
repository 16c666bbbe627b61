"""How Portuguese reads numbers, codes, dates, abbreviations and the like."""

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import parse_forms

_COUNT = r"⟦(?!(?:19|20)\d\d⟧)\d+⟧ +"
"""A number that is no year, before its noun."""
_NUMERALS = Numerals(
    code="pt_BR",
    digits=tuple(f"zero um dois três quatro cinco {six} sete oito nove" for six in ("seis", "meia")),
    variants=((r"\bdeze(?=ss|n)", "deza"), (r"\bcatorze", "quatorze"), (r"\bmil (?=\w+ e )", "mil e ")),
    inflections={
        "feminine": (
            (r"\bum\b(?!.* [mb]ilh)", "uma"),
            (r"\bdois\b(?!.* [mb]ilh)", "duas"),
            (r"entos\b(?!.* [mb]ilh)", "entas"),
            (r"(?<=eir|und|art|int|ext|im|av|non)o\b", "a"),
        )
    },
    agreement=(
        (rf"{ALONE}|º⟧", "plain"),
        (r"ª⟧", "feminine"),
        (
            rf"{_COUNT}(?:(?:euro|ano|dia|minuto|segundo|quilo|grau|centavo|livro|\w*(?:metro|grama|litro))s?"
            r"|real|reais|dólar(?:es)?|m[eê]s(?:es)?|[mb]ilh\w+|por cento)\b",
            "plain",
        ),
        (
            rf"{_COUNT}(?:(?:hora|semana|pessoa|página|casa|libra|milha|tonelada|xícara|caloria|palavra|vaga"
            r"|cadeira|mesa|maçã|empresa|família|criança|noite)s?|(?:mulher|vez|colher)(?:es)?"
            r"|\w+dades?)\b",
            "feminine",
        ),
    ),
)

_TEMPLATES = parse_forms("""
    negative: menos {n}, {n} (negativo|negativos); below_zero: {n} abaixo de zero; plus: mais; pair: {a} {b};
    point_,: vírgula; point_.: ponto, vírgula; decimal: {whole} {point} {digits}; decimal_.0: {whole};
    decimal_.5: {whole} e (meio|meia); range: {a} (a|até) {b}, de {a} a {b}, entre {a} e {b};
    range_of_neighbours: {a} [ou] {b}; between: {a} e {b}; dash: a, -, às, até, menos; minus: {a} menos {b};
    dashed: {a} traço {b}; hyphen: traço, hífen; score: {a} a {b}, {a} {b}; nil: zero;
    ratio: {a} (para|por|a) {b}; colon: {a} dois pontos {b}; verse: {a} versículo {b};
    fraction: {a:plain} {nth:plain}s, {a:plain} {b:plain} avos;
    fraction_1/: um {nth:plain}, um {b:plain} avos; fraction_/2: {a} meios;
    fraction_1/2: (meio|meia|um meio|metade); fraction_1/3: um terço; fraction_/3: {a:plain} terços;
    mixed: {whole} e {n}; misread_mixed: {whole} {a} {b}; over: {a} sobre {b}; divided: {a} dividido por {b};
    out_of: {a} (de|em) {b}; slashed: {a} (barra|por) {b}; slash_word: barra; before_noun: {n} de;
    measure_fraction: {n} de {unit}; measure_1/2: (meio|meia) {unit};
    measure_mixed_1/2: {whole} {units} e (meio|meia); after_million: {n} (de|);
    money: {main} e {cents}, {main} e {c}, {whole} e {c}; money_below_1: {cents}, {main} e {cents};
    clock: {h:feminine} e {m:plain} [minutos], {h} (horas|hora) [e] {m:plain} [minutos],
    {h:feminine} [e] {mm}; clock_0: {h:feminine} (horas||hora|em ponto); clock_15: {h:feminine} e um quarto;
    clock_30: {h:feminine} [horas|hora] e meia; clock_45: {next:feminine} menos um quarto;
    clock_to: {rest} para as {next:feminine}, {next:feminine} menos {rest}; clock_0h0: meia noite;
    clock_12h0: meio dia; clock_0h: meia noite e {m}; clock_12h: meio dia e {m};
    clock_12h30: meio dia e (meia|trinta); pm: {time} (da tarde|da noite);
    clock_with_seconds: {time} e {s} [segundos];
    hours_minutes_seconds: {a} (horas|hora) {b} minutos e {c} segundos;
    hours_minutes: {a} (horas|hora) e {b} minutos; minutes_seconds: {a} minutos e {b} [segundos];
    date: {d:plain} de {month}, {d:plain} do {m:plain}; date_1: (primeiro|um) de {month};
    date_with_year: {date} de {year}; day_before_month: {n:plain}; day_before_month_1: primeiro, um;
    item: {n:plain}, {nth:plain}, (número|passo) {n:plain}; ruler: {nth}; ruler_high: {n:plain}, {nth};
    numbered: {n:plain}, {nth}; power: elevado a {n}, à {nth:feminine} [potência]; power_2: ao quadrado;
    power_3: ao cubo; version: versão; version_point: ponto; capital: {} maiúsculo; small: {}, {} minúsculo;
    dimensions: {a} (por|a|vezes) {b}; times: {a} vezes;
    product: {a} vezes {b}; score_with_x: {a} a {b}, {a} {b}
""")

_CUES = {
    "counted": r"⟦⟧ (?!(?:menos|mais|antes|depois|após|pois)\b)\p{L}{3,}s\b",
    "noun": r"⟦⟧ \p{L}{3}",
    "portion": r"⟦⟧ (?:d[eoa]s?\b|xícara|chávena|colher|copo)",
    "label": r"\b(?:quarto|sala|voo|número|linha|apartamento|o|(?-i:[A-Z]{2,})) ⟦⟧",
    "code": r"\b(?:código(?: \w+){0,2}|pin|senha)(?: é)?(?: o)?:? ⟦⟧",
    "price": r"\b(?:custa|preço|são|por)\b[a-z ]{0,8} ⟦⟧",
    "time": r"\b(?:às|das|são) ⟦⟧",
    "date": r"\b(?:dia|em|até|data:?) ⟦⟧",
    "version": r"\b(?:versão|firmware|atualização|python|ios|android|seção) ⟦⟧",
    "range": r"\b(?:de|páginas?|uns|umas) ⟦⟧",
    "between": r"\bentre ⟦⟧",
    "score": r"\b(?:ganh|perd|venc|derrot|empat|termin|placar|resultado|vitória)[^.⟦]{0,30}⟦⟧|⟦⟧ contra",
    "ratio": r"(?:proporção|razão|escala)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\b(?:quanto é|calcule) ⟦⟧",
    "rank": r"\b(?:[adn]?o|pelo|[mst]eu|nosso) ⟦⟧|⟦⟧ (?:andar|lugar|aniversário|ano|colocado)\b",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ graus",
    "ruler": r"\b(?:pedro|joão|afonso|manuel|luís|henrique|paulo|isabel|(?:rei|rainha|papa|dom) \w+) ⟦⟧",
    "numbered": r"\b(?:séculos?|capítulo|volume|ato|parte|fase|tipo) ⟦⟧",
    "name": r"(?-i:\p{Lu}\p{Ll}+) ⟦⟧|\b[dn]?[oa] ⟦⟧",
}

WRITING = Writing(
    locale="pt",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    templates=_TEMPLATES,
    corrections=((r"\bde de\b", "de"), (" feira", " feira, ")),
    cues=_CUES,
    marks={
        "ordinal": r"\.?[ºª°](?! [CF]\b)",
        "hour": "h",
        "after_time": "h|horas",
        "before_phone": r"(?i:\b(?:telefone|tel|lig\w+|número|celular)(?: \w{1,6}){0,2}[.:]? )",
    },
    units=parse_forms("""
        $: dólar/dólares; R$: real/reais; £: libra/libras; ¥: iene/ienes; kg: quilo/quilos;
        cup: xícara/xícaras; °C: grau/graus, grau centígrado/graus centígrados;
        GB: gigabyte/gigabytes, giga/gigas; MB: megabyte/megabytes, mega/megas;
        kcal: quilocaloria/quilocalorias, caloria/calorias; dB: decibéis
    """),
    cents=parse_forms("R$ $: centavo/centavos; €: cêntimo/cêntimos, centavo/centavos"),
    scales=parse_forms("mil: mil; mi milhão milhões: milhão/milhões; bi bilhão bilhões: bilhão/bilhões"),
    letters=parse_forms("A: á; E: é, ê; O: ó, ô; G: gê, guê; K: cá, capa; W: dáblio; Y: ípsilon"),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: e; +: mais; =: igual a, igual, é igual a; ×: vezes; ÷: dividido por; −: menos; @: arroba;
        sr: senhor; sra: senhora; dr: doutor; dra: doutora; prof.: professor; av.: avenida; etc: etcétera;
        nº n.º: número; a.c.: antes de cristo; d.c.: depois de cristo; pág.: página
    """),
)
