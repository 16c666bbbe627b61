"""The document and the page of a bisection: talker or judge, which build, and which setting helps."""

from itertools import count
from pathlib import Path

from evalkit.links import EVERY_RUN, counted, joined, links_in
from evalkit.reporting.commands import command
from evalkit.reporting.document import (
    Blank,
    Blocks,
    Command,
    Details,
    Document,
    Drawing,
    Fact,
    Statement,
    Table,
)
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.results.comparison import best_sentence, rates_table
from evalkit.reporting.results.judges import ci_alarm_facts
from evalkit.stats.bisection import CERTAINTY
from evalkit.stats.trials import Tally
from evalkit.store.outputs import write_output
from evalkit.wording import NOTHING, count_of, counted_by, panel_phrase, percent, span
from evalkit.workflows.builds.first_bad import Bisection, BuildRow

LISTED_CHANCE = 0.01
"""The table leaves out a build that was never tried, unless it is at least this likely."""
HALF = "builds"
"""The name of the slice that tells the builds before the first bad one from the rest."""


def bisection_document(found: Bisection) -> Document:
    starts = f", and {count_of(found.starts, 'start')} of a server" if found.starts else ""
    facts: Blocks = [
        Fact("Cost", f"{found.samples:,} of at most {found.budget:,} requests{starts}"),
        *([Fact("Panel", panel_phrase(found.panel))] if found.panel else []),
    ]
    blocks: Blocks = [
        *(gate_fact(gate) for gate in found.gates if not gate.passed),
        *(Fact("Warning", warning, "warning") for warning in found.warnings),
        *_findings(found),
        Blank(),
        Drawing("posterior", otherwise=[_table(found)]),
        *_sweep(found),
        Blank(),
        Details(facts),
        Fact("Runs", found.out, wrap=False),
    ]
    for run in [*runs_around(found).values()][-1:]:
        blocks.append(
            Command(command("evalkit", "report", Path(run)), "Listen to the first bad build:", "Next")
        )
    return Document(_conclusion(found), blocks)


def runs_around(found: Bisection) -> dict[str, str]:
    """Return the run folders of the last good build and the first bad one, if that is named."""
    tried = [row for row in found.builds if row.run and row.trials]
    names = [row.build for row in tried]
    if found.first_bad not in names:
        return {}
    return {row.build: str(row.run) for row in tried[: names.index(found.first_bad) + 1][-2:]}


def write_bisection_page(found: Bisection, out: Path) -> Path:
    from evalkit.reporting.html.charts import rate_axis
    from evalkit.reporting.html.counted_clips import counted_clips
    from evalkit.reporting.html.rendering import render
    from evalkit.reporting.html.side_by_side import new_failures
    from evalkit.workflows.judge.results import load_results

    runs = {row.build: load_results(row.run) for row in found.builds if row.run and row.trials}
    around = {build: runs[build] for build in runs_around(found)}
    halves = {
        build: {result.sample.id: half for result in runs[build].results}
        for build, half in _halves(found).items()
    }
    if found.sweep:
        runs |= {arm.name: load_results(arm.run) for arm in found.sweep.arms if arm.run}
    links = links_in(found.sweep.notes if found.sweep else ())
    clips = counted_clips(runs, counted_by(found.on), out, HALF if halves else None, halves, links)
    numbers = count(sum(len(run.results) for run in runs.values()))
    page = render(
        "workflows/builds/bisection_page",
        document=bisection_document(found),
        bisection=found,
        listening=new_failures(around, found.on, numbers) if len(around) == 2 else None,
        builds_clips=clips,
        listed_runs=[*runs, EVERY_RUN] if clips else [],
        kind=counted_by(found.on),
        chance=_chance,
        chance_axis=rate_axis([1]),
        rate_axis=rate_axis(row.high for row in found.builds),
    )
    return write_output(out, page)


