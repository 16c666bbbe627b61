"""How English reads numbers, codes, dates and the like."""

from evalkit.text.english.lexicon import MONTHS, NUMBERED_THINGS, RULERS
from evalkit.text.english.numbers import NUMERALS
from evalkit.text.english.tokenizer import WORD_RULES
from evalkit.text.english.word_forms import Context, word_readings
from evalkit.text.forms.writing import Writing
from evalkit.text.tokens import parse_forms

_TEMPLATES = parse_forms("""
    number_0: oh, nought; negative: minus {n}, negative {n}; below_zero: {n} below [zero]; plus: plus, -;
    pair: {a} {b}; point_.: point; decimal: {whole} {point} {digits};
    decimal_below_1: [oh|nought] point {digits}; decimal_.0: {whole}; decimal_.5: {whole} and a half;
    range: {a} to {b}, {a} through {b}; between: {a} and {b}; dash: to, -, through, minus;
    minus: {a} minus {b}, {a} take away {b}; dashed: {a} dash {b}; hyphen: dash, hyphen;
    score: {a} to {b}, {a} {b}; nil: zero, nil, nothing, love, oh; draw: {a} all; ratio: {a} to {b};
    colon: {a} colon {b}; verse: {a} {b}, {a} verse {b}; fraction: {a} {nth}s; fraction_1/: (one|a) {nth};
    fraction_/2: {a} halves; fraction_1/2: one half, [a] half; fraction_/4: {a} (quarters|fourths);
    fraction_1/4: (one|a) (quarter|fourth), quarter; mixed: {whole} and {n}, {whole} {n};
    mixed_1/2: {whole} and a half; misread_mixed: {whole} {a} {b}; over: {a} over {b};
    divided: {a} divided by {b}; out_of: {a} out of {b}, {a} of {b}; slashed: {a} slash {b};
    slash_word: slash; before_noun: {n} of a; before_noun_1/2: half [of] a;
    measure_1/2: half [of] a {unit}, a half {unit}; measure_fraction: {n} of a {unit};
    measure_1_1/2: (a|one) {unit} and a half; measure_mixed_1/2: {whole} {units} and a half;
    of_ingredient: {n} [of]; one_before_unit: a; money: {main} (and|) {cents}, {main} [and] {c}, {whole} {cc};
    money_below_1: {cents}, {main} [and] {cents}; money_m: {main} {c}; clock: {h} {mm}, {hh} {mm};
    clock_0: {h} [o'clock|hundred|hundred hours], {hh} hundred [hours];
    clock_15: [a] quarter (past|after) {dial}; clock_30: half past {dial}; clock_45: [a] quarter to {next};
    clock_past: {m} [minutes] (past|after) {dial}; clock_to: {rest} [minutes] to {next};
    clock_0h0: [twelve] midnight; clock_12h0: [twelve] noon, midday; am: {time} (A M|in the morning);
    pm: {time} (P M|in the afternoon|in the evening|at night); clock_with_seconds: {time} [and] {s} [seconds];
    hours_minutes_seconds: {a} (hours|hour) {b} (minutes|minute) [and] {c} (seconds|second);
    hours_minutes: {a} (hours|hour) [and] {b} minutes;
    minutes_seconds: {a} (minutes|minute) [and] {b} [seconds];
    date: {month} [the] {dth}, [the] {dth} of {month}, {month} {d}, {dth} {month};
    date_with_year: {date} {year}; day_before_month: the {nth} of, {nth} [of], {n};
    day_after_month: [the] {nth}, {n}; decade: {n}s; item: {n}, {nth}, number {n}, step {n}, {nth}ly;
    ruler: the {nth}; numbered: {n}, [the] {nth};
    power: to the power of {n}, to the {nth} [power], to the {n}; power_2: squared; power_3: cubed;
    version: version; version_point: point, dot; double: double; triple: triple;
    capital: capital {}, uppercase {}; small: {}, lowercase {}; code_plural: {code}'s;
    dimensions: {a} (by|times) {b}; times: {a} (X|times);
    product: {a} times {b};
    named_date: {month} [the] {dth}, [the] {dth} of {month}; named_date_md: {month} {dth};
    named_date_dm: (the|) {dth} (of|) {month}; cardinal_date_md: {month} {d}; cardinal_date_dm: {d} {month}
""")

