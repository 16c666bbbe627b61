"""The plan of retakes: ask each failed case again with new seeds, until a take passes.

Retakes are stored as a run of their own inside the run's folder, so no rate or gate of the run sees them.
"""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.errors import InputError, Mention
from evalkit.inputs.suites.suite import Suite
from evalkit.records import JudgedRun
from evalkit.stats.retakes import group_takes, has_failed, passes
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.best_takes import RETAKES_FOLDER
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.repeats import suite_batch
from evalkit.workflows.collect.request import Request, sample_seed
from evalkit.workflows.collect.sampler import Plan, run_plan

if TYPE_CHECKING:
    from evalkit.workflows.judge.judging_session import JudgingSession

ONLY_FAILED = "These are the retakes of a run's failed cases, so their rates are not the talker's."


def require_retakes(retakes: int, options: CollectOptions) -> None:
    """Refuse retakes that could not be made, before anything is sent."""
    if isinstance(retakes, bool) or not isinstance(retakes, int) or retakes < 0:
        raise InputError(Mention("retakes"), f" must be a whole number, 0 or more, not {retakes!r}.")
    if retakes and options.fixed_seed is not None:
        raise InputError(Mention("retakes"), " needs new seeds. Drop it, or ", Mention("fixed_seed"), ".")
    if retakes and options.shard is not None:
        raise InputError(
            "A shard holds only some takes of a case. Merge the shards, and give ",
            Mention("retakes"),
            " for the merged run.",
        )


def retake(run: JudgedRun, suite: Suite, options: CollectOptions, judge: "JudgingSession", most: int) -> None:
    """Ask for at most `most` retakes of each failed case, and judge them. Stored retakes are used first."""
    if most:
        run_plan("the retakes", _plan(run, suite, replace(options, resend_errors=False), judge, most))


def _plan(
    run: JudgedRun, suite: Suite, options: CollectOptions, judge: "JudgingSession", most: int
) -> Plan[None]:
    path = Path(run.path)
    meta, folder = RunFolder.open(path).meta, _retakes_folder(path)
    failed = {name for name, takes in group_takes(run.results).items() if has_failed(takes)}
    with ExitStack() as stack:
        batch = None
        for number in range(1, most + 1):
            if not failed:
                return
            cases = [case for case in meta.cases if (case.conversation or case.id) in failed]
            ids = [f"{case.id}-retake-{number}" for case in cases]
            if len(folder.samples(ids)) < len(ids):  # Otherwise the talker need not be up.
                batch = batch or stack.enter_context(suite_batch(suite, options, path))
                as_sent = {request.case.id: request.case for request in batch.requests}
                folder.media.add_cases([as_sent[case.id] for case in cases])
                # First takes have the numbers from 0 up, so extending the run never meets these seeds.
                requests = [
                    Request(name, as_sent[case.id], number, sample_seed(meta.seed or 0, case.id, -number))
                    for name, case in zip(ids, cases, strict=True)
                ]
                yield replace(batch, run=folder, requests=requests, notes=[f"Retake {number} of {most}."])
            takes = group_takes(judge.judge(folder, ids).results)
            failed = {name for name in failed if not any(map(passes, takes[name]))}


def _retakes_folder(path: Path) -> RunFolder:
    meta = RunFolder.open(path).meta
    settings = {name: value for name, value in meta.settings.items() if name != "repeats"}
    unjudged = replace(meta, panels={}, current_panel=None, judged_at=None, judged_at_repeats=())
    return RunFolder.create(
        path / RETAKES_FOLDER, replace(unjudged, settings=settings, benchmark=None, notes=(ONLY_FAILED,))
    )
