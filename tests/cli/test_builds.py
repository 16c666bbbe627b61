"""`compare --max-increase`, `bisect`, `sweep --vary` and `--by`, from the command line, Python and pytest."""

import json
import re
import shlex
from pathlib import Path
from random import Random

import pytest
import yaml
from gfm import Rendered
from heard_runs import script_judge
from nights import Nights, clips
from scripted_server import DONE, Play, ScriptedServer, audio_event, text_event, tone, wav, whole
from scripted_talker import good

import evalkit
from evalkit.errors import InputError

BUILD = "python:test_builds:{build}"
EXAMPLES = Path(__file__).parents[2] / "examples"


def old(text, seed):
    return good(text, seed)


def same(text, seed):
    return good(text, seed)


def bad(text, seed):
    return None if Random(seed).random() < 0.6 else good(text, seed)


def newest(text, seed):
    return bad(text, seed)


def bad_at_numbers(text, seed):
    return None if text in ("seven", "twelve") else good(text, seed)


@pytest.fixture
def as_json(command, monkeypatch):
    """Run a command under a judge that hears every clip as its text. Gives the status and the JSON."""
    script_judge(monkeypatch, lambda sample: None)
    monkeypatch.syspath_prepend(Path(__file__).parent)

    def run(*arguments):
        status, out, err = command(*arguments, "--json")
        assert out, err
        return status, json.loads(out)

    return run


@pytest.mark.parametrize(
    ("a", "b", "status"), [("30/1000", "28/1000", 0), ("3/300", "40/300", 1), ("9/30", "6/30", 3)]
)
def test_counts_pass_fail_or_are_undecided(as_json, a, b, status):
    ended, data = as_json("compare", a, b, "--max-increase", 0.05)
    assert (ended, bool(data["gates"][0]["samples_needed"])) == (status, status == 3)
    assert bool(evalkit.compare(a, b, max_increase=0.05)) is (status == 0)
    assert as_json("compare", a, b)[0] == 0


@pytest.mark.parametrize(("b", "budget", "status"), [("same", 400, 0), ("bad", 400, 1), ("same", 6, 3)])
def test_two_endpoints_are_sampled_until_the_gate_decides(as_json, b, budget, status):
    sides = [word for name in ("old", b) for word in ("--endpoint", BUILD.format(build=name))]
    ended, data = as_json("compare", "london", *sides, "--max-increase", 0.2, "--budget", budget, "--seed", 1)
    assert ended == status and data["samples"] <= min(budget, 60)
    runs = [arm["run"] for arm in data["arms"]]
    seeds = [[one.sample.seed for one in evalkit.load(run).results] for run in runs]
    assert seeds[0] == seeds[1] and 2 * len(seeds[0]) == data["samples"]
    assert as_json("compare", *runs, "--max-increase", 0.3)[0] == status


@pytest.mark.parametrize(
    "line",
    [
        "compare 1/3 2/3 3/3 --max-increase 0.1",
        "compare 1/3 2/3 --max-increase 5",
        "compare 1/3 2/3 --budget 9",
        "compare 1/3 2/3 --by language",
        "compare london --endpoint URL --endpoint URL/b",
        "compare london --endpoint URL --max-increase 0.1",
        "compare london a b --endpoint URL --max-increase 0.1",
        "compare london a a --endpoint URL/{build} --max-increase 0.1",
        "compare london --endpoint URL --endpoint URL/b --max-increase 0.1 --on rtf",
        "compare london --endpoint URL --endpoint URL/b --max-increase 0.1 --by colour",
        "bisect london a --endpoint URL/{build}",
        "bisect london a b --endpoint URL/{build} --repeats 3",
        "bisect london a b --endpoint URL/{build} --vary top_k=1 --repeats 9 --budget 19",
        "bisect london a b --endpoint URL/{build} --vary vocoder.top_k=1",
        "run london --endpoint URL --by colour",
    ],
)
def test_bad_usage_is_refused_before_anything_is_sent(command, scripted, line):
    assert command(*line.replace("URL", scripted.url).split())[0] == 2
    assert scripted.bodies == [] and not Path("reports").exists()


