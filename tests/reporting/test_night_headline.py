"""Which counts of a night's headline are links, and to which clips."""

import pytest

from evalkit.nightly.reports.wording import fraction
from evalkit.reporting.document import ClipFilter
from evalkit.reporting.results.night_headline import night_headline

FAILURES = {
    ("garbled", None): 26,
    ("garbled", "a (b"): 5,
    ("thinker_faults", None): 3,
    ("false_alarms", None): 4,
}
USUAL = fraction(26, 200)


@pytest.mark.parametrize(
    ("headline", "links"),
    [
        (
            f"The CI judge failed 4 good clips. It has {USUAL} garbled, against {USUAL} before.",
            [("4 good clips", "false alarm", ""), ("26/200", "garbled", "")],
        ),
        (f"{fraction(3, 200)} texts are not an accepted answer.", [("3/200", "thinker fault", "")]),
        (f"{fraction(5, 5)} garbled in a (b, against 0/5.", [("5/5", "garbled", "case: a (b")]),
        ("26/200 is over the limit (at most 10.0% garbled).", [("26/200", "garbled", "")]),
        (f"{fraction(26, 600)} garbled over 3 nights, against {USUAL} in the baseline.", []),
    ],
)
def test_only_the_nights_own_counts_are_links(headline, links):
    linked = night_headline(headline, FAILURES)
    assert str(linked) == headline
    assert [(one.text, one.kind, one.among) for one in linked.parts if isinstance(one, ClipFilter)] == links
