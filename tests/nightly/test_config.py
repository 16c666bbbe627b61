import pytest

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import built_in_suites
from evalkit.listeners.panels import OWN_HEAD
from evalkit.nightly.collect import collect_options
from evalkit.nightly.config import load_config
from evalkit.nightly.job import judge_for


def load(folder, text):
    (folder / "nightly.yaml").write_text(text)
    return load_config(folder / "nightly.yaml")


@pytest.mark.parametrize("suite", built_in_suites())
def test_the_defaults_give_about_200_samples(tmp_path, suite):
    config = load(tmp_path, f"suite: {suite}")
    assert config.fewest_trials < 170 <= config.repeats * len(config.suite.cases) <= 230


def test_paths_are_relative_to_the_config_and_values_stay_as_written(tmp_path):
    (tmp_path / "own.yaml").write_text("cases:\n  - read: Hello")
    config = load(tmp_path, "suite: own.yaml\nhistory: past\ntags: {cuda: 12.10, fast: no}\nstream: No")
    assert load(tmp_path, "suite: london\nbuild: 0123e45").build == "0123e45"
    assert (config.suite.name, config.history) == ("own", tmp_path / "past")
    assert config.tags == {"cuda": "12.10", "fast": "no"}
    assert config.collecting == {"stream": False}


def test_every_collecting_and_judging_key_reaches_its_option(tmp_path):
    config = load(
        tmp_path,
        "suite: london\nendpoint: localhost:1\nmodel: m\nvoice: ethan\nsystem_prompt: Hi\nstream: false\n"
        "talker_temperature: 0.5\nconcurrency: 3\ntimeout: 9\nretries: 0\nwait: 7\npanel: small\nexact: yes\n"
        "forced_model: a/b\nci_model: c/d\nphoneme_model: e/f\nengine: transformers\n"
        "ci_english: on\ndevice: cpu",
    )
    sent, heard = collect_options(config, 1, None), judge_for(config).options
    assert (sent.repeats, sent.timeout, sent.wait, sent.retries, sent.voice) == (200, 9, 7, 0, "ethan")
    assert (heard.exact, heard.ci_english, list(heard.models.values())) == (
        True,
        True,
        ["a/b", "c/d", OWN_HEAD],
    )
    assert heard.optional_models["second_opinion"] == "e/f"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sampels: 10", "Did you mean `samples`"),
        ("samples: many", "whole number"),
        ("alpha: 0", "above 0"),
        ("max_errors: 5", "`max_errors` must be"),
        ("max_wrong: 5%", "must be a number"),
        ("max_garbled: 5", "`max_garbled` must be"),
        ("build:", "is empty"),
        ("rate: both", "wrong, garbled, flawed"),
        ("stream: maybe", "true or false"),
        ("tags: [a, b]", "key: value"),
        ("min_samples: 201", "none could pass"),
        ("canary_seed: 1\nas_deployed: true", "would do nothing"),
        ("panel: huge", "`panel` must be one of .* not 'huge'"),
        ("calibration: absent.json", "Cannot read"),
        ("endpoint: ftp://x", "not an HTTP URL"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"nightly.yaml, line 2: .*{message}"):
        config = load(tmp_path, f"suite: london\n{line}")
        judge_for(config)
        collect_options(config, None, None)


@pytest.mark.parametrize("text", ["samples: 10", "suite: paris"])
def test_a_suite_is_needed(tmp_path, text):
    with pytest.raises(InputError, match=r"line 1: .*london"):
        load(tmp_path, text)
