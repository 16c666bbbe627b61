"""`evalkit demo`: the whole job, on this machine alone."""

from typing import Annotated

import typer

from evalkit.cli import flags, output
from evalkit.cli.run import judge_collected, make_judge
from evalkit.cli.summary import tell_summary
from evalkit.options import JUDGING


def demo(
    device: Annotated[str, JUDGING["device"]], out: flags.Out = None, as_json: flags.Json = False
) -> None:
    """Ask a local stand-in talker for "London" 30 times, and judge what it says."""
    from evalkit.workflows.demo import GARBLE_RATE, PANEL, collect_demo
    from evalkit.workflows.report import write_report

    judge = make_judge({"panel": PANEL, "device": device})
    typer.echo(
        f"The talker is a stand-in, not Qwen3-Omni: a Piper voice that garbles {GARBLE_RATE:.0%} of its "
        "clips on purpose.\nThe judge is the real one, and is not told which.",
        err=as_json,
    )
    judged = judge_collected(judge, collect_demo(out))
    tell_summary(judged, as_json=as_json)
    output.say(f"Report   {write_report(judged)}: open it in a browser, and listen.", err=as_json)
