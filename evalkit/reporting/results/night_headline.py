"""Link the counts in a night's headline, which its reports store as text."""

import re
from collections.abc import Mapping

from evalkit.reporting.document import ClipFilter, Phrase, kind_of_rate, with_links


def night_headline(headline: str, failures: Mapping[tuple[str, str | None], int], run: str = "") -> Phrase:
    """Link each count that is one of the night's own `failures`, which are given by rate and case.

    The counts of a baseline, and those that are pooled over several nights, stay plain text.
    """
    links: dict[str, ClipFilter] = {}
    for (rate, case), count in failures.items():
        if count and str(count) in headline:
            link = ClipFilter("", kind_of_rate(rate), f"case: {case}" if case else "", run)
            links |= dict.fromkeys(_patterns(rate, case, count), link)
    return with_links(headline, links)


def _patterns(rate: str, case: str | None, count: int) -> list[str]:
    fraction, share = rf"(?<![\d/]){count}/\d+", r" \([^)]*\)"
    if case:
        return [rf"{fraction}(?={share} {rate} in {re.escape(case)}[,.])"]
    patterns = [
        rf"{fraction}(?={share} {rate}(?! in | over ))",
        rf"{fraction}(?= is over the limit[^;]*? \(at most \S+ {rate.replace('_', ' ')}\))",
    ]
    if rate == "thinker_faults":
        patterns.append(rf"{fraction}(?={share} texts )")
    if rate == "false_alarms":
        patterns.append(rf"(?<=failed ){count} good clips?")
    return patterns
