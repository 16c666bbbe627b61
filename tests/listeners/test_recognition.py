import pytest

from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.listeners.recognition import recorded_key


@pytest.mark.parametrize(
    ("heard_in", "asked", "key"),
    [
        (["bfloat16"], {}, "bfloat16"),
        (["float32"], {}, "float32"),
        (["bfloat16"], {"precision": "float32"}, None),
        (["int8"], {"precision": "float32"}, None),
        (["float32", "bfloat16"], {"precision": "float32"}, "float32"),
    ],
)
def test_coarser_readings_do_not_serve_when_float32_is_asked_for(heard_in, asked, key):
    options = JudgeOptions(panel="small", **asked)
    panels = {
        dtype: options.settings
        | {
            "readings_version": READINGS_VERSION,
            "seats": {
                role: {"model": name, "revision": "a", "dtype": dtype}
                for role, name in options.models.items()
            },
        }
        for dtype in heard_in
    }
    assert recorded_key(panels, options) == key
