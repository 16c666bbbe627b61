"""The sentences that a judged run opens with: what the talker did, and what the CI judge makes of it."""

from evalkit.links import counted, joined, separated
from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.summary import Summary
from evalkit.wording import count_of, likely


def run_conclusion(summary: Summary) -> str:
    if not summary.garbled.trials:
        return _nothing_judged(summary)
    sentences = [_incomplete(summary), _garbled(summary), _ci_judge(summary), _other_faults(summary)]
    return separated(" ", filter(None, sentences))


def _nothing_judged(summary: Summary) -> str:
    if not summary.samples:
        return "Nothing was judged, because the run has no samples."
    if summary.samples == 1:
        return joined(
            "Nothing could be judged, because ", counted(1, "the only sample", "error"), " is an error."
        )
    samples = counted(summary.samples, f"{summary.samples:,} samples", "error")
    return joined("Nothing could be judged, because the run's ", samples, " are all errors.")


def _incomplete(summary: Summary) -> str | None:
    completeness = summary.completeness
    if completeness.complete:
        return None
    if completeness.usable == completeness.planned:
        return "The run is incomplete."
    planned = count_of(completeness.planned, "planned sample")
    judged = counted(completeness.usable, f"{completeness.usable:,} of {planned}", "judged")
    return joined("The run is incomplete: only ", judged, " could be judged.")


def _garbled(summary: Summary) -> str:
    """Give the garbled rate. Clips that answer no case were imported, so no talker is known to blame."""
    count, has_talker = summary.garbled, bool(summary.garbled.cases)
    if count.trials == 1:
        verdict = f"garbled ({summary.failing[0].verdict})" if summary.failing else "correct"
        subject = "The one clip that counts" if summary.samples > 1 else "The clip"
        return joined(counted(1, subject, "garbled" if summary.failing else "correct"), f" is {verdict}.")
    none = "none" if has_talker else "None"
    text = f"{f'{count.failures:,}' if count.failures else none} of {count.trials:,} clips"
    share = counted(count.failures, text, "garbled")
    parts = (
        ["The talker garbled ", share]
        if has_talker
        else [share, f" {'are' if count.failures > 1 else 'is'} garbled"]
    )
    if count.failures or count.high is not None:
        parts.append(f" ({likely(count.rate, count.low, count.high)})")
    if count.failures and not summary.panel.calibrated:
        wrong = summary.wrong.failures
        parts += [", ", counted(wrong, f"{wrong or 'none'} of them", "wrong or broken"), " wrong or broken"]
    return joined(*parts, ".")


def _ci_judge(summary: Summary) -> str | None:
    record = summary.listeners.get(CI_JUDGE)
    if record is None or not record.reported.trials:
        return None
    subject = "The CI judge (vllm-omni's check)"
    garbled = summary.garbled
    if (heard := record.reported.trials) < garbled.trials:
        subject = joined(
            subject, ", which heard only ", counted(heard, count_of(heard, "clip"), "CI judge heard"), ","
        )
    false_alarms = record.false_alarms["garbled"].count
    caught = record.reported.failures - false_alarms
    if garbled.trials == 1:
        return joined(subject, f" would {'fail' if record.reported.failures else 'pass'} it.")
    good = counted(
        false_alarms, count_of(false_alarms, "good clip") if false_alarms else "no good clip", "false alarm"
    )
    if not garbled.failures:
        return (
            joined(subject, " would still fail ", good, ".")
            if false_alarms
            else joined(subject, " would fail none either.")
        )
    if not caught:
        missed = "not fail it" if garbled.failures == 1 else "fail none of them"
        return joined(subject, f" would {missed}, and would fail ", good, ".")
    of_them = counted(caught, "it" if garbled.failures == 1 else f"{caught:,} of them", "CI judge catches")
    return joined(subject, " would fail ", of_them, ", and ", good, " too." if false_alarms else ".")


def _other_faults(summary: Summary) -> str | None:
    """Count what is amiss without being garbled, so that no run sounds cleaner than it is."""
    errors = len(summary.errors) * summary.completeness.complete
    counts = [
        (
            len(summary.thinker_faults),
            "thinker fault",
            "reply has the wrong text",
            "replies have the wrong text",
        ),
        (summary.flawed.failures, "flawed", "clip has a flaw", "clips have flaws"),
        (errors, "error", "sample is an error", "samples are errors"),
    ]
    clauses = [
        counted(count, f"{count:,} {one if count == 1 else many}", kind)
        for count, kind, one, many in counts
        if count
    ]
    if not clauses:
        return None
    *first, last = clauses
    return joined("Also, ", separated(", ", first), " and " if first else "", last, ".")
