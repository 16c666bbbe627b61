"""`--markdown`, rendered by GitHub's parser, with its command given to a real shell."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from gfm import Rendered
from heard_runs import script_judge
from judged_runs import result, run_of
from scripted_server import DONE, Play, audio_event, text_event, tone, wav
from scripted_talker import GOOD, good

from evalkit.records import ListenerCall
from evalkit.reporting.markdown.render import LEFT_OUT, as_markdown
from evalkit.reporting.results.summary import summary_document
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.summary import summarise

OUR_TAGS = {"p", "strong", "h3", "ul", "li", "pre", "code", "details", "summary"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
HOSTILE = "# a|b `c` <img src=x> @octocat #1 </details> ``` [x](y)"


@pytest.fixture(autouse=True)
def _judge(monkeypatch):
    script_judge(monkeypatch, lambda sample: ["Monday"] if sample.seed and sample.seed % 3 == 0 else None)


def pasted(markdown):
    """The arguments of each command, as a shell passes them."""
    script = 'evalkit() { printf "%s\\0" "$@"; printf "\\1"; }\n' + Rendered(markdown).fences[-1]
    out = subprocess.run(["bash", "-ec", script], capture_output=True, check=True).stdout.decode()
    return [line.split("\0")[:-1] for line in out.split("\1")[:-1]]


def hashes(path):
    return [sample.audio_sha256 for sample in RunFolder.open(path).samples()]


def test_a_summary_has_its_five_parts_and_its_command_makes_the_same_audio(command):
    arguments = ["run", "london", "--endpoint", GOOD, "--repeats", 40, "--max-wrong", 0.01, "--out", "first"]
    status, out, _ = command(*arguments, "--markdown")
    failing = evalkit_json(command, "judge", "first")["wrong"]["failures"]
    page = Rendered(out)
    assert status == 1 and f"{failing} of 40" in out.splitlines()[0] and "FAILED" in out.splitlines()[2]
    assert re.search(rf"{failing}/40 = \S+ wrong or broken", page.text)
    header, row, *_ = page.table("clip")
    assert (
        dict(zip(header, row, strict=True)).items() >= {"forced": "Monday", "phonemes": "m ʌ n d eɪ"}.items()
    )
    assert ["seed", str(RunFolder.open("first").meta.seed)] in page.table("setting")
    (again,) = pasted(out)
    assert command(*again)[0] == 1
    (second,) = Path("reports").iterdir()
    assert hashes(second) == hashes("first")


def evalkit_json(command, *arguments):
    return json.loads(command(*arguments, "--json")[1])


def test_no_secret_is_shown_and_odd_values_survive_the_shell(command, scripted, monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", "sk-environment")
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.2)), "stop"), DONE])] * 2
    url = scripted.url.replace("//", "//me:hunter2@") + "/v1?token=query-token"
    prompt = "-It's ```\n$(false) \x1b[2J é"
    status, out, err = command(
        *("run", "london", f"--endpoint={url}", "--repeats", 1, "--system-prompt", prompt, "--exact"),
        *(
            "--extra-body",
            "api_key=body-key",
            "--extra-body",
            "speed=1.5",
            "--tag",
            "k=sk-environment",
            "--markdown",
        ),
    )
    assert status == 0, err
    assert not any(
        secret in out for secret in ("hunter2", "query-token", "body-key", "sk-environment", "\x1b")
    )
    assert "Credentials" in out and "EVALKIT_API_KEY" in out
    (again,) = pasted(out)
    assert {scripted.url, prompt, "speed=1.5", "--exact"} <= set(again)
    assert command(*again)[0] == 0


def test_text_from_outside_stays_text(command, tmp_path, monkeypatch):
    script_judge(monkeypatch, lambda sample: ["Monday morning"])
    (tmp_path / "a.wav").write_bytes(wav(tone(0.3)))
    rows = [
        {"id": HOSTILE, "audio": "a.wav", "text": "@bob a|b"},
        {"id": "#2", "audio": "<b>.wav", "text": "x"},
    ]
    (tmp_path / "-m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = command("judge", "--markdown", "--out", "@run `x`", "--", "-m.jsonl")[1]
    page = Rendered(out)
    assert page.tags <= OUR_TAGS and not any(re.search(r"@\w|#\d", text) for text in page.live)
    assert page.table("clip")[1][0] == HOSTILE and page.table("clip")[1][3] == "@bob a|b"
    assert pasted(out) == [["judge", "--markdown", "--", "-m.jsonl"]]


def test_a_huge_run_fits_a_comment_and_shows_the_fault_in_a_long_text():
    text = "*word* " * 500 + "London " + "|word| " * 500
    calls = tuple(ListenerCall(name, text, False) for name in ("ci", "forced", "phonemes"))
    bad = [
        result(
            n, "wrong", case=f"case {n % 500}", text=text, calls=calls, reason=text, named_words=("London",)
        )
        for n in range(3000)
    ]
    out = as_markdown(summary_document(summarise(run_of(bad))))
    assert len(out) < 30_000 and LEFT_OUT not in out
    assert "3,000" in out and len(Rendered(out).table("clip")) == 1 + 10
    assert all("London" in cell for cell in Rendered(out).table("clip")[1][3:7])


def test_two_forms_at_once_are_refused_before_collecting(command):
    status, _, err = command("run", "london", "--endpoint", GOOD, "--markdown", "--json", "--out", "run")
    assert status == 2 and "--markdown" in err and not Path("run").exists()


def test_a_sweep_repeats_with_its_seed_and_without_its_secrets(command, scripted):
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.2)), "stop"), DONE])] * 2
    url = scripted.url.replace("//", "//me:hunter2@") + "/v1?token=query-token"
    axes = ["--endpoint", url, "--voice", "a", "--voice", "b"]
    status, out, err = command("sweep", "london", *axes, "--repeats", 1, "--out", "sweep", "--markdown")
    assert status == 0, err
    assert "hunter2" not in out and "query-token" not in out
    (again,) = pasted(out)
    seeds = {str(RunFolder.open(run).meta.seed) for run in Path("sweep").iterdir()}
    assert scripted.url in again and "--out" not in again and {again[again.index("--seed") + 1]} == seeds


def test_the_command_keeps_an_output_that_is_no_run_folder(command):
    command("run", "london", "--endpoint", GOOD, "--seed", 1, "--out", "run")
    out = command("words", "run", "--out", "closer.yaml", "--in-context", "--markdown")[1]
    assert pasted(out) == [["words", "run", "--out", "closer.yaml", "--in-context", "--markdown"]]


def test_a_comparison_says_what_the_terminal_says(command):
    for name, seed in (("a", 1), ("b", 2)):
        command("run", "london", "--endpoint", GOOD, "--seed", seed, "--out", name)
    sentence = evalkit_json(command, "compare", "a", "b")["pairs"][0]["sentence"]
    status, out, _ = command("compare", "a", "b", "--markdown")
    page = Rendered(out)
    assert status == 0 and out.startswith(f"**{sentence}**")
    assert [row[0] for row in page.table("")] == ["", "a", "b"]
    assert "Garbled clips of a" in out and "Garbled clips of b" in out
    assert ["seed", "1", "2"] in page.table("differs")
    assert command(*pasted(out)[0])[1] == out
    assert Rendered(command("compare", "a", "b", "--on", "duration_s", "--markdown")[1]).table("duration_s")
    counts = command("compare", "1/300", "90/300", "--markdown")[1]
    assert counts.startswith("**90/300 fails more often than 1/300.**") and "Settings" not in counts


def short(text, seed):
    samples, rate = good(text, seed)
    return samples[:-40], rate


@pytest.fixture
def talkers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)


def test_parity_lists_the_pairs_at_fault_and_repeats_with_its_seed(command, talkers):
    sides = ["--endpoint", GOOD, "--endpoint", "python:test_markdown:short"]
    status, out, _ = command("parity", *sides, "--out", "first", "--markdown")
    assert status == 1 and "length, in 8 of 8 pairs" in out.splitlines()[0]
    header, *rows = Rendered(out).table("sample")
    assert len(rows) == 8 and dict(zip(header, rows[0], strict=True))["length"] == "-40"
    assert command(*pasted(out)[0])[0] == 1
    assert hashes(next(Path("reports").iterdir()) / "b") == hashes("first/b")
    out = command("parity", "first/a", "first/b", "--markdown")[1]
    assert command(*pasted(out)[0])[:2] == (1, out)


def test_parity_a_side_at_a_time_repeats_both_sides(command):
    for side in "ab":
        out = command("parity", "--endpoint", GOOD, "--side", side, "--out", "sides", "--markdown")[1]
    results = [command(*line)[:2] for line in pasted(out)]
    assert [status for status, _ in results] == [0, 0] and "PASSED" in results[1][1]


def unseeded(text, seed):
    return good(text, None)


def test_determinism_names_the_clips_that_differ(command, talkers):
    arguments = ["--endpoint", "python:test_markdown:unseeded", "--processes", 0, "--require", "--markdown"]
    status, out, _ = command("determinism", *arguments, "--out", "first")
    assert status == 1 and out.startswith("**The audio is not determined by the seed")
    assert [row[1] for row in Rendered(out).table("check")[1:]] == [
        s.id for s in RunFolder.open("first/here").samples()[:3]
    ]
    assert command(*pasted(out)[0])[0] == 1
    first = RunFolder.open("first/here").samples()[0].id
    out = command("determinism", "first/here", "--replay", first, "--endpoint", GOOD, "--markdown")[1]
    assert "did not match" in out and command(*pasted(out)[0])[0] == 1
