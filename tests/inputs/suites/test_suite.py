import pytest

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import built_in_suites, load_suite


def load(tmp_path, text, name="mine.yaml"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return load_suite(tmp_path / name)


def test_built_in_suites_pin_a_voice_and_know_their_answers():
    suites = {name: load_suite(name) for name in built_in_suites()}
    assert set(suites) >= {"london", "one-word", "minimal-pairs", "numbers", "sentences"}
    assert len(suites["one-word"].cases) >= 40
    assert suites["london"].cases[0].prompt == "What is the capital of UK? Answer in one word"
    assert [name for name, suite in suites.items() if not suite.voice] == ["london"]  # As upstream sends it.
    assert all(case.expect for suite in suites.values() for case in suite.cases)


@pytest.mark.parametrize("written", ["NA", "no", "007", "3:30", "1.50", "null", "2024-01-02"])
def test_answers_keep_their_written_form(tmp_path, written):
    assert load(tmp_path, f"cases:\n- prompt: Well?\n  expect: {written}\n").cases[0].expect == (written,)
    assert load(tmp_path, f"prompt,expect\nWell?,{written}\n", "a.csv").cases[0].expect == (written,)
    assert load(tmp_path, f"{written}\n", "a.txt").cases[0].prompt == written


def test_settings_reach_cases_and_cases_override_them(tmp_path):
    suite = load(
        tmp_path,
        """\ufeff
repeats: 3
talker_temperature: 0
language: en-GB
pronunciations: {Qwen: /kwɛn/, route: [ɹuːt, ɹaʊt]}
cases:
  - read: Take the route.
    pronunciations: {route: ɹuːt}
  - {id: oslo, prompt: Hei, language: no}
""",
    )
    first, second = suite.cases
    assert (suite.name, suite.repeats, suite.talker_temperature) == ("mine", 3, 0)
    assert (first.id, first.match, first.language) == ("take-the-route", "exact", "en")
    assert first.prompt.endswith(": Take the route.")
    assert first.pronunciations == {"Qwen": ("kwɛn",), "route": ("ɹuːt",)}
    assert (second.language, second.expect, second.pronunciations["route"]) == ("no", (), ("ɹuːt", "ɹaʊt"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cases:\n- prompt: a\n  expects: b\n", "line 3: unknown key `expects`.*Did you mean `expect`"),
        ("cases:\n- {id: a, read: x}\n- {id: a, read: y}\n", "line 3: the case on line 2 also has the id"),
        ("cases:\n- prompt: a\n  prompt: b\n", "line 3: `prompt` is also on line 2"),
        ("cases:\n- read: a\nrepeats: 2.5\n", "line 3: `repeats` must be a whole number"),
        ("cases:\n- read: a\ntalker_temperature: .nan\n", "line 3: .* must be a number"),
        ("cases:\n- read: [a, b]\n", "line 2: `read` must be text"),
        ("cases:\n- read: a\n  expect: b\n", "line 3: .*delete `expect`"),
        ("cases:\n- prompt: a\n  expect:\n", "line 3: `expect` is empty"),
        ("cases:\n- read: a\n  match: fuzzy\n", "line 3: `match` must be"),
        ("cases:\n- read: a\n  language: English\n", "line 3: .*not a language code"),
        ("cases:\n- id: a\n", "line 2: a case needs"),
        ("cases:\n- prompt: Say: hello\n", "line 2: .*quotes"),
        ("cases: []\n", "line 1: `cases` must be a list"),
        ("", "is empty"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="london, minimal-pairs"):
        load_suite("paris")


YAML = (
    "cases:\n- {prompt: 'Well, where?', expect: [UK, Britain], match: exact}\n- {read: Hei, language: no}\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.csv", 'prompt,expect,match,read,language\n"Well, where?",UK|Britain,exact,,\n,,,Hei,no\n'),
        (
            "mine.txt",
            "\ufeffMy suite\r\nQuestion;Answer;MATCH;Read;Language;Notes\r\n"
            "Well, where?;UK | Britain;Exact;;;hard\r\n;;;;;\r\n;;;Hei;NO;\r\n",
        ),
        ("mine.txt", YAML),
    ],
)
@pytest.mark.filterwarnings("ignore:.*columns are not sent")
def test_every_form_gives_the_same_suite(tmp_path, name, text):
    assert load(tmp_path, text, name) == load(tmp_path, YAML)


def test_a_list_has_a_prompt_on_every_line(tmp_path):
    prompts = ["Read, then answer", "text", "What is the capital of Peru?", "What is the capital of Chad?"]
    cases = load(tmp_path, "\n\n".join(prompts), "mine.txt").cases
    assert [case.prompt for case in cases] == prompts
    assert [case.id[:23] for case in cases[2:]] == ["what-is-the-capital-of", "what-is-the-capital-of-"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "Hi\nHo\nHi\n", "line 3: the case on line 1 .*Delete one"),
        ("a.txt", "\n", "no prompts"),
        ("a.csv", "```csv\nprompt,expect\nWhere?,London\n```\n", "line 4: '```' is only punctuation"),
        ("a.csv", "Where?,London\n", "no header with a `prompt`"),
        ("a.csv", "prompt,expects\nWhere?,London\n", "Did you mean `expect`"),
        ("a.csv", "prompt,repeats\nWhere?,3\n", "`repeats` can be set only in a YAML"),
        ("a.csv", "prompt,text\nWhere?,London\n", "beside a prompt, the column `text`"),
        ("a.csv", "prompt,expect\n,London\n", "line 2: a case needs"),
    ],
)
def test_mistakes_in_tables_and_lists(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text, name)


def doubling(first, again):
    lines = [f"- &a0 {first}", *(f"- &a{n + 1} {again.replace('@', f'*a{n}')}" for n in range(40))]
    return "\n".join(["cases:", *lines])


TOO_LARGE = {
    "values once its aliases": doubling("{read: x}", "{<<: [@, @]}"),
    "characters once its aliases": f"cases:\n- prompt: &a {'x' * 40_000}\n  expect: [{'*a,' * 3000}]",
    "refers to itself": "cases: &a [{<<: *a}]",
    "nested more than": "cases:\n" + "- " * 5000,
    "2 cases, 500,001 times each": "repeats: 500001\ncases: [{read: a}, {read: b}]",
    "must be a whole number": f"repeats: {'9' * 5000}\ncases: [{{read: a}}]",
    "bytes, and the limit": "Hello\n" * 1_400_000,
    "cases or more": "Hello\n" * 100_001,
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_limits_on_size(tmp_path, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, TOO_LARGE[message], "mine")


def test_aliases_within_reason_work(tmp_path):
    suite = load(tmp_path, "cases:\n- &a {read: x, language: de}\n- {<<: *a, read: y}\n")
    assert [(case.id, case.language) for case in suite.cases] == [("x", "de"), ("y", "de")]
