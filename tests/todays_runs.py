"""Runs that today's judge decides with no model. Choosing the judge and the optional listeners are real."""

from dataclasses import replace
from types import SimpleNamespace

from audible_runs import wav
from heard_runs import PANEL, reading

from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.run_readings import reading_row


def script_panel(monkeypatch):
    """Have every panel hear a sample's `said` column, or else its text. Returns the ids that are heard."""
    heard = []

    def load(session):
        options = session.options
        roles = {role: {"model": model, "revision": "1"} for role, model in options.models.items()}
        panel = replace(PANEL, key=f"{options.name}-today", name=options.name, roles=roles)
        return SimpleNamespace(describe=lambda: panel, require_language=lambda language: None)

    def hear(session, run, samples, key, hear_too):
        heard.extend(sample.id for sample in samples)
        yield [reading_row(one, key, reading(one.text, one.extra.get("said"))) for one in samples]

    monkeypatch.setattr(JudgingSession, "load", load)
    monkeypatch.setattr(JudgingSession, "_hear", hear)
    return heard


def labelled_run(path, clips, audio=wav):
    """Collect a clip of the text "London" for each pair of what it says and its label."""
    run = RunFolder.create(path, RunMeta())
    for number, (said, label) in enumerate(clips):
        sample = Sample(f"clip-{number}", "London", None, order=number, extra={"said": said, "label": label})
        run.add_sample(sample, audio(number))
    return run
