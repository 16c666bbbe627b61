"""What a run folder was meant to hold, from its run.json."""

from collections import Counter
from collections.abc import Mapping

from evalkit.stats.gates.completeness import NO_CASE, Completeness, check_samples
from evalkit.store.meta import RunMeta
from evalkit.store.run_folder import RunFolder


def planned_samples(meta: RunMeta) -> dict[str, int]:
    """Return each case's number of samples, a shard's own share of them, or a manifest's number of rows.

    Empty where no number was set beforehand, as for the gates of a pytest session.
    """
    if clips := meta.settings.get("clips"):
        return {NO_CASE: clips}
    if not (repeats := meta.settings.get("repeats")):
        return {}
    if meta.shard is None:
        return {case.id: repeats for case in meta.cases}
    from evalkit.inputs.suites.suite import Suite
    from evalkit.workflows.collect.plan import CollectOptions, plan_requests  # It imports the HTTP client.

    shape = {name: meta.settings[name] for name in ("repeats", "concurrency", "bursts")}
    groups = plan_requests(Suite("", meta.cases), CollectOptions("", shard=meta.shard, **shape), 0)
    return dict(Counter(request.case.id for group in groups for request in group))


def check_collected(run: RunFolder, max_errors: float, plan: Mapping[str, int] | None = None) -> Completeness:
    """How complete a run is before anyone has listened, by default against its own plan."""
    samples = ((sample.case, sample.error) for sample in run.samples())
    return check_samples(samples, planned_samples(run.meta) if plan is None else plan, max_errors)
