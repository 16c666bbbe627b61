"""`evalkit sweep`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from evalkit.cli import collecting, judging, output
from evalkit.cli.run import NoJudge, judge_collected
from evalkit.cli.stats.compare import tell_comparison
from evalkit.errors import EndpointError


def _axis(flag: str, metavar: str, what: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{what} Repeat it to sweep.", rich_help_panel="Sweeping")


def sweep(
    suite: collecting.SuiteName,
    endpoints: Annotated[
        list[str], _axis("--endpoint", "URL", "A server's root or its /v1, or python:MODULE:FUNCTION.")
    ],
    voices: Annotated[list[str] | None, _axis("--voice", "NAME", "A speaker.")] = None,
    temperatures: Annotated[list[float] | None, _axis("--talker-temperature", "T", "A temperature.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Holds a run folder for each setting.")
    ] = None,
    repeats: collecting.Repeats = None,
    seed: collecting.Seed = None,
    model: collecting.Model = None,
    system_prompt: collecting.SystemPrompt = None,
    deploy_config: collecting.DeployConfig = None,
    as_deployed: collecting.AsDeployed = False,
    no_stream: collecting.NoStream = False,
    concurrency: collecting.Concurrency = 1,
    tag: collecting.Tags = None,
    timeout: collecting.Timeout = 120.0,
    retries: collecting.Retries = 2,
    wait: collecting.Wait = 0.0,
    no_judge: NoJudge = False,
    panel: judging.Panel = "full",
    forced_model: judging.ForcedModel = None,
    ci_model: judging.CiModel = None,
    phoneme_model: judging.PhonemeModel = None,
    engine: judging.Engine = "transformers",
    exact: judging.Exact = False,
    ci_english: judging.CiEnglish = False,
    no_cache: judging.NoCache = False,
    device: judging.Device = "auto",
    calibration: judging.CalibrationFile = None,
    on: output.On = None,
    as_json: output.Json = False,
    protocol: collecting.Protocol = "vllm-omni",
    extra_body: collecting.ExtraBody = None,
) -> None:
    """Run one suite over talker temperatures, voices or endpoints, and compare them in one table."""
    from evalkit.reporting.json_text import to_json
    from evalkit.workflows.collect.job import CollectOptions
    from evalkit.workflows.compare import compare_sides
    from evalkit.workflows.sweep import collect_sweep, plan_sweep

    with collecting.printing_aside():
        base = CollectOptions(
            endpoint=endpoints[0],
            repeats=repeats,
            seed=seed,
            model=model,
            system_prompt=system_prompt,
            deploy_config=deploy_config,
            as_deployed=as_deployed,
            stream=not no_stream,
            concurrency=concurrency,
            tags=collecting.parse_tags(tag),
            timeout_s=timeout,
            retries=retries,
            wait_s=wait,
            protocol=protocol,
            extra_body=collecting.parse_extra_body(extra_body),
        )
        settings = plan_sweep(base, endpoints=endpoints, voices=voices or (), temperatures=temperatures or ())
        judge = None if no_judge else judging.make_judge(locals())
        folders = collect_sweep(suite, settings, out)
    paths = {name: str(folder.path) for name, folder in folders.items()}
    if judge is not None:
        runs = {name: judge_collected(judge, folder) for name, folder in folders.items()}
        tell_comparison(compare_sides(runs, output.rate_named(on)), as_json=as_json)
        if not as_json:
            output.emit(f"\nThe runs are in {next(iter(folders.values())).path.parent}.\n")
    elif as_json:
        output.emit(to_json({"runs": paths}) + "\n")
    else:
        output.emit(f"Judge each run, then: evalkit compare {shlex.join(paths.values())}\n")
    errors = [sample.error for folder in folders.values() for sample in folder.samples()]
    if all(errors):
        raise EndpointError(f"Every request of the sweep failed. The first: {errors[0]}")