_NOT_PLURAL = "is|was|has|as|this|his|its|us|plus|minus|times|equals|does|says|goes|gives|makes|versus|vs"
_CUES = {
    "counted": rf"⟦⟧[ -](?!(?:{_NOT_PLURAL})\b)(?-i:[a-z]+s|people|men|women|children|feet|percent"
    r"|year|month|week|day|hour|minute|second|hundred|thousand|[mb]illion)\b",
    "noun": r"⟦⟧ (?!(?:of|and|or|is|to|in|the|an?)\b)[a-z]",
    "portion": r"⟦⟧ (?:of|full|cup|mile|acre|stick|inch)",
    "ingredient": r"(?:tsp|tbsp|cups?|spoons?|oz|lbs?|g|l)⟧ (?!of\b)[a-z]",
    "label": r"(?:\b(?:room|flight|gate|route|bus|train|number|no\.|suite|unit|model|order|line|call|dial"
    r"|the)"
    r"|[a-z,] (?-i:[A-Z])\w*|#) ?⟦⟧|⟦911⟧|⟦⟧ (?:time|meter)\b",
    "code": r"(?<!(?:error|status|exit) )\b(?:code|pin|otp|passcode|password|zip|cvv|digits|ending (?:in"
    r"|with)"
    r"|(?:account|card|tracking|serial|confirmation|phone) number|spelled|spelt)(?: is| was)?:? #?⟦⟧",
    "year": rf"\b(?:in|since|year|{'|'.join(MONTHS)}|(?:{'|'.join(MONTHS)}) \w{{1,4}},?) ⟦⟧",
    "price": r"\b(?:costs?|price|priced|pay|paid|total|for|only)\b[a-z ]{0,8} ⟦⟧|⟦⟧ each",
    "time": r"\b(?:at|until|till|around|it is|it's|time is) ⟦⟧|⟦⟧ ?(?:[ap]\.?m\b|o'clock|in the morning)",
    "date": r"\b(?:on|due|dated?|until|since|\w+day,?):? ⟦⟧",
    "version": r"\b(?:version|release|update|build|python|ios|macos|android|ubuntu|firmware|section) ⟦⟧",
    "range": r"\b(?:from|pages?|pp\.|ages?|aged|chapters|about|around|takes?) ⟦⟧",
    "between": r"\bbetween ⟦⟧",
    "score": r"\b(?:won|wins?|winning|lost|loses?|losing|beats?|defeated|drew|tied|leads?|led|trail\w*"
    r"|score\w*"
    r"|ended|finished|voted?|record|sets?)\b[^.⟦]{0,30}⟦⟧(?![ -](?:[a-z]+s\b|[ap]\.?m))"
    r"|⟦⟧ (?:win|victory|loss|defeat|draw|lead|tie|vote|record|against)\b",
    "ratio": r"\b(?:ratio|odds|scale)\b[^.⟦]{0,20}⟦⟧|⟦⟧ (?:aspect|ratio|odds|scale)",
    "sum": r"[=+×*÷] ?\(?⟦⟧|⟦⟧\)? ?(?:[=+×*÷]|equals)|\b(?:what is|what's|calculate|compute|solve) ⟦⟧",
    "dialled": r"\b(?:call|dial)\w* ⟦(?:911|999|112)⟧",
    "equation": r"⟦⟧ ?(?:=|equals)",
    "temperature": r"⟦⟧ degrees|\btemperature",
    "ruler": rf"\b(?:{'|'.join(sorted(RULERS))}|(?:king|queen|pope|emperor|tsar|prince) \w+) ⟦⟧",
    "numbered": rf"\b(?:{'|'.join(sorted(NUMBERED_THINGS))})\.? ⟦(?!I⟧)[^⟧]*⟧"
    rf"|\b(?=(?-i:[A-Z]))(?:{'|'.join(sorted(NUMBERED_THINGS))}) ⟦I⟧",
    "letters": r"(?<!(?:stage|grade|type|class|phase|level) )⟦IV⟧ (?:drip|fluid|line|bag|pole|push|access"
    r"|drug"
    r"|therap|antibiotic|infusion|injection|catheter|dos|medic|pump|tub|insert)"
    r"|\b(?:an|the|his|her|your|my|by|via|through|given|administered) ⟦IV⟧(?! century)",
}

