import pytest

from evalkit.text.markup import plain


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("**London**", "London"),
        ("***London***, _UK_ and *a* **b *c* d**", "London, UK and a b c d"),
        ("**London", "London"),
        ("答案是**伦敦**。", "答案是伦敦。"),
        ("**4** and *5*", "4 and 5"),
        ("London 😊", "London"),
        ("London😊!", "London!"),
        ("up👍🏽down", "up down"),
        ("👨‍👩‍👧 🇬🇧 ❤️ 1️⃣", ""),
        ("# Title\n\n- one\n* two\n> three\n---\n", "Title one two three"),
        ("See [the map](https://example.com/a_(b)) and `code`.", "See the map and code."),
        ("```python\nx = 2\n```", "x = 2"),
        ("| City | Size |\n|:--|--:|\n| Rome | 3 |", "City Size Rome 3"),
        (r"$x^{2}$ and \(\frac{1}{2} \times 4\) and $$\boxed{7}$$", "x^2 and 1⁄2 × 4 and 7"),
        ("Lon\u00addon\u200b\x07\tnow", "London now"),
        (r"R&amp;D, \*really\*", "R&D, *really*"),
    ],
)
def test_markup_is_removed(text, spoken):
    assert plain(text) == spoken


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4",
        "2*3*4",
        "2**3",
        "42.",
        "-5",
        "$5 or $6",
        "$5-$6",
        "snake_case_name",
        "#1",
        "x < 2 > y",
        "(a) [b]",
        "می\u200cروم",
    ],
)
def test_what_is_not_markup_survives(text):
    assert plain(text) == text
