import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.errors import InputError
from evalkit.inputs.languages import language_of
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.language_table import find_language
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.sources import open_source

TEXTS = {
    "zh": ["你好", "今天天氣很好", "我用iPhone拍照", "请打开 Visual Studio Code", "OK，好的", "[sighs] 好吧"],
    "ja": ["きょうはいいてんきです", "東京駅はどこですか", "コーヒー", "iPhoneを使います"],
    "ko": ["안녕하세요", "大韓民國 만세"],
    "ru": ["Привет, мир", "Это iPhone 15 Pro Max", "Объявление о съёмке"],
    "th": ["สวัสดีครับ"],
    "el": ["Καλημέρα"],
    "en": [
        *("", "42", "Café déjà vu 😀", "π", "5 μm and 10 Ω", "My name is 王小明.", "Welcome to Москва"),
        *("北京 is the capital of China.", "She said ありがとう to me", "The word سلام means peace"),
    ],
}


@pytest.mark.parametrize(("code", "text"), [(code, text) for code in TEXTS for text in TEXTS[code]])
def test_a_text_has_the_language_of_its_script(code, text):
    assert language_of(text, None, "here") == code
    assert language_of(text, "de-AT", "here") == "de-AT"


@pytest.mark.parametrize(
    "text",
    ["東京駅", "佢喺邊度", "Привіт, світе", "България", "مرحبا", "नमस्ते", "Привет 你好", "Visual Studio 很好"],
)
def test_an_unclear_script_is_refused_by_its_row(tmp_path, text):
    (tmp_path / "m.csv").write_text(f'audio,text\na.wav,Hello\nb.wav,"{text}"\n', encoding="utf-8")
    for read in (read_manifest, load_suite):
        with pytest.raises(InputError, match=r"m\.csv, line 3: .*language"):
            read(tmp_path / "m.csv")
    assert [clip.language for clip in read_manifest(tmp_path / "m.csv", "uk")] == ["uk", "uk"]


def test_kanji_alone_among_japanese_rows_is_not_taken_for_mandarin(tmp_path):
    (tmp_path / "m.csv").write_text(
        "audio,text\na.wav,こんにちは\nb.wav,今天天气很好\nc.wav,学校\n", encoding="utf-8"
    )
    with pytest.raises(InputError, match="line 4"):
        read_manifest(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        *((tag, "yue") for tag in ("yue", "zh-yue", "ZH_YUE_HK", "zh-HK", "zh-Hant-HK")),
        *((tag, "zh") for tag in ("zh-TW", "zh-Hans-CN", "cmn", "zh-cmn-HK")),
        *((tag, "nan") for tag in ("zh-nan", "zh-min-nan")),
    ],
)
def test_only_mandarin_is_zh(tag, code):
    assert find_language(language_of("你好", tag, "here")).code == code


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "file_name,text,language\na.wav,Привет,\n"},
        {"metadata.jsonl": '{"audio_filepath": "a.wav", "text": "Привет"}\n'},
        {"wav.scp": "a a.wav\n", "text": "a Привет\n"},
        {"meta.lst": "a|Привет\n"},
        {"a.txt": "Привет"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_every_kind_of_manifest_takes_it_from_the_script(tmp_path, files):
    for name, text in (files | {"a.wav": ""}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert [clip.language for clip in read_manifest(tmp_path)] == ["ru"]


def test_a_text_given_with_its_audio_does_too(tmp_path):
    (tmp_path / "a.wav").touch()
    assert open_source([tmp_path / "a.wav"], "안녕", tmp_path / "run").samples()[0].language == "ko"
    assert add_clip(RunFolder.create(tmp_path / "own", RunMeta()), "a", b"", "你好").language == "zh"


def test_a_case_has_the_language_of_its_answer_or_else_of_its_prompt(tmp_path):
    cases = {
        "{read: 你好}": "zh",
        "{prompt: 用英语说伦敦, expect: London}": "en",
        "{prompt: Say London in Russian, expect: Лондон}": "ru",
        "{prompt: 二加二是多少钱, expect: 4}": "zh",
        "{prompt: 自己紹介してください}": "ja",
        "{read: 東京, language: ja}": "ja",
    }
    (tmp_path / "s.yaml").write_text(f"cases: [{', '.join(cases)}]", encoding="utf-8")
    assert [case.language for case in load_suite(tmp_path / "s.yaml").cases] == list(cases.values())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text())
def test_any_text_gets_a_code_or_a_refusal(text):
    try:
        assert len(language_of(text, None, "here")) == 2
    except InputError as error:
        assert str(error).startswith("here: ")
