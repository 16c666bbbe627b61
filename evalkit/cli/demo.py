"""`evalkit demo`: the whole job, on this machine alone."""

import typer

from evalkit.cli import collecting, judging, output
from evalkit.cli.run import judge_collected


def demo(out: collecting.Out = None, device: judging.Device = "auto", as_json: output.Json = False) -> None:
    """Ask a local stand-in talker for "London" 30 times, and judge what it says."""
    from evalkit.workflows.demo import GARBLE_RATE, PANEL, collect_demo
    from evalkit.workflows.judge.job import Judge, JudgeOptions
    from evalkit.workflows.report import write_report

    judge = Judge(JudgeOptions(panel=PANEL, device=device))
    typer.echo(
        f"The talker is a stand-in, not Qwen3-Omni: a Piper voice that garbles {GARBLE_RATE:.0%} of its "
        "clips on purpose.\nThe judge is the real one, and is not told which.",
        err=as_json,
    )
    judged = judge_collected(judge, collect_demo(out))
    output.tell(judged, as_json=as_json)
    output.say(f"Report   {write_report(judged)}: open it in a browser, and listen.", err=as_json)
