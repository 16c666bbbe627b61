"""Qwen3-Omni's stage settings go to Qwen3-Omni, and not to other models."""

import pytest
from scripted_server import DONE, Play, event, failure, whole

from evalkit.errors import EndpointError, InputError
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.doctor.checks import check_endpoint

OTHERS = [
    "Qwen/Qwen2.5-Omni-7B",
    "/cache/models--Qwen--Qwen2.5-Omni-3B/snapshots/1f",
    "/runs/qwen3-omni-comparison/qwen2_5_omni",
    "openbmb/MiniCPM-o-4_5",
    "aurateam/AURA",
    "XiaomiMiMo/MiMo-Audio-7B-Instruct",
    "stepfun-ai/Step-Audio-2-mini",
    "tencent/Covo-Audio-Chat",
    "Audex-2B",
    "/qwen3-omni/Qwen2.5-Omni-7B/checkpoint-500/",
    "MiniCPM-o-4_5-distilled-from-Qwen3-Omni",
]


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(name, root=None, **options):
        scripted.pages["/v1/models"] = whole({"data": [{"id": name, "root": root}]})
        return collect("london", CollectOptions(scripted.url, repeats=2, **options), tmp_path / "run")

    return gather


@pytest.fixture
def deploy(tmp_path):
    def deploy(count, name="server", head="", each=""):
        lines = [
            f"- {{stage_id: {n}, {each}default_sampling_params: {{max_tokens: {n + 1}}}}}"
            for n in range(count)
        ]
        (path := tmp_path / f"{name}.yaml").write_text("\n".join([head, "stages:", *lines]))
        return path

    return deploy


@pytest.mark.parametrize(
    ("name", "root"), [*((name, None) for name in OTHERS), ("prod", OTHERS[0]), ("Qwen3-Omni", OTHERS[0])]
)
def test_another_model_gets_no_stage_settings_and_the_run_says_so(gather, scripted, capsys, name, root):
    run = gather(name, root, seed=1)
    assert not {"seed", "sampling_params_list"} & scripted.bodies[0].keys()
    assert (run.meta.seeded, run.meta.seed, run.samples()[0].seed) == (False, None, None)
    assert "no seed reaches its talker" in run.meta.notes[0]
    assert run.meta.notes[0] in capsys.readouterr().err
    assert gather(name, root, seed=1).sent == 0


@pytest.mark.parametrize(
    ("name", "root"),
    [
        ("Qwen/Qwen3-Omni-30B-A3B-Instruct", None),
        ("/models/minicpm-team/Qwen3-Omni-30B/", None),
        ("Qwen3-Omni-30B-distilled-from-MiniCPM", None),
        ("prod", "/home/aura/streaming-omni/qwen3_omni"),
        ("prod", "/joyai/models--Qwen--Qwen3-Omni-30B-A3B-Instruct/snapshots/26291f79/"),
        ("prod", "/hub/models--minicpm-team--Qwen3-Omni-30B/snapshots/main"),
        ("prod", "/ming-omni/Qwen3-Omni-tuned/v2-20260101/checkpoint-1200"),
        ("prod", r"D:\audex\Qwen3-Omni-30B\final"),
        ("prod", "/data/snapshots/Qwen3-Omni-30B"),
        ("qwen3-omni", "/home/minicpm-team/tuned"),
        ("qwen2.5-omni", "Qwen/Qwen3-Omni-30B-A3B-Instruct"),
    ],
)
def test_qwen3_omni_is_known_by_its_own_name_wherever_it_lies(gather, scripted, name, root):
    run = gather(name, root)
    talker = scripted.bodies[0]["sampling_params_list"][1]
    assert (talker["stop_token_ids"], talker["seed"], run.meta.notes) == ([2150], run.samples()[0].seed, ())
    assert check_endpoint(CollectOptions(scripted.url)).status == "ok"