def test_a_bisection_names_the_build_or_ends_with_status_3(as_json):
    search = ("bisect", "london", "--endpoint", BUILD, "--seed", 1)
    status, data = as_json(*search, "old", "same", "bad", "newest")
    assert (status, data["first_bad"]) == (0, "bad") and data["probability"] >= 0.95
    assert data["samples"] == sum(row["samples"] for row in data["builds"])
    for unclear in (["old", "same"], ["old", "same", "bad", "newest", "--budget", 32]):
        status, data = as_json(*search, *unclear)
        assert (status, data["first_bad"]) == (3, None)
    assert "bad" in data["likeliest"] and data["samples"] == 32
    found = evalkit.bisect("london", {"one": old, "two": bad}, seed=1, progress=False)
    assert found and found.first_bad == "two" and "two" in repr(found)


def test_one_comment_names_the_build_and_the_setting_and_holds_no_secret(command, monkeypatch):
    def hear(sample):
        is_hot = sample.request["sampling_params_list"][1]["temperature"] > 0.5
        return ["Monday"] if is_hot and sample.request["model"] == "broken" else None

    script_judge(monkeypatch, hear)
    with ScriptedServer() as first, ScriptedServer() as second:
        for server in (first, second):
            server.plays = [
                Play([text_event("London"), audio_event(wav(tone(0.1, 200 + n))), DONE]) for n in range(60)
            ]
        second.pages["/v1/models"] = whole({"data": [{"id": "broken"}]})
        ports = [server.url.rpartition(":")[2] for server in (first, second)]
        search = ["bisect", "london", *ports, "--endpoint", "http://me:hunter-22@127.0.0.1:{build}"]
        search += ["--vary", "temperature=0.3", "--repeats", 8, "--budget", 60, "--seed", 1, "--out", "out"]
        status, comment, _ = command(*search, "--markdown")
        data = json.loads(command(*search, "--json")[1])
        assert len(first.bodies) + len(second.bodies) == data["samples"] <= 60
    assert (status, data["first_bad"]) == (0, ports[1])
    assert data["sweep"]["best"]["name"] == "talker.temperature=0.3" and data["sweep"]["best"]["told_apart"]
    assert data["ci_after"]["failures"] == data["after"]["failures"] > data["ci_after"]["judge_errors"] == 0
    opening = comment.partition("|")[0]
    assert all(part in opening for part in (ports[1], "CI judge", "talker.temperature=0.3"))
    assert "Monday" in comment and "hunter-22" not in comment
    assert "{build}" in Rendered(comment).fences[-1]


def test_a_sweep_leads_with_the_best_setting(as_json, command):
    talkers = [BUILD.format(build=name) for name in ("bad", "old")]
    sweep = ["sweep", "london", "--endpoint", talkers[0], "--endpoint", talkers[1], "--repeats", 20]
    best = as_json(*sweep, "--seed", 1)[1]["best"]
    assert (best["name"], best["told_apart"]) == (talkers[1], True)
    assert talkers[1] in command(*sweep)[1].splitlines()[0]
    found = evalkit.sweep("london", [bad, old], repeats=3, seed=1, progress=False)
    assert not found.best.told_apart and found.best.name in repr(found).splitlines()[0]


