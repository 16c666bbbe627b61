import hashlib
import json
import os

import pytest
from media_files import SEED_LIST, write_media

from evalkit.errors import InputError
from evalkit.inputs import media
from evalkit.inputs.common import InputWarning
from evalkit.inputs.suites.case_inputs import with_inputs
from evalkit.inputs.suites.suite import load_suite
from evalkit.records import Case
from evalkit.text.language_table import find_language


@pytest.fixture
def folder(tmp_path):
    return write_media(tmp_path / "own")


@pytest.fixture
def load(folder):
    def load(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return load_suite(folder / name)

    return load


def named(case):
    return case.inputs(lambda medium: medium.name)


TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
WHOLE = {
    **{"audio": ["a.wav"], "image": ["c.png", "d.jpg"], "video": ["e.mp4"], "history": TURNS},
    **{"voice": "ethan", "ref_audio": "b.flac", "ref_text": "Yes."},
}
HEADER = "prompt,audio,image,video,history,voice,ref_audio,ref_text\n"
QUOTED_TURNS = json.dumps(TURNS).replace('"', '""')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.yaml",
            "cases:\n- {prompt: Well, audio: a.wav, image: [c.png, d.jpg], video: e.mp4, voice: ethan,\n"
            "   history: [{user: Hi, assistant: Hello}], ref_audio: b.flac, ref_text: Yes.}",
        ),
        ("a.jsonl", json.dumps({"prompt": "Well"} | WHOLE)),
        ("a.csv", HEADER + "Well,a.wav,c.png | d.jpg,e.mp4,Hi|Hello,ethan,b.flac,Yes."),
        ("a.csv", HEADER + f'Well,a.wav,c.png|d.jpg,e.mp4,"{QUOTED_TURNS}",ethan,b.flac,Yes.'),
        (
            "a.csv",
            "Question;Audio path;Images;video_url;History;Voice;Reference audio;Reference text\n"
            "Well;a.wav;c.png|d.jpg;e.mp4;Hi|Hello;ethan;b.flac;Yes.",
        ),
    ],
)
def test_every_format_gives_the_same_case(load, folder, name, text):
    (case,) = load(name, text).cases
    assert (case.id, case.prompt, named(case)) == ("well", "Well", WHOLE)
    assert case.audio[0].file == f"media/{hashlib.sha256((folder / 'a.wav').read_bytes()).hexdigest()}.wav"


def test_a_files_type_follows_its_content(load, folder):
    (folder / "c.png").rename(folder / "c.jpg")
    assert load("a.csv", "prompt,image\nWell,c.jpg").cases[0].image[0].file.endswith(".png")


def test_a_spoken_question_needs_no_prompt(load):
    cases = load("a.csv", "audio,answer\na.wav,Rome\nb.flac,\n").cases
    assert [(case.id, case.prompt, case.expect) for case in cases] == [("rome", "", ("Rome",)), ("b", "", ())]


def test_cases_that_differ_only_in_their_inputs_get_ids_that_outlast_an_edit(load, folder):
    text = "prompt,image,voice\nWhat is it?,c.png,\nWhat is it?,d.jpg,\nWhat is it?,d.jpg,ethan\n"
    ids = [case.id for case in load("a.csv", text).cases]
    assert (ids[0], len(set(ids))) == ("what-is-it", 3)
    (folder / "d.jpg").write_bytes((folder / "c.png").read_bytes())
    assert [case.id for case in load("a.csv", text).cases] == ids
    with pytest.raises(InputError, match=r"line 5: the case on line 3 .* Delete one"):
        load("a.csv", text + "What is it?,d.jpg,\n")


@pytest.mark.parametrize("header", ["audio,text,ref_audio", "wav,text,prompt_wav", "video,text,ref_text"])
def test_a_manifest_as_a_suite_is_still_its_texts(load, header):
    with pytest.warns(InputWarning, match=f"not sent or judged: .*'{header.split(',')[0]}'.*manifest"):
        (case,) = load("a.csv", f"{header}\ngone.wav,Good day,lost.wav\n").cases
    assert case == Case("good-day", find_language("en").read_aloud + "Good day", ("Good day",), "exact")


