"""Cases with media, turns and voices: what is sent, and what is stored."""

import base64
import json
import shutil
from pathlib import Path

import httpx
import pytest
from media_files import CHAT_SUITE, SEED_LIST, write_media
from openai.types.chat import ChatCompletionContentPartParam
from pydantic import TypeAdapter
from scripted_server import RATE, b64, chunked, tone, wav, whole

import evalkit
from evalkit.errors import InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.store.meta import meta_json
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards
from evalkit.workflows.judge.importing import import_manifest
from evalkit.workflows.judge.sources import open_source

STORED = Path(__file__).parents[2] / "stored/format-1"


@pytest.fixture
def own(tmp_path):
    folder = write_media(tmp_path / "own")
    (folder / "chat.yaml").write_text(CHAT_SUITE)
    (folder / "meta.lst").write_text(SEED_LIST)
    return folder


@pytest.fixture
def gather(scripted, own, tmp_path):
    def gather(suite="chat.yaml", out="run", endpoint=scripted.url, **options):
        if "\n" in suite:
            (own / "other.yaml").write_text(suite)
            suite = "other.yaml"
        options = CollectOptions(endpoint, **{"seed": 1, "progress": False} | options)
        return collect(own / suite, options, tmp_path / out)

    return gather


def url(media_type, file):
    return f"data:{media_type};base64,{b64(file.read_bytes())}"


def part(kind, media_type, file):
    return {"type": f"{kind}_url", f"{kind}_url": {"url": url(media_type, file)}}


def stored(run):
    return sorted(file.read_bytes() for file in (run.path / "media").iterdir())


def test_vllm_omni_is_sent_every_input_and_each_file_is_stored_once(gather, scripted, own):
    run = gather()
    heard, seen, again, plain = (body["messages"] for body in scripted.bodies[:4])
    audio = part("audio", "audio/wav", own / "a.wav")
    assert heard == [{"role": "user", "content": [audio]}]
    assert seen[0]["content"] == [
        part("image", "image/png", own / "c.png"),
        part("image", "image/jpeg", own / "d.jpg"),
        part("video", "video/mp4", own / "e.mp4"),
        {"type": "text", "text": "Where is it"},
    ]
    assert again == [
        {"role": "user", "content": [audio, {"type": "text", "text": "Listen"}]},
        {"role": "assistant", "content": "I have"},
        {"role": "user", "content": "Where was it"},
    ]
    assert plain == [{"role": "user", "content": "Where"}]
    assert [body["speaker"] for body in scripted.bodies[:3]] == ["chelsie", "ethan", "chelsie"]
    assert stored(run) == sorted((own / name).read_bytes() for name in ("a.wav", "c.png", "d.jpg", "e.mp4"))
    written = (run.path / "samples.jsonl").read_text() + (run.path / "run.json").read_text()
    assert "base64" not in written and written.count(str(own)) == 1, "only the suite's own path is stored"
    assert run.meta.cases == load_suite(own / "chat.yaml").cases