@pytest.mark.parametrize("has_file", [False, True])
@pytest.mark.parametrize(
    "root", [None, "/home/aura/streaming-omni", "/runs/qwen3-omni-rivals/new-talker", "/minicpm/tuned", "/"]
)
def test_an_unknown_model_is_seeded_with_a_warning_and_no_stop_token(
    gather, scripted, deploy, root, has_file
):
    run = gather("prod", root, deploy_config=deploy(3) if has_file else None)
    entries = scripted.bodies[0]["sampling_params_list"]
    assert not any(entry.keys() & {"stop_token_ids", "detokenize"} for entry in entries)
    assert entries[1]["seed"] == run.samples()[0].seed
    assert ["does not say which model" in note for note in run.meta.notes] == [True]
    assert check_endpoint(CollectOptions(scripted.url)).status == "warning"


def test_an_unknown_model_is_refused_where_the_server_would_add_no_stop_token(gather, scripted, deploy):
    scripted.pages["/version"] = whole({"version": "0.26.0"})
    with pytest.raises(InputError, match=r"0\.26\.0.*--deploy-config"):
        gather("prod")
    assert scripted.bodies == []
    gather("prod", deploy_config=deploy(3, head="pipeline: qwen3_omni_moe"))
    assert scripted.bodies[0]["sampling_params_list"][1]["stop_token_ids"] == [2150]


@pytest.mark.parametrize(
    ("served", "file", "talker"),
    [
        (OTHERS[0], {"count": 3}, 1),
        ("prod", {"count": 3, "name": "qwen2_5_omni"}, 1),
        ("prod", {"count": 3, "head": "pipeline: a_new_model"}, 1),
        ("prod", {"count": 3, "each": "engine_args: {model_arch: Qwen2_5OmniForConditionalGeneration}, "}, 1),
        ("prod", {"count": 2}, 0),
        ("prod", {"count": 4, "head": "pipeline: aura_omni"}, 2),
    ],
)
def test_another_models_stages_come_from_its_deploy_file(gather, scripted, deploy, served, file, talker):
    run = gather(served, deploy_config=deploy(**file), talker_temperature=0.5)
    expected = [{"max_tokens": number + 1} for number in range(file["count"])]
    expected[talker] |= {"seed": run.samples()[0].seed, "temperature": 0.5}
    assert scripted.bodies[0]["sampling_params_list"] == expected
    assert f"The seed reaches stage {talker} " in run.meta.notes[0]


def test_a_talker_that_reads_no_seed_is_not_recorded_as_seeded(gather, deploy):
    run = gather("prod", deploy_config=deploy(2, head="pipeline: ming_flash_omni"))
    assert (run.meta.seeded, run.meta.settings["stages"]) == (False, {})


@pytest.mark.parametrize(
    ("served", "file", "message"),
    [(OTHERS[0], (3, "qwen3_omni_moe"), "is Qwen3-Omni's deploy file"), ("Qwen3-Omni", (2,), "has 2 stages")],
)
def test_a_deploy_file_of_another_server_is_refused(gather, scripted, deploy, served, file, message):
    with pytest.raises(InputError, match=message):
        gather(served, deploy_config=deploy(*file))
    assert scripted.bodies == []


@pytest.mark.parametrize("option", [{"fixed_seed": 1}, {"talker_temperature": 0.1}])
def test_a_setting_that_would_not_be_sent_is_refused(gather, option):
    with pytest.raises(InputError, match=r"would do nothing.*--deploy-config"):
        gather(OTHERS[0], **option)


MISMATCH = "Expected 2 sampling params, got 3"


@pytest.mark.parametrize(
    "play", [failure(400, MISMATCH), failure(500, MISMATCH), Play([event({"error": MISMATCH}), DONE])]
)
def test_the_first_complaint_about_the_stages_stops_the_run(gather, scripted, play):
    scripted.plays = [play]
    with pytest.raises(EndpointError, match=rf"{MISMATCH}.*--deploy-config.*--as-deployed"):
        gather("prod")
    assert len(scripted.bodies) == 1
