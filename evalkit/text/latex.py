"""LaTeX as the plain symbols that it stands for, with or without dollars around it."""

import unicodedata

import regex

MAX_NESTING = 8

_GREEK = {unicodedata.name(char).split()[-1].lower(): char for char in "αβγδεζηθικμνξπρστυφχψω"}
_GREEK["lambda"] = "λ"
_SYMBOLS = {
    **{"times": "×", "cdot": "×", "div": "÷", "pm": "±", "sqrt": "√", "infty": "∞", "approx": "≈"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "lt": "<", "gt": ">"},
    **{"to": "→", "rightarrow": "→", "Rightarrow": "→", "implies": "→", "sim": "~", "equiv": "≡"},
    **{"sum": "∑", "prod": "∏", "int": "∫", "partial": "∂", "in": "∈", "cup": "∪", "cap": "∩", "angle": "∠"},
    **{"degree": "°", "dots": "…", "ldots": "…", "cdots": "…", "quad": " ", "qquad": " "},
    **dict.fromkeys(("left", "right", "displaystyle", "limits"), ""),
    **{name: f" {name} " for name in ("sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max")},
    **{prefix + name: char for name, char in _GREEK.items() for prefix in ("", "var")},
    **{name.title(): char.upper() for name, char in _GREEK.items()},
}

# Dollars hold maths only when they touch it, so that "$5 or $6" stays money.
_DELIMITED = regex.compile(
    r"\$\$(?P<body>.+?)\$\$|\\\[(?P<body>.+?)\\\]|\\\((?P<body>.+?)\\\)"
    r"|(?<![A-Za-z0-9\\$])\$(?P<body>[^\s$](?:[^$\n]*[^\s$])?)\$(?![A-Za-z0-9$])"
    r"|(?<![A-Za-z0-9\\$])\$ (?P<body>[^$\n]*[\\^=][^$\n]*) \$(?![A-Za-z0-9$])",
    regex.DOTALL,
)
# A command that is not part of a Windows path.
_COMMAND = regex.compile(r"\\(?<!\b[A-Za-z]:(?:\\[^\s\\]{1,40}){0,9}\\)([A-Za-z]+)")
_GROUP = r"\{([^{}]*)\}"
_ARGUMENT = rf" ?(?|{_GROUP}|([0-9]))"


def _bracketed(term: str) -> str:
    return term.strip() if regex.fullmatch(r" *-?[\w.]+ *", term) else f"({term})"


# The fraction slash, unlike "/", is never a date or a score, so it must be spoken.
_STRUCTURES = (
    (rf"\\(?:text(?:[a-z]{{2}})?|math[a-z]+|boxed|operatorname){_GROUP}", r"\1"),
    (rf"\\(?:begin|end){_GROUP}", " "),
    (rf"\\(hat|bar|dot|tilde){_GROUP}", r"\2 \1 "),
    (rf"\\[cdt]?frac{_ARGUMENT}{_ARGUMENT}", lambda match: f" {_bracketed(match[1])}⁄{_bracketed(match[2])}"),
    (r"\\sqrt\[([34])\]", lambda match: "∛" if match[1] == "3" else "∜"),
    (rf"([√∛∜^_]){_GROUP}", lambda match: match[1] + _bracketed(match[2])),
    (r"\{,\}", ","),
)


def without_latex(text: str) -> str:
    """Replace LaTeX by plain symbols. An unknown command becomes its name, but only inside delimiters."""
    return _known_commands(_DELIMITED.sub(lambda maths: _formula(maths["body"]), text))


def _formula(maths: str) -> str:
    maths = regex.sub(r"\\[,;:! \\]|(?<!\\)&", " ", _known_commands(maths))
    maths = regex.sub(r"\\?[{}]", "", _COMMAND.sub(r" \1 ", maths))
    return regex.sub(r"(?<!\\)_", r"\\_", maths).strip()  # Escaped, or Markdown would see emphasis.


def _known_commands(text: str) -> str:
    if not regex.search(r"\\|[_^]\{", text):
        return text
    text = regex.sub(r"\^(?:\\circ|\{\\circ\})", "°", text)
    text = regex.sub(r"(?<=[0-9}])\\[,;]", " ", text)
    text = _COMMAND.sub(
        lambda match: (
            match[0] if text.startswith("sqrt[", match.start(1)) else _SYMBOLS.get(match[1], match[0])
        ),
        text,
    )
    for _ in range(MAX_NESTING):
        for pattern, replacement in _STRUCTURES:
            text = regex.sub(pattern, replacement, text)
    return regex.sub(r"(?<=[-−(]) (?=\S*⁄)(?<![\w)] ?. )", "", text).replace("\\sqrt[", "√[")