def test_hosted_protocols_use_their_own_forms(gather, scripted, own):
    suite = "cases:\n- {prompt: Well, audio: a.wav, image: c.png, voice: nova}\n"
    gather(suite, protocol="openai-chat", model="m", repeats=1)
    gather(suite.replace("image: c.png", "video: e.mp4"), "other", protocol="dashscope", repeats=1)
    openai, dashscope = (body["messages"][0]["content"] for body in scripted.bodies)
    assert TypeAdapter(list[ChatCompletionContentPartParam]).validate_python(openai) == openai
    assert base64.b64decode(openai[0]["input_audio"]["data"], validate=True) == (own / "a.wav").read_bytes()
    assert openai[1] == part("image", "image/png", own / "c.png")
    assert dashscope[0]["input_audio"] == {"data": url("", own / "a.wav"), "format": "wav"}
    assert dashscope[1] == part("video", "", own / "e.mp4")
    assert [body["audio"]["voice"] for body in scripted.bodies] == ["nova", "nova"]


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ("ref_audio: a.wav", {}, "`ref_audio`, which .* vllm-omni. Use --protocol vllm-omni-sp"),
        ("image: c.png, history: [a, b]", {"protocol": "vllm-omni-speech"}, "`image`, `history`, which"),
        ("ref_audio: a.wav", {"protocol": "openai-speech"}, "`ref_audio`.* to openai-speech"),
        ("history: [{user: a, video: e.mp4}]", {"protocol": "openai-chat"}, "`video`.* to openai-chat"),
        ("audio: b.flac", {"protocol": "openai-chat"}, r"b\.flac, and openai-chat takes only \.wav"),
        ("voice: ethan", {"extra_body": {"speaker": "aiden"}}, "has its own `voice`"),
        ("audio: a.wav", {"endpoint": lambda text: None}, "`audio`.* a Python function.*a parameter"),
    ],
)
def test_what_cannot_be_sent_is_refused_first(gather, scripted, tmp_path, keys, options, message):
    with pytest.raises(InputError, match=message):
        gather(f"cases:\n- prompt: First\n- {{prompt: Well, {keys}}}\n", **options)
    assert not scripted.bodies and not (tmp_path / "run").exists()


@pytest.mark.parametrize("root", ["Qwen/Qwen3-TTS-12Hz-1.7B-Base", "bosonai/higgs-audio-v2"])
def test_a_seed_list_is_cloned_with_no_other_option(command, scripted, own, tmp_path, root):
    scripted.plays = [chunked([wav(tone(0.3))])]
    scripted.pages["/v1/models"] = whole({"data": [{"id": "tts", "root": root}]})
    for _ in range(2):
        status, _, said = command(
            "run", "own/meta.lst", "--endpoint", scripted.url, "--no-judge", "--out", "r"
        )
        assert status == 0, said
    assert scripted.paths == ["/v1/audio/speech"] * 2
    first, second = scripted.bodies
    assert (first["input"], first["ref_text"]) == ("The kettle is on.", "Good morning.")
    assert first["ref_audio"] == url("audio/wav", own / "a.wav")
    assert second["ref_audio"] == url("audio/flac", own / "b.flac")
    own_fields = [(body.get("task_type"), body.get("x_vector_only_mode")) for body in scripted.bodies]
    assert own_fields == ([("Base", None), ("Base", True)] if "Qwen" in root else [(None, None)] * 2)
    run = RunFolder.open(tmp_path / "r")
    assert (run.meta.benchmark, run.meta.settings["protocol"]) == ("seed-tts-eval", "vllm-omni-speech")
    references = [(run.path / sample.ref_audio).read_bytes() for sample in run.samples()]
    assert references == [(own / name).read_bytes() for name in ("a.wav", "b.flac")]


def test_the_runs_voice_is_not_for_a_clone(gather, scripted):
    scripted.plays = [chunked([wav(tone(0.3))])]
    suite = "repeats: 1\ncases:\n- read: One\n- {read: Two, ref_audio: a.wav}\n- {read: Six, voice: ryan}\n"
    gather(suite, protocol="vllm-omni-speech", voice="vivian")
    assert [body.get("voice") for body in scripted.bodies] == ["vivian", None, "ryan"]


def test_an_imported_seed_list_is_recorded_as_one(own, tmp_path):
    shutil.copy(own / "a.wav", own / "u1.wav")
    (own / "list.txt").write_text("u1|Good day.\n")
    runs = [import_manifest(own / name, tmp_path / name) for name in ("meta.lst", "list.txt")]
    assert [run.meta.benchmark for run in runs] == ["seed-tts-eval", None]


def test_an_imported_seed_list_tells_its_language_unless_one_is_given(own, tmp_path):
    shutil.copy(own / "a.wav", own / "u1.wav")
    (own / "meta.lst").write_text("u1|今天很好。\nu2|Good day.\n", encoding="utf-8")
    for given, expected in ((None, ["zh", "en"]), ("yue", ["yue", "yue"])):
        run = open_source([own / "meta.lst"], out=tmp_path / str(given), language=given)
        assert [sample.language for sample in run.samples()] == expected