def test_every_output_has_the_slices(as_json, command):
    topics = {"Paris": "city", "Rome": "city", "seven": "number", "twelve": "number"}
    cases = [{"read": text, "tags": {"topic": topic}} for text, topic in topics.items()]
    Path("s.yaml").write_text(json.dumps({"repeats": 5, "cases": cases}))
    for name in ("old", "bad_at_numbers"):
        run = ("run", "s.yaml", "--endpoint", BUILD.format(build=name), "--seed", 1, "--out", name)
        slices = as_json(*run, "--by", "topic")[1]["slices"]
    figures = [(value, one["garbled"]["rate"], one["worse"]) for value, one in slices.items()]
    assert figures == [("number", 1, True), ("city", 0, False)]
    assert as_json("judge", name, "--by", "topic")[1]["slices"] == slices
    assert re.search(r"number +10/10", command("judge", name, "--by", "topic")[1])
    assert command("report", name, "--by", "topic")[0] == 0
    assert re.search(r">number<td[^>]*><a [^>]*>10/10", Path(name, "report.html").read_text())
    compared = as_json("compare", "old", name, "--by", "topic")[1]["slices"]
    assert {value: one["pairs"][0]["different"] for value, one in compared.items()} == {
        "number": True,
        "city": False,
    }
    frame = evalkit.load(name).slices("topic").set_index("slice")
    assert frame.garbled_rate.to_dict() == {"number": 1, "city": 0}
    sides = evalkit.compare("old", name, by="topic").to_pandas().set_index(["slice", "name"])
    assert sides.difference.dropna().to_dict() == {("number", name): 1, ("city", name): 0}
    with pytest.raises(InputError, match="topic"):
        evalkit.load(name, by="topics")


def test_a_regression_prints_a_command_that_bisect_takes(command, tmp_path, dead_url):
    collecting = {"voice": "ethan", "stream": False, "extra_body": {"api_key": "sk-secret-123", "n": "1"}}
    nights = Nights(tmp_path / "history", collecting=collecting, judging={"panel": "small"})

    def of(build):
        return {"endpoint": dead_url, "tags": {"nightly.build": build}}

    assert nights.pin(clips(10), meta=of("-v1")).bisect_command is None
    finished = nights.finish(clips(70), meta=of("v2; reboot"))
    line = finished.report.bisect_command
    assert line in Rendered((finished.folder / "nightly.md").read_text()).fences[0]
    assert "sk-secret-123" not in line and "--no-stream" in line
    words = shlex.split(line.replace(f"{dead_url} --start COMMAND", f"{dead_url}/{{build}} --json"))
    status, out, _ = command(*words[1:])
    assert (status, [row["build"] for row in json.loads(out)["builds"]]) == (3, ["-v1", "v2; reboot"])


def test_assert_no_worse_passes_fails_or_is_an_error(as_json, pytester):
    sampled = "'python:test_builds:old', 'python:test_builds:{}', suite='london', max_increase=0.2"
    calls = {
        "counts": "(30, 1000), '28/1000', max_increase=0.05",
        "endpoints": sampled.format("same"),
        "names": f"'old', 'same', endpoint={BUILD!r}, suite='london', max_increase=0.2",
        "worse": sampled.format("bad"),
        "undecided": "'9/30', '6/30', max_increase=0.05",
        "no_suite": "'localhost:1', 'localhost:2', max_increase=0.05",
    }
    pytester.chdir()
    pytester.makepyfile(
        "".join(f"def test_{name}(speech): speech.assert_no_worse({call})\n" for name, call in calls.items())
    )
    ran = pytester.runpytest("--speech-seed=1", "--speech-out=out")
    ran.assert_outcomes(passed=3, failed=1, errors=2)
    (page,) = Path("out").glob("comparisons/*/pairs.html")
    assert "<audio" in page.read_text() and page.parent.name in ran.stdout.str()


def test_no_example_workflow_pastes_a_value_into_a_script():
    jobs = [
        job for file in EXAMPLES.glob("github-*") for job in yaml.safe_load(file.read_text())["jobs"].values()
    ]
    steps = [step for job in jobs for step in job["steps"]]
    scripts = [step.get("run", "") + step.get("env", {}).get("START", "") for step in steps]
    assert any("--max-increase" in script for script in scripts)
    assert [script for script in scripts if "${{" in script] == []


def test_a_run_is_sliced_by_a_column_of_its_table(as_json):
    Path("t.csv").write_text("read,Topic\nParis,city\nRome,\nseven,number\n")
    run = ("run", "t.csv", "--endpoint", BUILD.format(build="old"), "--repeats", 2, "--by", "topic")
    assert as_json(*run)[1]["slices"].keys() == {"city", "number", "(none)"}