WRITING = Writing(
    locale="en",
    numerals=NUMERALS,
    date_orders=("md", "dm"),
    templates=_TEMPLATES,
    corrections=((r"(?<=t)ys\b", "ies"), (r"\ba (?=eigh|elev|ounce|inch|hour|amp|ohm)", "an ")),
    cues=_CUES,
    marks={
        "ordinal": "(?i:st|nd|rd|th)",
        "decade": "['’]?s",
        "half_day": r"(?i:[ap]\.?m)",
        "no_unit": r"(?<=[ -])in\b(?![.,)]| x |$)|['’](?![0-9]{1,2}\b)|(?<= )['’\"”]"
        r"|(?<=(?:^|[\s(])[\"“][^\"”]{0,400})[\"”]",
        "spelled_unit": "mph|kph|km/h|rpm|fps|bpm|kbps|mpg|psi|m[glms]|[kc]m|kg|px|[kg]b|khz|ghz",
        "before_phone": r"(?i:\b(?:call|dial|phone|tel|fax|text|card|number)(?: \w{1,6}){0,2}[.:]? )",
    },
    units=parse_forms("""
        $: dollar/dollars; £: pound/pounds; ¥: yen, yuan; ₹: rupee/rupees; ₩: won; ¢: cent/cents;
        °C: degree celsius/degrees celsius, degree C/degrees C, degree centigrade/degrees centigrade,
        degree/degrees, celsius;
        °F: degree fahrenheit/degrees fahrenheit, degree F/degrees F, degree/degrees, fahrenheit; K: kelvin;
        kg: kilogram/kilograms, kilo/kilos; μm: micron/microns; t: ton/tons; ′: foot/feet, {n};
        ″: inch/inches, {n}; mi: mile/miles; in: inch/inches; yd: yard/yards; gal: gallon/gallons;
        qt: quart/quarts; tsp: teaspoon/teaspoons; tbsp: tablespoon/tablespoons; cup: cup/cups;
        yr: year/years; m²: square meter/square meters, meter squared/meters squared;
        m³: cubic meter/cubic meters, meters cubed; GB: gigabyte/gigabytes, gig/gigs; KiB: kibibyte/kibibytes;
        MiB: mebibyte/mebibytes; GiB: gibibyte/gibibytes; THz: terahertz; dB: decibel/decibels;
        kV: kilovolt/kilovolts; mV: millivolt/millivolts; A: amp/amps; mA: milliamp/milliamps;
        mAh: milliamp hour/milliamp hours; cal: calorie/calories;
        kcal: kilocalorie/kilocalories, calorie/calories;
        mph: mile per hour/miles per hour, mile an hour/miles an hour; mpg: mile per gallon/miles per gallon;
        km/h: kilometer per hour/kilometers per hour, kilometer an hour/kilometers an hour;
        psi: pound per square inch/pounds per square inch; rpm: revolution per minute/revolutions per minute;
        fps: frame per second/frames per second; bpm: beat per minute/beats per minute;
        kbps: kilobit per second/kilobits per second; Mbps: megabit per second/megabits per second;
        Gbps: gigabit per second/gigabits per second
    """),
    unit_spellings=parse_forms("""
        s: sec, secs; min: mins; h: hr, hrs; yr: yrs; km/h: kph; cup: cups; tbsp: Tbsp; ft²: sq ft; ′: ', ’;
        ″: ", ”
    """),
    cents=parse_forms("$ € CAD AUD: cent/cents; £: penny/pence, P; ₹: paisa/paise"),
    scales=parse_forms("""
        k K: thousand, K; m M mn million: million; b B bn billion: billion; T trillion: trillion;
        thousand: thousand
    """),
    other_plurals="",
    read_word=lambda letters: word_readings(letters, Context()),
    word_rules=WORD_RULES,
)