def test_resuming_notices_a_changed_file_and_restores_a_lost_copy(gather, scripted, own):
    run = gather()
    before = stored(run)
    first, second, *_ = (run.path / "media").iterdir()
    first.unlink()
    second.write_bytes(b"damaged")
    assert (gather().sent, stored(run)) == (0, before)
    (own / "a.wav").write_bytes(wav(tone(1, 440)))
    with pytest.raises(InputError, match=r"the cases differ \(heard, again\); a\.wav has changed"):
        gather()
    assert len(scripted.bodies) == 8


def test_a_file_that_changes_after_the_suite_was_read_is_not_sent(scripted, own, tmp_path):
    suite = load_suite(own / "chat.yaml")
    (own / "e.mp4").write_bytes(b"other")
    with pytest.raises(InputError, match=r"e\.mp4 has changed"):
        collect(suite, CollectOptions(scripted.url, progress=False), tmp_path / "run")
    assert not scripted.bodies


def test_a_moved_run_replays_the_same_bytes_without_the_suite(gather, scripted, own, tmp_path):
    gather().path.rename(tmp_path / "moved")
    shutil.rmtree(own)
    replayed = evalkit.replay(tmp_path / "moved", "again-000", scripted.url, out=tmp_path / "again")
    assert replayed.matched and scripted.bodies[8:] == scripted.bodies[:3]
    assert stored(RunFolder.open(replayed.run)) == stored(RunFolder.open(tmp_path / "moved"))
    next((tmp_path / "moved/media").glob("*.mp4")).write_bytes(b"other")
    with pytest.raises(InputError, match=r"mp4 is missing or has changed"):
        evalkit.replay(tmp_path / "moved", "again-000", scripted.url, out=tmp_path / "third")
    assert len(scripted.bodies) == 11


def test_shards_hold_their_own_media_and_merge_them(gather, own, tmp_path):
    shards = [gather(out=f"shard{n}", shard=f"{n}/2", repeats=1) for n in (1, 2)]
    assert [len(stored(shard)) for shard in shards] == [4, 1]
    paths = [shard.path for shard in shards]
    assert stored(merge_shards(paths, tmp_path / "merged")) == stored(shards[0])
    (own / "a.wav").write_bytes(wav(tone(1, 440)))
    other = gather(out="other", shard="2/2", repeats=1)
    with pytest.raises(InputError, match=r"a\.wav has changed"):
        merge_shards([paths[0], other.path], tmp_path / "mixed")
    next((paths[0] / "media").glob("*.png")).unlink()
    with pytest.raises(InputError, match="missing or has changed"):
        merge_shards(paths, tmp_path / "lacking")


def test_parity_sends_media_and_notices_a_changed_file(gather, scripted, own, tmp_path):
    asked = {"suite": own / "chat.yaml", "repeats": 1, "out": tmp_path / "sides"}
    evalkit.parity(scripted.url, scripted.url, **asked)
    assert len(scripted.bodies) == 8 and scripted.bodies[:4] == scripted.bodies[4:]
    evalkit.parity(scripted.url, side="a", **asked | {"out": tmp_path / "halves"})
    before = gather(out="before")
    (own / "c.png").write_bytes((own / "d.jpg").read_bytes())
    with pytest.raises(InputError, match="same suite and files"):
        evalkit.parity(scripted.url, side="b", **asked | {"out": tmp_path / "halves"})
    with pytest.raises(InputError, match=r"other files for the case seen\. c\.png has changed"):
        evalkit.parity(before.path, gather(out="after").path)


