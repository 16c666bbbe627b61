import json
import subprocess
import sys

import pytest
import typer
from judged_runs import london, result, results, run_of
from typer.testing import CliRunner

from evalkit.cli.flags import LimitFlags, with_flags
from evalkit.cli.result import CommandResult, with_result_forms
from evalkit.cli.run_results import judged_result
from evalkit.errors import EvalkitError
from evalkit.options import Gating


def told(run, *options):
    app = typer.Typer()

    @app.command()
    @with_flags
    @with_result_forms
    def command(limits: LimitFlags) -> CommandResult:
        return judged_result(run, Gating(**limits))

    return CliRunner().invoke(app, list(options))


@pytest.mark.parametrize(
    ("samples", "options", "status"),
    [
        (london(), "", 0),
        (london(), "--max-wrong 0.2", 0),
        (london(), "--max-wrong 0.2 --max-garbled 0.2", 1),
        (london(), "--max-wrong 0", 1),
        (results("cce"), "", 0),
        (results("cce"), "--max-wrong 0", 3),
        (results("cce"), "--max-wrong 0 --max-errors 0.4", 0),
        (results("cwe"), "--max-wrong 0.4", 3),
        (results("cde"), "--max-wrong 0 --max-garbled 0.3", 1),
        (results("ee"), "", 3),
        (results("ee"), "--max-wrong 0.2", 3),
        ([], "--max-wrong 0.2", 3),
    ],
)
def test_exit_statuses_with_and_without_json(samples, options, status):
    for form in ([], ["--json"]):
        answer = told(run_of(samples), *options.split(), *form)
        assert getattr(answer.exception, "exit_status", answer.exit_code) == status
        assert answer.exception is None or isinstance(answer.exception, SystemExit | EvalkitError)
    assert json.loads(answer.stdout)["samples"] == len(samples)


@pytest.mark.parametrize("limit", ["20", "-0.1", "nan"])
def test_a_limit_outside_0_to_1_is_bad_usage(limit):
    refusal = told(run_of(london()), "--max-garbled", limit).exception
    assert (refusal.exit_status, "--max-garbled must be from 0 to 1" in str(refusal)) == (2, True)


def test_json_never_holds_nan():
    answer = told(run_of([result(0, "wrong", p_garbled=float("nan"))]), "--json")
    assert json.loads(answer.stdout)["failing"][0]["p_garbled"] is None


def test_markup_is_printed_as_it_is():
    assert "[/oops]" in told(run_of([result(0, "wrong", reason="heard [/oops]")])).stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("retry --rate 0.2 --concurrent 5 --attempts 10", {"attempt_pass": 0.32768, "test_pass": 0.98113}),
        ("compare 9/30 6/30", {"p_value": 0.552}),
        (
            "plan --accept 0.2 --reject 0.4 --alpha 0.01 --power 0.9 --sequential",
            {"samples": 67, "max_failures": 21},
        ),
        ("plan --gate 29/40 --rate 8/30", {"samples": 40, "max_failures": 11}),
    ],
)
def test_the_promised_keys(command, line, expected):
    data = json.loads(command(*line.split(), "--json")[1])
    assert {key: data[key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert all(str(value) in command(*line.split())[1] for value in list(expected.values())[:1])


@pytest.mark.parametrize(
    "line",
    [
        "retry",
        "retry x --rate 0.2",
        "compare 31/30 1/30",
        "plan --accept 0.4 --reject 0.2",
        "plan --gate 41/40",
    ],
)
def test_bad_input_is_one_line_and_status_2(command, line):
    status, out, err = command(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.process
def test_a_reader_that_leaves_early_is_no_failed_gate():
    command = [sys.executable, "-m", "evalkit", "retry", "--rate", "0.2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_a_readers_warning_is_one_line(command, dead_url, tmp_path):
    (tmp_path / "suite.csv").write_text("prompt,notes\nSay London,for later\n")
    first = command("run", "suite.csv", "--endpoint", dead_url, "--no-judge")[2].splitlines()[0]
    assert first.startswith("evalkit: warning: ")
    assert "'notes'" in first
