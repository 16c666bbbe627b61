"""The sentences that a judged run opens with: what the talker did, and what the CI judge makes of it."""

from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.summary import Summary
from evalkit.wording import count_of, likely, listed


def run_conclusion(summary: Summary) -> str:
    if not summary.garbled.trials:
        return _nothing_judged(summary)
    sentences = [_incomplete(summary), _garbled(summary), _ci_judge(summary), _other_faults(summary)]
    return " ".join(filter(None, sentences))


def _nothing_judged(summary: Summary) -> str:
    if not summary.samples:
        return "Nothing was judged, because the run has no samples."
    if summary.samples == 1:
        return "Nothing could be judged, because the only sample is an error."
    return f"Nothing could be judged, because the run's {summary.samples:,} samples are all errors."


def _incomplete(summary: Summary) -> str | None:
    completeness = summary.completeness
    if completeness.complete:
        return None
    if completeness.usable == completeness.planned:
        return "The run is incomplete."
    planned = count_of(completeness.planned, "planned sample")
    return f"The run is incomplete: only {completeness.usable:,} of {planned} could be judged."


def _garbled(summary: Summary) -> str:
    """Give the garbled rate. Clips that answer no case were imported, so no talker is known to blame."""
    count, has_talker = summary.garbled, bool(summary.garbled.cases)
    if count.trials == 1:
        verdict = f"garbled ({summary.failing[0].verdict})" if summary.failing else "correct"
        return f"The one clip that counts is {verdict}." if summary.samples > 1 else f"The clip is {verdict}."
    share = f"{f'{count.failures:,}' if count.failures else 'none'} of {count.trials:,} clips"
    if has_talker:
        sentence = f"The talker garbled {share}"
    else:
        sentence = f"{share.capitalize()} {'are' if count.failures > 1 else 'is'} garbled"
    if count.failures or count.high is not None:
        sentence += f" ({likely(count.rate, count.low, count.high)})"
    if count.failures and not summary.panel.calibrated:
        sentence += f", {summary.wrong.failures or 'none'} of them wrong or broken"
    return f"{sentence}."


def _ci_judge(summary: Summary) -> str | None:
    record = summary.listeners.get(CI_JUDGE)
    if record is None or not record.reported.trials:
        return None
    subject, garbled = "The CI judge (vllm-omni's check)", summary.garbled
    if (heard := record.reported.trials) < garbled.trials:
        subject = f"The CI judge (vllm-omni's check), which heard only {count_of(heard, 'clip')},"
    false_alarms = record.false_alarms["garbled"].count
    caught = record.reported.failures - false_alarms
    if garbled.trials == 1:
        return f"{subject} would {'fail' if record.reported.failures else 'pass'} it."
    good = count_of(false_alarms, "good clip")
    if not garbled.failures:
        return f"{subject} would still fail {good}." if false_alarms else f"{subject} would fail none either."
    if not caught:
        missed = "not fail it" if garbled.failures == 1 else "fail none of them"
        return f"{subject} would {missed}, and would fail {good if false_alarms else 'no good clip'}."
    of_them = "it" if garbled.failures == 1 else f"{caught:,} of them"
    return f"{subject} would fail {of_them}, and {f'{good} too' if false_alarms else 'no good clip'}."


def _other_faults(summary: Summary) -> str | None:
    """Count what is amiss without being garbled, so that no run sounds cleaner than it is."""
    counts = [
        (len(summary.thinker_faults), "reply has the wrong text", "replies have the wrong text"),
        (summary.flawed.failures, "clip has a flaw", "clips have flaws"),
        (len(summary.errors) * summary.completeness.complete, "sample is an error", "samples are errors"),
    ]
    clauses = [f"{count:,} {one if count == 1 else many}" for count, one, many in counts if count]
    return f"Also, {listed(clauses)}." if clauses else None