def _halves(found: Bisection) -> dict[str, str]:
    """Say on which side of the first bad build each measured build lies, if there is a first bad one."""
    names = [row.build for row in found.builds]
    if found.first_bad not in names:
        return {}
    first_bad, halves = names.index(found.first_bad), _half_names(found)
    measured = ((at, row) for at, row in enumerate(found.builds) if row.trials and not row.skipped)
    return {row.build: halves[at >= first_bad] for at, row in measured}


def _half_names(found: Bisection) -> tuple[str, str]:
    return f"before {found.first_bad}", f"from {found.first_bad} on"


def _conclusion(found: Bisection) -> str:
    if found.first_bad is not None:
        return (
            f"The first bad build is {found.first_bad}, with probability {_chance(found.probability)}. "
            f"The {found.on} rate rose from {percent(found.before.rate)} to {percent(found.after.rate)}."
        )
    if not found.likeliest:
        return "No bad build was found, because fewer than two builds could be measured."
    if found.no_rise >= CERTAINTY:
        return (
            f"No bad build was found: the {found.on} rate did not rise from the oldest build to the newest."
        )
    first, last = found.likeliest[0], found.likeliest[-1]
    where = first if first == last else f"one of the {len(found.likeliest)} from {first} to {last}"
    return f"The search is undecided. If the {found.on} rate rose, the first bad build is likely {where}."


def _findings(found: Bisection) -> Blocks:
    """Give the rates on both sides of the change, or those of the two ends if there may be no change."""
    measured = [row for row in found.builds if row.trials and not row.skipped]
    if len(measured) < 2:
        return []
    if found.first_bad is None:
        ends = {"Oldest": measured[0], "Newest": measured[-1]}
        return [
            Fact(label, joined(f"{row.build}: ", _rate(row, found.on, row.build)))
            for label, row in ends.items()
        ]
    before, after = _half_names(found)
    alarms = {} if found.on == "flawed" else {before: found.ci_before, after: found.ci_after}

    def talker(tally: Tally, half: str) -> str:
        return joined(_rate(tally, found.on, EVERY_RUN, f"{HALF}: {half}"), f" in the builds {half}")

    return [
        Fact("Talker", talker(found.before, before)),
        Fact("Talker", talker(found.after, after), "bad"),
        *(
            fact
            for half, alarm in alarms.items()
            for fact in ci_alarm_facts(f"the builds {half}", alarm, EVERY_RUN, f"{HALF}: {half}")
        ),
        *([Fact("Setting", best_sentence(found.sweep))] if found.sweep else []),
    ]


def _table(found: Bisection) -> Table:
    def cells(row: BuildRow) -> list[str]:
        if row.skipped or not row.trials:
            return ["skipped" if row.skipped else "not tried", NOTHING, NOTHING]
        return [f"{row.failures}/{row.trials}", percent(row.rate), span(row.low, row.high)]

    listed = [row for row in found.builds if row.trials or row.skipped or row.probability >= LISTED_CHANCE]
    left_out = len(found.builds) - len(listed)
    return Table(
        ["build", counted_by(found.on), "rate", "95% interval", "first bad"],
        [[row.build, *cells(row), _chance(row.probability)] for row in listed],
        footnote=f"The table leaves out {count_of(left_out, 'unlikely build')} that the search never tried."
        if left_out
        else "",
        if_too_wide="number the rows",
    )


def _sweep(found: Bisection) -> Blocks:
    if found.sweep is None:
        return []
    notes = [Fact("Note", note) for note in found.sweep.notes]
    return [Blank(), Statement(f"Settings on {found.first_bad}"), rates_table(found.sweep), *notes]


def _rate(tally: Tally, on: str, run: str, among: str = "") -> str:
    share = counted(tally.failures, f"{tally.failures}/{tally.trials}", counted_by(on), among, run)
    return joined(share, f" = {percent(tally.rate)} {counted_by(on)} ({span(tally.low, tally.high)})")


def _chance(probability: float) -> str:
    """Format a probability, without suggesting that the model can tell the very smallest apart."""
    return "<0.1%" if 0 < probability < 0.001 else percent(min(probability, 0.9999))
