import pytest

from evalkit.errors import InputError
from evalkit.inputs.deploy import read_deploy_config

DEPLOY = """
async_chunk: true
stages:
  - stage_id: 0
    default_sampling_params: {temperature: 0.4, max_tokens: 100}
  - stage_id: 2
    default_sampling_params: {top_k: -1, max_tokens: 300, detokenize: True}
  - stage_id: 1
    devices: "1"
    default_sampling_params: {temperature: 7e-1, max_tokens: 200, seed: 42}
"""


@pytest.mark.parametrize("key", ["stages", "stage_args"])
def test_each_stage_is_found_by_its_id(tmp_path, key):
    (tmp_path / "d.yaml").write_text(DEPLOY.replace("stages", key))
    assert read_deploy_config(tmp_path / "d.yaml").stages == (
        {"temperature": 0.4, "max_tokens": 100},
        {"temperature": 0.7, "max_tokens": 200, "seed": 42},
        {"top_k": -1, "max_tokens": 300, "detokenize": True},
    )


def test_an_overlay_changes_its_base(tmp_path):
    (tmp_path / "base.yaml").write_text(DEPLOY)
    overlay = "base_config: base.yaml\nstages:\n- stage_id: 1\n  default_sampling_params: {max_tokens: 9}\n"
    (tmp_path / "d.yaml").write_text(overlay)
    assert read_deploy_config(tmp_path / "d.yaml").stages[1] == {
        "temperature": 0.7,
        "max_tokens": 9,
        "seed": 42,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEPLOY.replace("max_tokens: 200,", ""), r"stage 1 has no max_tokens"),
        (DEPLOY.replace("7e-1", "warm"), "line 10: `temperature` must be a number"),
        (DEPLOY.replace("stage_id: 2", "stage_id: 3"), r"stages \[0, 1, 3\]"),
        ("base_config: d.yaml", "leads back"),
    ],
)
def test_a_file_that_would_spoil_the_run_is_refused(tmp_path, text, message):
    (tmp_path / "d.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_deploy_config(tmp_path / "d.yaml")
