"""Tags and stage directions, which must not be spoken, and bracketed asides, which may be."""

import regex

_SOUND = regex.compile(
    r"\b(?:(?:laugh|chuckl|giggl|sigh|gasp|groan|moan|cough|sniff|sniffl|snort|sob|yawn|whisper|shout|scream"
    r"|gulp|grunt|inhal|exhal|breath|paus|sneez|hum|humm|sobb|mumbl|mutter|stammer|whistl|clap|clapp|scoff"
    r"|snicker|wheez|pant|hiccup|burp|smil|grin|nod|wink|shrug|yell|swallow|smack|tsk)(?:e|e?s|ing)?"
    r"|laughter|applause|silence|inaudible|throat|cries|crying|sings|singing)\b"
    r"|^\p{Han}{0,2}(?:笑|[叹嘆][气氣息]|咳嗽?|呼吸|[吸喘呼][气氣息]|停[顿頓]|哭泣?|抽泣|耳[语語]|清嗓子?|哈欠"
    r"|鼓掌|掌[声聲]|沉默|[低小大轻輕][声聲])[声聲着著地说說]{0,2}$",
    regex.IGNORECASE,
)
"""These are directions anywhere in a sentence."""
_MANNER = regex.compile(
    r"\b(?:\w{3,}ly|happy|sad|angry|excited|cheerful|calm|nervous|curious|sarcastic|serious|surprised|scared"
    r"|fearful|disgusted|annoyed|tired|bored|neutral|friendly|gentle|soft|loud|quiet|slow|fast|mischievous"
    r"|frustrated|music|noise|break|beat|voice|tone|accent|emphasis)\b"
    r"|^(?:[开開]心|高[兴興]|[伤傷]心|悲[伤傷]|[难難][过過]|生[气氣]|[愤憤]怒|[兴興][奋奮]|[惊驚][讶訝]|[温溫]柔"
    r"|平[静靜]|音[乐樂])[地的]?$",
    regex.IGNORECASE,
)
"""These are directions only at the start of a clause: "he was [angry] with us" is an editor's word."""
_CODE = regex.compile(r"(?i:[a-z]+(?:_[a-z0-9]+)+|(?:s|spk|speaker ?)[0-9]+|[a-z]+ ?[:=] ?[\w.]+|lbreak)")
_PROSE = regex.compile(r"(?i:the|an?|his|her|their|my|our|he|she|they|we|it|i|of|to|and) ")
_CLAUSE_START = regex.compile(r"(?<=(?:^|[\n.!?…,;:\"“\])>。！？，；：】）—])[ \t]*)")

_ALIAS = regex.compile(r"<sub\s+alias\s*=\s*([\"'])(?P<alias>[^<>]*?)\1\s*>[^<>]*</sub>")
_XML = regex.compile(
    r"<[|｜][^<>|｜]{1,80}[|｜]>|<!--.{0,500}?-->|<[?!][A-Za-z][^<>]*>|<#[0-9.]+#>"
    r"|</(?P<name>[A-Za-z][\w:.-]*)\s*>|<(?P<name>[A-Za-z][\w:.-]*)\s*/>"
    r"|<(?P<name>[A-Za-z][\w:.-]*)(?:(?:\s+[\w:-]+\s*)?=\s*(?:\"[^\"<]*\"|'[^'<]*'|[\w.%+-]+))+\s*/?>"
)
_INLINE_ELEMENTS = frozenset(
    {"a", "b", "i", "u", "em", "strong", "code", "sub", "sup", "span", "emphasis", "prosody", "phoneme"}
)
"""These may stand inside a word. Any other tag separates words."""
_OPENING = regex.compile(r"<(?P<name>[A-Za-z][\w:.-]*)>")
_BRACKETED = regex.compile(
    r"[<＜〈](?P<body>\p{L}[\w '’:=-]{0,40})(?<! )[>＞〉]"
    r"|[\[［【]{1,2}(?P<body>\p{L}[\w '’,.:=-]{0,40})[\]］】]{1,2}(?!\([^()\s]*[/.#])"
)
_STARRED = regex.compile(r"(?<![A-Za-z0-9*\\])\*(?P<body>\p{L}[\p{L} ]{0,30})(?<! )\*(?![A-Za-z0-9*])")
_ASIDE = regex.compile(
    r"(?:(?<![A-Za-z0-9√∛∜^_⁄])|(?=.\p{L}{3}|.\p{Han}|[（［【]))"
    r"(?:[(（](?P<body>(?:[^()（）]|\([^()]*\))+)[)）]|[\[［【](?P<body>[^\[\]［］【】]+)[\]］】])"
    r"|(?<![A-Za-z0-9])[<＜〈](?P<body>\p{L}[^<>＜＞]{0,40})(?<! )[>＞〉]"
)
_OPERATOR = r"[+×÷=^²³⁄√*<>−]"


def without_tags(text: str) -> str:
    """Remove XML tags, control tokens and clear stage directions. The text between two tags stays."""
    text = _ALIAS.sub(r"\g<alias>", text)
    closed = set(regex.findall(r"</([\w:.-]+)", text))
    text = _OPENING.sub(lambda tag: _gap(tag) if tag["name"] in closed else tag[0], text)
    text = _XML.sub(_gap, text)
    text = _BRACKETED.sub(lambda match: " " if _is_direction(match) else match[0], text)
    return _STARRED.sub(_starred, text)


def asides(text: str) -> list[tuple[int, int]]:
    """Find the start and end of each bracketed passage that a talker may skip: not `a[0]` or `(a + b)²`."""
    return [match.span() for match in _ASIDE.finditer(text) if not _is_notation(match)]


def _gap(tag: regex.Match[str]) -> str:
    return "" if tag["name"] in _INLINE_ELEMENTS else " "


def _starts_clause(match: regex.Match[str]) -> bool:
    return bool(_CLAUSE_START.match(match.string, match.start()))


def _is_direction(match: regex.Match[str]) -> bool:
    body = match["body"]
    if _PROSE.match(body):
        return False
    if _SOUND.search(body):
        return True
    if regex.match("[A-Za-z0-9]", match.string[match.start() - 1 : match.start()]):
        return False  # List<int>, row[max_index]
    if _CODE.fullmatch(body):
        return True
    return _starts_clause(match) and (bool(_MANNER.search(body)) or (match[0][0] == "<" and body.islower()))


def _starred(match: regex.Match[str]) -> str:
    """Remove a direction in asterisks. One that may be emphasis, as in "she *laughs* at it", is bracketed."""
    body = match["body"]
    if _PROSE.match(body) or not _SOUND.search(body):
        return match[0]
    continues = regex.match(r",? [a-z]", match.string, pos=match.end())
    is_clear = _starts_clause(match) and (not continues or regex.match(r"[a-z]+s\b", body))
    return " " if is_clear else f"({body})"


def _is_notation(match: regex.Match[str]) -> bool:
    """Return whether the brackets belong to a formula or a telephone number."""
    if regex.search(r"\p{Latin}{3}|\p{L}(?<!\p{Latin}|\p{Greek})", match["body"]):
        return False
    before, after = match.string[max(match.start() - 2, 0) : match.start()], match.string[match.end() :][:2]
    return bool(regex.search(rf"{_OPERATOR}|[,/-]", match["body"])) or bool(
        regex.search(_OPERATOR, before + after) or regex.match(r"[ -]?[0-9]", after)
    )
