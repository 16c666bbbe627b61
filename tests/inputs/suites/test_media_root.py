import pytest
from media_files import write_compressed, write_media
from scripted_server import DONE, Play, audio_event, text_event, tone, wav

from evalkit.errors import InputError
from evalkit.inputs.suites.case_inputs import with_inputs
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import Case

SUITES = {
    "audio.yaml": "cases: [{prompt: Hi, audio: 'FILE'}]",
    "history.yaml": "cases: [{prompt: Hi, history: [{role: user, audio: 'FILE'}]}]",
    "voice.jsonl": '{"read": "Hi", "ref_audio": "FILE"}',
    "table.csv": "prompt,audio\nHi,FILE\n",
    "meta.lst": "a|Hello|FILE|Hi\n",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_media(tmp_path / "suite-private")
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/link.wav").symlink_to("../suite-private/a.wav")
    (tmp_path / "suite/clips").symlink_to("../suite-private")
    return tmp_path / "suite"


@pytest.mark.parametrize("name", SUITES)
@pytest.mark.parametrize(
    "file", ["../suite-private/a.wav", "{}/a.wav", "~/suite-private/a.wav", "link.wav", "clips/a.wav"]
)
def test_media_outside_the_suites_folder_need_a_root(folder, name, file):
    private = folder.with_name("suite-private")
    (folder / name).write_text(SUITES[name].replace("FILE", file.format(private)))
    for root in (None, folder):
        with pytest.raises(InputError, match=r"line \d: .*--media-root"):
            load_suite(folder / name, root)
    (medium,) = load_suite(folder / name, private).cases[0].media
    assert medium.source.samefile(private / "a.wav")


def test_the_command_and_the_nightly_config_take_a_root(folder, command, scripted, monkeypatch):
    monkeypatch.chdir(folder)
    scripted.plays = [Play([text_event("London"), audio_event(wav(tone(0.5))), DONE])]
    (folder / "s.yaml").write_text("cases: [{prompt: Hi, expect: London, audio: link.wav}]")
    run = ("run", "s.yaml", "--endpoint", scripted.url, "--repeats=1", "--no-judge")
    config = f"suite: s.yaml\nsamples: 2\nendpoint: {scripted.url}\n"
    (folder / "n.yaml").write_text(config)
    assert command(*run)[0] == 2
    status, _, said = command("nightly", "n.yaml", "--no-judge")
    assert (status, scripted.bodies) == (2, [])
    assert "`media_root`" in said

    (folder / "n.yaml").write_text(config + "media_root: ../suite-private")
    assert command(*run, "--media-root", "../suite-private")[0] == 0
    assert command("nightly", "n.yaml", "--no-judge")[0] == 0
    assert len(scripted.bodies) == 3


def test_a_suite_cannot_name_its_own_root(folder):
    (folder / "s.yaml").write_text("media_root: ..\ncases: [{prompt: Hi, audio: link.wav}]")
    with pytest.raises(InputError, match="unknown key"):
        load_suite(folder / "s.yaml")


@pytest.mark.parametrize(("name", "stored"), [("a.m4a", ".m4a"), ("a.aac", ".aac"), ("a.webm", ".weba")])
def test_a_suites_own_files_are_read_through_a_link_to_its_folder(folder, tmp_path, name, stored):
    write_compressed(folder / name, tone(1) / 32768, 24_000)
    (folder / "s.yaml").write_text(f"cases: [{{read: Hi, ref_audio: ../suite/{name}}}]")
    (tmp_path / "shortcut").symlink_to(folder)
    assert load_suite(tmp_path / "shortcut/s.yaml").cases[0].ref_audio.file.endswith(stored)


def test_a_call_may_pass_any_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert len(with_inputs(Case("a", "Hi"), {"audio": "../suite-private/a.wav"}).audio) == 1