@pytest.mark.parametrize("title", ["", "utt|prompt_text|prompt_wav|text\n"])
def test_a_seed_tts_eval_list(load, title):
    suite = load("meta.lst", title + SEED_LIST + "u3|你好。|a.wav|今天很好。|truth.wav\nu4|We say 好 here.\n")
    assert (suite.benchmark, suite.repeats) == ("seed-tts-eval", 1)
    assert [(case.id, case.text_to_speak, case.language, named(case)) for case in suite.cases] == [
        ("u1", "The kettle is on.", "en", {"ref_audio": "a.wav", "ref_text": "Good morning."}),
        ("u2", "The door is shut.", "en", {"ref_audio": "b.flac"}),
        ("u3", "今天很好。", "zh", {"ref_audio": "a.wav", "ref_text": "你好。"}),
        ("u4", "We say 好 here.", "en", {}),
    ]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("audio: gone.wav", r"there is no file .*gone\.wav"),
        ("audio: .", "there is no file"),
        ("audio: c.png", r"c\.png as audio.*Use WAV"),
        ("ref_audio: empty", "empty as audio"),
        ("audio: half-a.wav", "shorter than its WAV header"),
        ("image: a.wav", r"a\.wav as image.*Use PNG"),
        ("image: half-c.png", "as image"),
        ("video: c.png", r"c\.png as video.*Use MP4"),
        ("video: half-e.mp4", "as video"),
        ("video: empty", "as video"),
        ("video: huge", "25,000,001 bytes, and the limit is 25,000,000"),
        ("image: 'https://example.invalid/c.png'", "is a URL, which is not fetched"),
        ("ref_text: Hello", "Add `ref_audio`"),
        ("history: [Hi]", "an even number"),
        ("history: [{role: robot, content: Hi}]", "`role` must be"),
        ("history: [{content: Hi}]", "name its speaker"),
        ("history: [{role: user}]", "this turn is empty"),
        ("history: [{assistant: Hi, audio: a.wav}]", "only the user's turns"),
        ("history: [{user: Hi, audio: gone.wav}]", "there is no file"),
    ],
)
def test_a_bad_input_is_refused_with_its_line(load, folder, case, message):
    for name in ("a.wav", "c.png", "e.mp4"):
        whole = (folder / name).read_bytes()
        (folder / f"half-{name}").write_bytes(whole[: len(whole) // 2])
    (folder / "empty").touch()
    (folder / "huge").touch()
    os.truncate(folder / "huge", media.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=f"a.yaml, line 3: .*{message}"):
        load("a.yaml", f"cases:\n- prompt: Well\n  {case}\n")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("meta.lst", SEED_LIST + "u3|Hi.|gone.wav|Bye.\n", "line 3: there is no file"),
        ("meta.lst", SEED_LIST + "u3|Hi.|a.wav|Yes|no.\n", "line 3 is not `id"),
        ("a.csv", 'prompt,history\nWell,"[{""role""}]"', "line 2: the `history` is not valid JSON"),
        ("a.csv", "prompt,audio\nWell," + "|".join(["a.wav"] * 900), "line 2: .*limit is 50,000,000"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(load, name, text, message):
    with pytest.raises(InputError, match=message):
        load(name, text)


def test_a_calls_keywords_are_read_as_a_suites_keys(folder, monkeypatch):
    monkeypatch.chdir(folder)
    given = {"image": folder / "c.png", "audio": ("a.wav",), "history": TURNS, "video": (), "ref_text": None}
    case = with_inputs(Case("a", "Well"), given)
    assert named(case) == {"audio": ["a.wav"], "image": [str(folder / "c.png")], "history": TURNS}
    with pytest.raises(InputError, match=r"^there is no file"):
        with_inputs(case, {"audio": "gone.wav"})
    with pytest.raises(InputError, match="must be a path"):
        with_inputs(case, {"audio": b"RIFF"})
