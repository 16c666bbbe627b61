"""`evalkit run`: collect a suite, judge it, and tell the result."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli import collecting, judging, output
from evalkit.errors import EndpointError, InputError, ModelError

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.judge.job import Judge

NoJudge = Annotated[bool, typer.Option("--no-judge", help="Collect only. `evalkit judge RUN` judges later.")]


def run(
    suite: collecting.SuiteName,
    endpoint: collecting.Endpoint,
    out: collecting.Out = None,
    repeats: collecting.Repeats = None,
    seed: collecting.Seed = None,
    fixed_seed: collecting.FixedSeed = None,
    model: collecting.Model = None,
    voice: collecting.Voice = None,
    system_prompt: collecting.SystemPrompt = None,
    talker_temperature: collecting.TalkerTemperature = None,
    deploy_config: collecting.DeployConfig = None,
    as_deployed: collecting.AsDeployed = False,
    no_stream: collecting.NoStream = False,
    concurrency: collecting.Concurrency = 1,
    bursts: collecting.Bursts = False,
    shard: collecting.Shard = None,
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
    max_wrong: output.MaxWrong = None,
    max_garbled: output.MaxGarbled = None,
    as_json: output.Json = False,
    protocol: collecting.Protocol = "vllm-omni",
    extra_body: collecting.ExtraBody = None,
    threshold: judging.Threshold = None,
) -> None:
    """Send a suite to a talker, keep the audio, and judge it. The same --out again resumes a run."""
    from evalkit.workflows.collect.job import CollectOptions, collect

    if no_judge and (max_wrong is not None or max_garbled is not None):
        raise InputError(
            "--max-wrong and --max-garbled gate nothing with --no-judge. Give them to `evalkit judge`."
        )
    with collecting.printing_aside():
        options = CollectOptions(
            endpoint=endpoint,
            repeats=repeats,
            seed=seed,
            fixed_seed=fixed_seed,
            model=model,
            voice=voice,
            system_prompt=system_prompt,
            talker_temperature=talker_temperature,
            deploy_config=deploy_config,
            as_deployed=as_deployed,
            stream=not no_stream,
            concurrency=concurrency,
            bursts=bursts,
            shard=shard,
            tags=collecting.parse_tags(tag),
            timeout_s=timeout,
            retries=retries,
            wait_s=wait,
            protocol=protocol,
            extra_body=collecting.parse_extra_body(extra_body),
        )
        # Made before collecting, so that bad options are refused first. Its models load later.
        judge = None if no_judge else judging.make_judge(locals())
        folder = collect(suite, options, out)
    if judge is None:
        _tell_collected(folder, as_json)
        return
    judged = judge_collected(judge, folder)
    output.tell(judged, max_wrong=max_wrong, max_garbled=max_garbled, as_json=as_json)


def judge_collected(judge: "Judge", folder: "RunFolder") -> "JudgedRun":
    """Judge, and if a model fails, say that the collection need not be repeated."""
    try:
        return judge.judge(folder)
    except ModelError as error:
        command = f"evalkit judge {shlex.quote(str(folder.path))} --panel PANEL"
        raise ModelError(f"{error}\nThe audio is kept. Judge it with: {command}") from error


def _tell_collected(folder: "RunFolder", as_json: bool) -> None:
    from evalkit.reporting.safe_text import printable

    meta, samples = folder.meta, folder.samples()
    errors = [sample for sample in samples if sample.error]
    if as_json:
        counts = {"samples": len(samples), "errors": len(errors)}
        typer.echo(json.dumps({"path": str(folder.path), "seed": meta.seed, **counts, "seeded": meta.seeded}))
    if len(errors) == len(samples):
        raise EndpointError(f"Every request in {folder.path} failed. The first: {errors[0].error}")
    if as_json:
        return
    output.say(f"Collected {len(samples)} samples in {folder.path}.")
    if not meta.seeded:
        typer.echo("The endpoint takes no seed, so none is recorded.")
    if errors:
        typer.echo(printable(f"Errors: {len(errors)}. The first, {errors[0].id}: {errors[0].error}"))
    output.say(f"Judge them with: evalkit judge {shlex.quote(str(folder.path))}")
