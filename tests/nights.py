"""Nights with scripted verdicts, put through the nightly job on real folders."""

import html
import json
import re
from dataclasses import replace
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch
from xml.etree import ElementTree

from judged_runs import results, run_of

from evalkit.inputs.suites.suite import load_suite
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.job import NightlyJob
from evalkit.nightly.past import pin_baseline
from evalkit.records import Attempt, Case, Sample
from evalkit.store.run_folder import RunFolder, RunMeta

LONDON = load_suite("london")


def clips(wrong=0, *, degraded=0, errors=0, trials=200, case="london", **sample):
    letters = "w" * wrong + "d" * degraded + "e" * errors
    return results(letters.ljust(trials, "c"), case, **sample)


def marked(found, number, **judged):
    """These results, with fields of the last `number` judgements replaced."""
    return found[:-number] + [replace(r, judgement=replace(r.judgement, **judged)) for r in found[-number:]]


def judge_of(*groups, **panel):
    return SimpleNamespace(judge=lambda run: run_of(*groups, path=str(run.path), **panel))


def without_run_page():
    """Leave out report.html, which takes most of a night's time, where a test cannot look at it anyway."""
    return patch("evalkit.nightly.reports.writing.write_report")


def written(finished):
    """The first line, and the JUnit's failures and errors, after checking that all the reports agree."""
    report, folder = finished.report, finished.folder
    stored = json.loads((folder / "nightly.json").read_text())
    assert (stored["outcome"], stored["exit_status"]) == (report.outcome, report.exit_status)
    suite = ElementTree.parse(folder / "nightly.xml").find("testsuite")
    counts = [len(suite.findall(f"testcase/{kind}")) for kind in ("failure", "error")]
    assert counts == [int(suite.get("failures")), int(suite.get("errors"))]
    assert report.exit_status == (1 if counts[0] else 3 if counts[1] else 0)
    elements = {"passed": [], "failed": ["failure"], "undecided": ["error"]}
    assert [(gate["name"], elements[gate["status"]]) for gate in stored["gates"]] == [
        (case.get("name"), [child.tag for child in case if child.tag != "system-out"])
        for case in suite.iter("testcase")
    ]
    for page in folder.glob("*.html") if report.headline.isprintable() else ():
        assert report.headline in html.unescape(re.sub(r"</?a\b[^>]*>", "", page.read_text())), page
    return (folder / "nightly.md").read_text().splitlines()[0], *counts


class Nights:
    def __init__(self, path, first=0, **config):
        self.config = NightlyConfig(LONDON, path, **config)
        self.history = NightlyJob(self.config).history
        self._hours = count(first)

    def folder(self, cases=("london",), prompt="Say it", under=None, **meta):
        """A run with one clip, collected an hour after the last."""
        hour = next(self._hours)
        moment = f"2026-01-{1 + hour // 24:02}T{hour % 24:02}:00:00.000+00:00"
        fields = {
            "suite": "london",
            "seed": hour,
            "cases": tuple(Case(c, prompt, ("London",)) for c in cases),
            **meta,
        }
        run = RunFolder.create(under or self.config.history / "runs" / str(hour), RunMeta(**fields))
        run.add_sample(Sample("a", "London", None, case=cases[0], attempts=(Attempt(moment, 1),)), b"RIFF")
        return run

    def finish(self, *groups, run=None, meta=None, **panel):
        run = run or self.folder([group[0].sample.case for group in groups], **(meta or {}))
        finished = NightlyJob(self.config).judge(run, judge_of(*groups, **panel))
        for part in finished.report.headline_parts:  # A pooled count is the sum of the nights that it lists.
            if part.link and (nights := part.link.nights):
                assert part.text == f"{sum(n.failures for n in nights)}/{sum(n.trials for n in nights)}"
        return finished

    def add(self, *groups, **options):
        with without_run_page():
            return self.finish(*groups, **options).report

    def pin(self, *groups, **options):
        report = self.add(*groups, **options)
        pin_baseline(self.history, report.tags, [report.night], None)
        return report
