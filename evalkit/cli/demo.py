"""`evalkit demo`: the whole job, on this machine alone."""

from typing import Annotated

from evalkit.cli import flags, output
from evalkit.cli.result import CommandResult
from evalkit.cli.run import judge_collected, make_judge
from evalkit.cli.run_results import judged_result
from evalkit.options import JUDGING


def demo(device: Annotated[str, JUDGING["device"]], out: flags.Out = None) -> CommandResult:
    """Ask a local stand-in talker for "London" 30 times, and judge what it says."""
    from evalkit.reporting.document import Fact
    from evalkit.workflows.demo import GARBLE_RATE, PANEL, collect_demo
    from evalkit.workflows.report import write_report

    judge = make_judge({"panel": PANEL, "device": device})
    output.say(
        f"The talker is a stand-in, not Qwen3-Omni: a Piper voice that garbles {GARBLE_RATE:.0%} of its "
        "clips on purpose.\nThe judge is the real one, and is not told which.",
        err=True,
    )
    judged = judge_collected(judge, collect_demo(out))
    next_step = Fact("Next", f"Open {write_report(judged)} in a browser, and listen.", wrap=False)
    return judged_result(judged, next_step=next_step)
