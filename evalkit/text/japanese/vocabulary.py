"""How Japanese reads numbers, units, symbols and Latin letters. Katakana is compared as hiragana."""

from num2words import num2words

from evalkit.text.scripts import hiragana
from evalkit.text.token_rules import Vocabulary
from evalkit.text.tokens import SpokenForms, parse_forms

NATIVE_CHARACTER = r"(?=[\p{L}\p{Nl}])[\p{Han}\p{Hiragana}\p{Katakana}ーｰ〆][\p{M}ﾞﾟ]*"


def _cardinal(value: int, after: str) -> SpokenForms:
    """Write a number in kanji. The dictionary then reads it together with its counter."""
    return (num2words(value, lang="ja"),) if value else ("零", "ぜろ", "〇")


def _table(entries: str) -> dict[str, SpokenForms]:
    return parse_forms(hiragana(entries))


RULES = Vocabulary(
    native_token=NATIVE_CHARACTER,
    cardinal=_cardinal,
    digits=("零一二三四五六七八九", "〇一二三四五六七八九"),
    point="点",
    minus="まいなす",
    hour="時",
    minute="分",
    half_hour="半",
    fraction="分の",
    letters=hiragana(
        "エー ビー シー ディー イー エフ ジー エイチ アイ ジェー ケー エル エム エヌ オー ピー キュー アール "
        "エス ティー ユー ブイ ダブリュー エックス ワイ ゼット"
    ).split(),
    units=_table("""
        %: パーセント; km: キロメートル, キロ; m: メートル; cm: センチメートル, センチ;
        mm: ミリメートル, ミリ; kg: キログラム, キロ; g: グラム; mg: ミリグラム; t: トン; L: リットル;
        ml mL: ミリリットル;
        km²: 平方キロメートル, 平方キロ; m² ㎡: 平方メートル; km/h: キロメートル毎時, キロ; ℃ °C °: 度;
        Hz: ヘルツ; kHz: キロヘルツ; MHz: メガヘルツ; GHz: ギガヘルツ; W: ワット; kW: キロワット; V: ボルト;
        MB: メガバイト, メガ; GB: ギガバイト, ギガ; TB: テラバイト, テラ
    """),
    currencies=_table("¥: 円; $: ドル; €: ユーロ; £: ポンド; ₩: ウォン"),
    symbols=_table("""
        +: プラス, たす; =: イコール, は; ×: かける, -; ÷: わる; −: マイナス, ひく; ±: プラスマイナス;
        &: アンド, と; @: アット, アットマーク; %: パーセント; π: パイ; α: アルファ; β: ベータ
    """),
    between_numbers=_table(
        "~ 〜 –: から, -; -: の, から, 対, ひく, -; :: 対, -; /: 月, -, スラッシュ; .: 点, -"
    ),
).rules()
