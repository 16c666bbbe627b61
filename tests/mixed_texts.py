"""Seeded texts that mix scripts, digits, symbols and marks."""

from random import Random

LANGUAGES = ("en", "zh", "zh", "ja", "ko", "ru", "de", "fr", "es", "th", "ar")
ALPHABETS = (
    "我用拍照的了一不儿重行长萬東年月日点〇𠮷㐀々",
    "abcdeiouxyzAIOXZéüßñİıǅŉﬁＡｚ",
    "あいかっんゃアカッーヴｶﾞ",
    "한국어가힣ᄀㅏ",
    "привётЖЯї",
    "0123456789",
    "０５٣۷५²³½Ⅳ①㉑₂",
    "😊👍🏽🇨🇳❤️©",
    ".,!?;:'’\"-–—~…()[]<>/\\*_#`|。，！「」·",
    "$€¥£%‰°℃+=×÷±&@^{}√π⁄№§™",
    "\u0301\u0308\u030c\u0e31\u3099\u20e3\u200d\u200b\u00ad\u00a0\ufe0f\n\t\x00\ud800",
    "αεΛςกินمرحباשלוםकिता",
)
PIECES = (
    *(
        "iPhone",
        "GPU",
        "don't",
        "Dr.",
        "St.",
        "read",
        "U.S.A.",
        "a@b.org",
        "https://a.org/b?c=1",
        "km/h",
        "th",
    ),
    *("3:30", "1/2", "1/0", "2024-02-30", "1,000.5", "-20", "v2.10.3", "007", "9" * 40, "1e9", "$5", "21st"),
    *("[sighs]", "(aside)", "<break/>", "**", "$x^2$", "\\frac{1}{", "&amp;", "&#0;", "1. ", "北京", "哪儿"),
)


def mixed_text(seed):
    """Return a text and its language."""
    random = Random(seed)

    def piece():
        if random.random() < 0.3:
            return random.choice(PIECES)
        return "".join(random.choices(random.choice(ALPHABETS), k=random.randint(1, 4)))

    text = "".join(piece() + random.choice(("", "", " ")) for _ in range(random.randint(1, 7)))
    return text, random.choice(LANGUAGES)
