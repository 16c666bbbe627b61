"""Text as it should be spoken: without Markdown, LaTeX, tags, emoji or control characters.

A CommonMark parser will not do here. It reads the answer "42." as an empty list and `2*3*4` as emphasis,
and both must survive.
"""

import html
import unicodedata

import regex

from evalkit.text.latex import without_latex
from evalkit.text.tags import without_tags

_ESCAPED = regex.compile(r"\\([*_#`~|$%&>+.!-])")
# Escaped characters are moved to a private-use plane while markup is removed, and then restored.
_PRIVATE_PLANE = 0xF0000
_PROTECTED = regex.compile(r"[\U000F0000-\U000F007F]")
_ENTITY = regex.compile(r"&#?\w+;")
_TABLE_RULE = r"^(?=.*\|)(?=.*-)[ \t|:-]+$"

_MARKDOWN = tuple(
    (regex.compile(pattern, regex.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^[ \t]*(?:```|~~~)[\w+-]*[ \t]*$", ""),
        (r"^[ \t]*(?:[-*_=][ \t]*){3,}$", ""),
        (r"^[ \t]*(?:>(?![=\d])[ \t]*)+", ""),
        (r"^[ \t]*#{1,6}[ \t]+(.*?)(?:[ \t]+#+)?[ \t]*$", r"\1"),
        (r"^[ \t]*(?:[-*+][ \t]+(?:\[[ xX]\][ \t]+)?|[•◦‣][ \t]*)", ""),
        (r"!?\[([^\[\]]*)\]\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)", r"\1"),
        (r"<(https?://[^>\s]+|[\w.+-]+@[\w.-]+)>", r"\1"),
        (r"</?(?:br|p|li|ul|ol|div|h[1-6]) ?/?>", " "),
        (r"</?(?:b|i|u|em|strong|code|sub|sup|span)>|`+|~~", ""),
    )
)
_EMPHASIS = regex.compile(
    r"(?<![A-Za-z\d*)])(?P<mark>\*{1,3})(?P<body>[^\s*](?:.*?[^\s])??)(?P=mark)(?!\d)"
    r"|(?<!\w)(?P<mark>_{1,3})(?P<body>[^\s_](?:.*?[^\s])??)(?P=mark)(?![^\W_])"
    r"|(?P<mark>\*\*)(?P<body>\p{L}+)\*\*"
)
_UNPAIRED_EMPHASIS = regex.compile(r"(?<!\S)\*+(?=[^\s*])|(?<=[^\s*])\*+(?=[.,!?]*(?!\S))|^\s*\*+\s*$")
_EMOJI = regex.compile(
    r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}★☆✓✗]"
    r"[\ufe0f\u200d]*)++"
)
_EMOJI_BETWEEN_WORDS = regex.compile(rf"(?<=[\w.,!?]){_EMOJI.pattern}(?=\w)")
# The two joiners are spelling in Persian and the Indic scripts, where they follow a letter or its mark.
_INVISIBLE = regex.compile(
    r"(?![\u200c\u200d](?<=[\p{L}\p{Mn}].)(?<!\ufe0f.))[\p{Cf}\p{Cs}\p{Co}\ufe00-\ufe0f\ufffd]|(?!\s)\p{Cc}"
)


def plain(text: str, *, keep_tags: bool = False) -> str:
    """Return the words and punctuation of `text` on one line. Markup or emoji alone give an empty string.

    `keep_tags` is for transcripts and written answers, where a word in brackets is an ordinary word.
    """
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), "\n".join(text.splitlines()))
    text = _INVISIBLE.sub("", _EMOJI.sub("", _EMOJI_BETWEEN_WORDS.sub(" ", text)))
    text = without_latex(text)
    text = text if keep_tags else without_tags(text)
    text = _ESCAPED.sub(lambda escape: chr(_PRIVATE_PLANE + ord(escape[1])), text)
    text = _without_tables(text)
    for pattern, replacement in _MARKDOWN:
        text = pattern.sub(replacement, text)
    replaced = 1
    while replaced:
        text, replaced = _EMPHASIS.subn(r"\g<body>", text)
    text = _UNPAIRED_EMPHASIS.sub("", text)
    text = _PROTECTED.sub(lambda match: chr(ord(match[0]) - _PRIVATE_PLANE), text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def list_numbers(text: str) -> frozenset[str]:
    """Return the numbers that head the items of a numbered list, which a talker may say or skip."""
    numbers = regex.findall(r"(?m)^[ \t#*]*(\d{1,2})[.)][ \t*]+\S", text)
    return frozenset(numbers if len(numbers) > 1 else ())


def _without_tables(text: str) -> str:
    if regex.search(_TABLE_RULE, text, regex.MULTILINE):
        return regex.sub(_TABLE_RULE, "", text, flags=regex.MULTILINE).replace("|", " ")
    return regex.sub(r"(?m)^[ \t]*\| .* \|[ \t]*$", lambda row: row[0].replace("|", " "), text)
