import pickle

import pytest

from evalkit.errors import InputError
from evalkit.options import CALLING, COLLECTING, IMPORTING, JUDGING
from evalkit.spelling import as_names, reword, spelled

EVERY = [*COLLECTING, *JUDGING, *IMPORTING, *CALLING]


@pytest.mark.parametrize(
    ("message", "keywords", "keys"),
    [
        ("Try --panel turbo or --panel small.", 'Try panel="turbo" or panel="small".', None),
        ("Use --device cuda:1.", 'Use device="cuda:1".', "Use `device: cuda:1`."),
        ("Or pass --no-cache now.", "Or pass cache=False now.", "Or pass `cache: false` now."),
        ("Give --audio-dir the folder.", "Give `audio_dir` the folder.", None),
        ('Add --text "London".', 'Add text="London".', None),
        ("Use --processes 0.", "Use processes=0.", None),
        ("Check --protocol and --model --voice.", "Check `protocol` and `model` `voice`.", None),
        (
            "Run (evalkit judge a.b --panel P), or --exact.",
            "Run (evalkit judge a.b --panel P), or exact=True.",
            None,
        ),
        ("Use evalkit diff on it. Drop --tag.", "Use evalkit diff on it. Drop `tags`.", None),
    ],
)
def test_flags_become_keywords_and_keys(message, keywords, keys):
    assert reword(message, as_names(EVERY, ()))[0] == keywords
    assert keys in (None, reword(message, as_names(EVERY, (), "key"))[0])


@pytest.mark.parametrize(
    "message", ["Add --force-reinstall.", "Raise --model-len.", "Not '--seed'.", "No runs/--seed or a--seed."]
)
def test_what_is_no_option_of_ours_is_left_alone(message):
    assert reword(message, as_names(EVERY, ())) == (message, [])


def test_the_outer_spelling_stands_and_the_error_can_cross_processes():
    outer, inner = as_names(COLLECTING.only("wait_s"), ["wait"]), as_names(EVERY, ())
    with pytest.raises(InputError) as raised, spelled(outer), spelled(inner):
        raise InputError("Drop --wait and --timeout.")
    assert str(pickle.loads(pickle.dumps(raised.value))) == "Drop `wait` and `timeout_s`."
