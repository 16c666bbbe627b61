"""How Japanese reads numbers, codes, dates, symbols and the like. Katakana is compared as hiragana."""

from evalkit.text.foreign import english_readings
from evalkit.text.forms.numerals import Numerals
from evalkit.text.forms.writing import Writing
from evalkit.text.japanese.counters import COUNTER
from evalkit.text.mixed_script import latin_word_reader, word_rules
from evalkit.text.scripts import hiragana
from evalkit.text.tokens import SpokenForms, parse_forms

NATIVE_CHARACTER = r"(?=[\p{L}\p{Nl}])[\p{Han}\p{Hiragana}\p{Katakana}ーｰ〆][\p{M}ﾞﾟ]*"


def _table(entries: str) -> dict[str, SpokenForms]:
    return parse_forms(hiragana(entries))


_NUMERALS = Numerals(
    code="ja",
    digits=(
        "ぜろ いち に さん よん ご ろく なな はち きゅー",
        "れー いち にー さん よん ごー ろく なな はち きゅー",
        "まる いち に さん よん ご ろく なな はち きゅー",
        "ぜろ いち に さん し ご ろく しち はち く",
    ),
    longest_group=1,
    variants=(("^零$", "ぜろ, 〇"), ("(?<=^|万)千", "一千"), ("一千", "千")),
)

_TEMPLATES = _table("""
    negative: マイナス {n}; below_zero: (氷点下|零下) {n}; plus: プラス; pair: {a} {b}; point_.: 点;
    decimal: {whole} {point} {digits}; decimal_.0: {whole}; range: {a} から {b}; range_of_neighbours: {a} {b};
    range_with_counter: {a} {counter} から {b}; dash: から, -, の, ひく; minus: {a} (ひく|マイナス) {b};
    dashed: {a} の {b}; hyphen: の, ハイフン; score ratio: {a} たい {b}; nil: ぜろ, れー;
    colon: {a} コロン {b}; fraction: {b} ぶんの {a}; fraction_1/2: に ぶんの いち, 半分;
    mixed: {whole} (と|か) {n}; misread_mixed: {whole} {a} {b}; divided: {a} わる {b};
    slashed: {a} スラッシュ {b}; slash_word: スラッシュ; money: {main} {cents}, {main} {c};
    money_below_1: {cents}; clock: {h} 時 {m} 分; clock_0: {h} 時 [ちょーど]; clock_30: {h} 時 はん;
    am: 午前 {time}; pm: 午後 {time}; misread_clock: {a} {b}; clock_with_seconds: {time} {s} 秒;
    hours_minutes_seconds: {a} 時間 {b} 分 {c} 秒; hours_minutes: {a} 時間 {b} 分;
    minutes_seconds: {a} 分 {b} 秒; date: {m} 月 {d} 日; date_with_year: {year} 年 {date};
    item: {n}, {n} 番, 第 {n} [に], {n} つめ; ruler: {n} 世; numbered: {n}; power: の {n} じょー;
    version: バージョン; version_point: てん, ドット; capital: 大文字の {}; small: {}, 小文字の {};
    dimensions: {a} かける {b}; times: {a} 倍;
    product: {a} かける {b}
""")

_CUES = {
    "counted": r"第⟦⟧|⟦⟧ ?[円人個本枚名件台冊回歳匹分秒時日万億]",
    "portion": r"⟦⟧ ?(?:カップ|[個本杯を])|さじ ?⟦⟧",
    "label": r"[A-Z] ?⟦⟧|⟦⟧ ?[号便番]",
    "code": r"(?:(?:暗証|電話|口座|郵便|確認|認証)番号|コード|パスワード|〒)[はが]?[:、]? ?⟦⟧",
    "time": r"(?:午[前後]|[朝夜]|時刻は?) ?⟦⟧|⟦⟧ ?(?:[時分秒発着]|に|から|まで)",
    "date": r"(?:日付|締め?切り?|期限)[^。⟦]{0,3}⟦⟧|⟦⟧ ?(?:\(|まで)",
    "version": r"(?:バージョン|ファームウェア|python|ios) ?⟦⟧",
    "score": r"(?:スコア|試合)[^。⟦]{0,8}⟦⟧|⟦⟧ ?で[^。]{0,8}[勝負敗]",
    "ratio": r"(?:比率?|割合)[^。⟦]{0,6}⟦⟧|⟦⟧ ?の(?:比|割合)",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ ?度|気温",
    "numbered": r"第 ?⟦⟧|⟦⟧ ?[世期型章]",
}

_LETTERS = _table("""
    A: エー, エイ; B: ビー; C: シー; D: ディー, デー; E: イー; F: エフ; G: ジー; H: エイチ, エッチ; I: アイ;
    J: ジェー, ジェイ; K: ケー, ケイ; L: エル; M: エム; N: エヌ; O: オー; P: ピー; Q: キュー; R: アール;
    S: エス; T: ティー; U: ユー; V: ブイ; W: ダブリュー; X: エックス; Y: ワイ; Z: ゼット, ズィー
""")
_latin_word = latin_word_reader(_LETTERS)

WRITING = Writing(
    locale="ja",
    numerals=_NUMERALS,
    date_orders=("md",),
    templates=_TEMPLATES,
    cues=_CUES,
    marks={
        "half_day": r"(?i:[ap]\.?m)",
        "counter": rf"(?:{COUNTER})(?!(?!半)\p{{Han}}|(?<=分)の)",
        "repeated_currency": "円",
        "before_phone": r"(?:電話|番号|TEL|〒)[はが]?[:、]? ?",
    },
    units=_table("""
        %: パーセント; km: キロメートル, キロ; cm: センチ; mm: ミリ; kg: キロ; mL: ミリリットル, ミリ;
        km²: 平方キロ; m²: 平方メートル, 平米; km/h: キロメートル毎時, キロ, 時速 {n} キロ; °C: 度, 度 シー,
        摂氏 {n} 度;
        MB: メガ; GB: ギガ; TB: テラ; $: ドル; £: ポンド; ₩: ウォン; dB: デシベル
    """),
    cents=_table("$ €: セント; £: ペンス"),
    scales=_table("万: 万; 億: 億; 兆: 兆"),
    letters=_LETTERS,
    read_word=_latin_word,
    read_foreign_number=english_readings,
    word_rules=word_rules(
        NATIVE_CHARACTER,
        _latin_word,
        _table("""
            +: プラス, たす; =: イコール, わ; ×: かける, -; ÷: わる; −: マイナス, ひく; ±: プラスマイナス;
            &: アンド, と; @: アット, アットマーク; π: パイ; α: アルファ; β: ベータ
        """),
    ),
)
