"""A tag such as `zh-TW` reaches its language whole, while runs still record and export `zh`."""

import json
from dataclasses import replace

import numpy as np
import soundfile

from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.language_table import whole_tag
from evalkit.workflows.judge.clips import load_group
from evalkit.workflows.judge.importing import import_manifest


def imported(folder, tag):
    soundfile.write(folder / "a.wav", np.zeros(8000), 16_000)
    (folder / "clips.csv").write_text(f"audio,text,language\na.wav,你好,{tag}\n")
    return import_manifest(folder / "clips.csv", folder / "run")


def case_in(folder, tag):
    (folder / "suite.yaml").write_text(json.dumps({"language": tag, "cases": [{"read": "Bom dia"}]}))
    return load_suite(folder / "suite.yaml").cases[0]


def test_the_listeners_get_a_manifests_whole_tag_and_the_sample_keeps_the_code(tmp_path):
    run = imported(tmp_path, "zh-TW")
    (sample,) = run.samples()
    (loaded,), _ = load_group(run, [sample])
    assert (sample.language, loaded.clip.texts[0].language) == ("zh", "zh-TW")
    assert whole_tag(replace(sample, language="ja")) == "ja"


def test_an_import_that_recorded_only_the_code_resumes(tmp_path):
    before = imported(tmp_path, "zh").samples()
    assert imported(tmp_path, "zh-CN").samples() == before


def test_a_case_keeps_its_tag_in_the_run_folder(tmp_path):
    run = RunFolder.create(tmp_path / "run", RunMeta(cases=(case_in(tmp_path, "pt-BR"),)))
    (case,) = RunFolder.open(run.path).meta.cases
    assert (case.language, whole_tag(case)) == ("pt", "pt-BR")


def test_a_run_that_recorded_only_the_code_resumes(tmp_path):
    before, now = case_in(tmp_path, "pt"), case_in(tmp_path, "pt-BR")
    RunFolder.create(tmp_path / "run", RunMeta(cases=(before,)))
    resumed = RunFolder.create(tmp_path / "run", RunMeta(cases=(now,)))
    resumed.add_case(now)
    assert [case.language for case in resumed.meta.cases] == ["pt"]
