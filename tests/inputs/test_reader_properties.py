import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.errors import InputError
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.suites.suite import load_suite

pytestmark = pytest.mark.filterwarnings("ignore::evalkit.inputs.common.InputWarning")

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)
CHARACTERS = st.sampled_from(",;|\"' \n{}") | st.characters(exclude_categories=["Cs", "Cc"])
TEXTS = st.sampled_from(["NA", "null", "no", "007", "=1+1"]) | st.text(CHARACTERS, max_size=20).map(str.strip)
PIECES = [
    *(
        "id",
        "audio",
        "text",
        "path",
        "prompt",
        "read",
        "cases:",
        "- ",
        "a.wav",
        "-1",
        "0.5",
        "1e999",
        "&a ",
        "*a",
    ),
    *('{"audio_filepath": "a.wav", "text": ', '"offset": ', "id,audio,text\n", "a a.wav\n", "a a 0 1\n"),
    *',;\t|"\n\r {}[]\\\0\ufeff~/',
]
JUMBLES = st.lists(st.sampled_from(PIECES), max_size=14).map("".join).map(str.encode) | st.binary(max_size=20)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def as_table(rows, delimiter):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return "My clips\n\n" + text.getvalue()


@SEEDED
@given(
    st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4),
    st.sampled_from([*",;\t|", "json"]),
    st.sampled_from([("audio", "text"), ("File_Name", "Transcription")]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_a_library_writes_is_read_back(folder, values, form, names, encoding, newline):
    rows = [{names[0]: f"{n}.wav", names[1]: text, "note": note} for n, (text, note) in enumerate(values)]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (folder / "m").write_text(lines if form == "json" else as_table(rows, form), encoding, newline=newline)
    assert [(clip.text, clip.extra["note"]) for clip in read_manifest(folder / "m", "en")] == values


@settings(SEEDED, max_examples=300)
@given(st.sampled_from(["m", "wav.scp", "text", "segments"]), JUMBLES)
def test_any_file_gives_distinct_clips_or_a_message_that_names_it(folder, name, content):
    for part, text in {"wav.scp": "a a.wav", "text": "a Hello", "segments": "a a 0 1"}.items():
        (folder / part).write_text(text)
    (folder / name).write_bytes(content)
    try:
        ids = [clip.id for clip in read_manifest(folder / name)]
    except InputError as error:
        assert str(folder) in str(error)
    else:
        assert ids and all(ids) and len(set(ids)) == len(ids)


@SEEDED
@given(st.sampled_from(["s.txt", "s.csv", "s.yaml"]), JUMBLES)
def test_any_file_gives_a_suite_or_a_message_that_names_it(folder, name, content):
    (folder / name).write_bytes(content)
    try:
        cases = load_suite(folder / name).cases
    except InputError as error:
        assert name in str(error)
    else:
        assert cases and all(case.id and case.prompt for case in cases)
