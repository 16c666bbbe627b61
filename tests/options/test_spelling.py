import pickle

import pytest

from evalkit.errors import InputError, Mention, ModelError, spelling_options
from evalkit.spelling import as_key, as_keyword


@pytest.mark.parametrize(
    ("mention", "flag", "keyword", "key"),
    [
        (Mention("audio_dir"), "--audio-dir", "`audio_dir`", "`audio_dir`"),
        (Mention("device", "cuda:1"), "--device cuda:1", 'device="cuda:1"', "`device: cuda:1`"),
        (Mention("out", "my run"), "--out 'my run'", 'out="my run"', "`out: my run`"),
        (Mention("cache", False), "--no-cache", "cache=False", "`cache: false`"),
        (Mention("exact", True), "--exact", "exact=True", "`exact: true`"),
        (Mention("processes", 0), "--processes 0", "processes=0", "`processes: 0`"),
        (Mention("tags", singular="tag"), "--tag", "`tags`", "`tags`"),
    ],
)
def test_each_front_end_writes_an_option_in_its_own_way(mention, flag, keyword, key):
    assert (str(InputError(mention)), as_keyword(mention), as_key(mention)) == (flag, keyword, key)


def test_a_users_text_that_looks_like_a_flag_is_left_alone():
    with pytest.raises(InputError) as raised, spelling_options(as_keyword):
        raise InputError("There is no case --seed 3. Give ", Mention("seed", 3))
    assert str(raised.value) == "There is no case --seed 3. Give seed=3"


def test_a_wrapped_error_keeps_its_options():
    with pytest.raises(ModelError) as raised, spelling_options(as_key):
        raise ModelError("It failed: ", InputError("use ", Mention("device", "cpu")), ".")
    assert str(raised.value) == "It failed: use `device: cpu`."


def test_the_outer_spelling_stands_and_the_error_can_cross_processes():
    def only_wait(mention):
        return "WAIT" if mention.name == "wait" else None

    with pytest.raises(InputError) as raised, spelling_options(only_wait), spelling_options(as_keyword):
        raise InputError(Mention("wait"), " and ", Mention("timeout"))
    copy = pickle.loads(pickle.dumps(raised.value))
    assert str(copy) == "WAIT and `timeout`"
    copy.spell(Mention.flag)
    assert str(copy) == "--wait and --timeout"