def test_a_function_is_given_the_inputs_that_it_names(gather, own, tmp_path):
    calls = []

    def speak(text, seed, audio, prompt=None, **others):
        calls.append({"text": text, "audio": audio, "prompt": prompt, **others})
        return tone(0.2), RATE

    run = gather(endpoint=speak, repeats=1)
    heard, seen, again, plain = calls
    assert (heard["text"], heard["audio"].read_bytes()) == ("London", (own / "a.wav").read_bytes())
    assert [file.read_bytes() for file in seen["image"]] == [
        (own / n).read_bytes() for n in ("c.png", "d.jpg")
    ]
    assert (seen["prompt"], seen["voice"], seen["video"].suffix) == ("Where is it", "ethan", ".mp4")
    assert again["history"] == [
        {"role": "user", "content": "Listen", "audio": heard["audio"]},
        {"role": "assistant", "content": "I have"},
    ]
    assert plain == {"text": "Where", "audio": None, "prompt": None}
    assert evalkit.replay(run.path, "heard-000", speak, out=tmp_path / "again").matched
    assert calls[-1]["audio"].read_bytes() == heard["audio"].read_bytes()
    with pytest.raises(InputError, match=r"`audio`.* a Python function"):
        evalkit.replay(run.path, "heard-000", lambda text, seed: None, out=tmp_path / "third")


def test_a_cloning_function_is_not_given_the_seed_as_its_clip(gather):
    calls = []
    run = gather("meta.lst", endpoint=lambda text, ref_audio, ref_text: calls.append((ref_audio, ref_text)))
    assert [(clip.suffix, text) for clip, text in calls] == [(".wav", "Good morning."), (".flac", None)]
    assert not run.meta.seeded


def test_the_sandbox_answers_the_built_in_suite_from_what_it_is_sent(sandbox, own, tmp_path):
    options = CollectOptions(sandbox.url, repeats=1, progress=False)
    samples = collect("omni", options, tmp_path / "run").samples()
    assert [sample.text for sample in samples] == ["Paris", "green", "Rome"]
    assert all(sample.audio for sample in samples)
    (own / "a.csv").write_text(
        "prompt,image\nWhat colour is the circle? Answer in one word,c.png\nAnd of Italy?\n"
    )
    others = collect(own / "a.csv", options, tmp_path / "other").samples()
    assert [sample.text[:6] for sample in others] == ["What c", "And of"]
    clones = collect(own / "meta.lst", options, tmp_path / "clones").samples()
    assert [(sample.error, bool(sample.audio)) for sample in clones] == [(None, True)] * 2


@pytest.mark.parametrize("given", ["c.png", "data:image/png;base64,???", "data:image/png;base64,"])
def test_the_sandbox_refuses_media_that_are_not_in_the_request(sandbox, given):
    message = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": given}}]}
    assert httpx.post(f"{sandbox.url}/v1/chat/completions", json={"messages": [message]}).status_code == 400
    body = {"model": "evalkit-sandbox", "input": "Hello", "ref_audio": given}
    assert httpx.post(f"{sandbox.url}/v1/audio/speech", json=body).status_code == 400


@pytest.mark.parametrize("file", ["../run.json", "media/../../a.wav", "/media/a.wav", "audio/a.wav"])
def test_a_row_cannot_name_a_file_outside_the_media(tmp_path, file):
    with pytest.raises(InputError, match="its media"):
        RunFolder(tmp_path).media.read(file)


def test_a_run_without_inputs_is_recorded_as_in_the_first_release(scripted, tmp_path):
    old, recorded = RunFolder.open(STORED / "run"), json.loads((STORED / "run/run.json").read_text())
    written = json.loads(json.dumps(meta_json(old.meta)))
    assert written["cases"] == recorded["cases"] and "benchmark" not in written
    run = collect(STORED / "suite.yaml", CollectOptions(scripted.url, progress=False), tmp_path)
    cases = json.loads((tmp_path / "run.json").read_text())["cases"]
    assert {tuple(case) for case in cases} == {tuple(recorded["cases"][0])}
    assert not (run.path / "media").exists()
