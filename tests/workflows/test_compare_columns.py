"""`compare --on COLUMN` and `export`, on runs that nobody has judged."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scripted_talker import GOOD, RATE, good

import evalkit
from evalkit.audio.wav import wav_bytes
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta

A, B = [1.0, 2.0, 4.0, 8.0, 3.0], [1.5, 2.25, 4.5, 8.75, 3.5]


@pytest.fixture(autouse=True)
def _own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def stored(name, totals_s, *, case="london", first_seed=0, prefix="n", **extra):
    """Clips of two seconds."""
    run = RunFolder.create(Path(name), RunMeta())
    for n, total_s in enumerate(totals_s):
        own = {column: cells[n] for column, cells in extra.items()}
        made = Sample(
            f"{prefix}{n}",
            "London",
            None,
            None,
            case,
            order=n,
            seed=first_seed + n,
            total_s=total_s,
            extra=own,
        )
        run.add_sample(made, wav_bytes(np.full(16_000, n, np.int16), 8_000))
    return name


@pytest.mark.parametrize(
    ("second", "paired_by"),
    [({"prefix": "x"}, "case and seed"), ({"first_seed": 9}, "id"), ({"first_seed": 9, "prefix": "x"}, None)],
)
def test_the_difference_is_paired_where_it_can_be(command, second, paired_by):
    status, out, err = command("compare", stored("a", A), stored("b", B, **second), "--on", "rtf", "--json")
    assert status == 0, err
    (pair,) = json.loads(out)["pairs"]
    sides = np.array(B) / 2, np.array(A) / 2
    expected = stats.ttest_rel(*sides) if paired_by else stats.ttest_ind(*sides, equal_var=False)
    figures = [pair[key] for key in ("difference", "p_value", "low", "high")]
    assert figures == pytest.approx([0.25, expected.pvalue, *expected.confidence_interval()])
    assert (pair["paired_by"], pair["different"]) == (paired_by, bool(paired_by))


def test_unequal_repeats_are_compared_on_the_seeds_that_they_share():
    found = evalkit.compare(stored("a", [*A, *[50.0] * 9]), stored("b", A), on="total_s")
    (pair,) = found.pairs
    assert (pair.difference, pair.p_value, pair.paired, pair.left_out) == (0, 1, 5, (9, 0))
    assert "9 trials of a" in " ".join(found.notes)


def test_samples_without_a_partner_are_used_where_both_runs_have_some():
    a = stored("a", [1 + n % 3 for n in range(20)])
    b = stored("b", [11 + n % 3 for n in range(18, 38)], first_seed=18)
    (pair,) = evalkit.compare(a, b, on="total_s").pairs
    assert (pair.test, pair.paired, pair.unpaired) == ("partly paired t", 2, (18, 18))
    assert pair.p_value < 0.001 and pair.difference == pytest.approx(10)


def test_runs_of_other_seeds_and_other_sizes_are_compared_whole():
    (pair,) = evalkit.compare(stored("a", A), stored("b", B[:4], first_seed=9), on="total_s").pairs
    assert (pair.test, pair.unpaired) == ("welch", (5, 4))


def test_a_page_that_cannot_be_written_is_refused_before_anything_is_compared(command):
    assert command("compare", "9/30", "6/30", "--html", ".")[:2] == (2, "")


def test_a_manifests_column_in_every_output(command):
    for name, values in (("a", A), ("b", B)):
        stored(name, A, case=None, **{"<b>": [*map(str, values[:4]), ""]})
    status, out, _ = command("compare", "a", "b", "--on", "<b>", "--html", "page.html")
    assert (
        status == 0
        and "b has a higher mean <b> than a." in out
        and "4 pairs, paired by id" in " ".join(out.split())
    )
    assert "higher mean &lt;b&gt; than a" in Path("page.html").read_text()
    found = evalkit.compare("a", "b", on="<b>")
    assert (found.arms[0].mean, found.arms[0].missing, repr(found)) == (3.75, 1, out.rstrip())
    assert found.plot().axes[0].get_xlabel() == "<b>"


def test_values_that_never_vary_get_the_sign_test(command):
    runs = stored("a", A), stored("b", A), stored("c", [value + 1 for value in A])
    assert [pair.p_value for pair in evalkit.compare(*runs, on="total_s").pairs] == [1, 2 / 32, 2 / 32]


@pytest.mark.parametrize(
    ("other", "on", "message"),
    [
        ("b", "speaker", "a: The column speaker is not numeric: sample n1 has 'ann'"),
        ("b", "rft", "a: There is no column 'rft'"),
        ("b", "mos", "--quality-model"),
        ("b", "p_garbled", "has not been judged"),
        ("b", "duration_s", "--on evalkit_duration_s"),
        ("9/30", "rtf", "no counts"),
    ],
)
def test_a_column_that_cannot_be_compared_is_refused(command, other, on, message):
    stored("a", A[:2], speaker=["7", "ann"], duration_s=["5", "6"])
    stored("b", B[:2])
    status, out, err = command("compare", "a", other, "--on", on)
    assert (status, out) == (2, "")
    assert message in " ".join(err.split())
    assert evalkit.compare("a", "b", on="evalkit_duration_s").arms[0].mean == 2


def test_collecting_alone_gives_measures_and_rows(command):
    collect = ("run", "london", "--endpoint", GOOD, "--repeats", 3, "--no-judge", "--out", "run")
    seconds = len(good("", 0)[0]) / RATE
    assert f"duration_s {seconds:.2f} ({seconds:.2f}), rtf" in command(*collect, "--details")[1]
    assert json.loads(command(*collect, "--json")[1])["measures"]["duration_s"]["median"] == seconds
    rows = [json.loads(line) for line in command("export", "run")[1].splitlines()]
    assert [(row["verdict"], row["flaws"], row["duration_s"]) for row in rows] == [(None, None, seconds)] * 3
    assert all(row["text"] and Path(row["audio"]).is_file() for row in rows)
    assert [command("export", "run", "--out", f"rows.{form}")[0] for form in ("csv", "parquet", "nemo")] == [
        0
    ] * 3
    assert "has not been judged" in command("export", "run", "--panel", "small")[2]
