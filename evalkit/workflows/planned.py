"""What a run folder was meant to hold, from its run.json."""

from collections import Counter

from evalkit.store.meta import RunMeta


def planned_samples(meta: RunMeta) -> dict[str, int]:
    """Each case's number of samples, or for a shard its own share of them.

    Empty where no number was set beforehand: for imported audio, and for the gates of a pytest session.
    """
    if not (repeats := meta.settings.get("repeats")):
        return {}
    if meta.shard is None:
        return {case.id: repeats for case in meta.cases}
    from evalkit.inputs.suites.suite import Suite
    from evalkit.workflows.collect.plan import CollectOptions, plan_requests  # It imports the HTTP client.

    shape = {name: meta.settings[name] for name in ("repeats", "concurrency", "bursts")}
    groups = plan_requests(Suite("", meta.cases), CollectOptions("", shard=meta.shard, **shape), 0)
    return dict(Counter(request.case.id for group in groups for request in group))
