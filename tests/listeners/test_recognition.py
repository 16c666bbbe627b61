from dataclasses import replace

import pytest

from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import recognise, unloaded_panel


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
    panel = unloaded_panel(options)
    panels = [
        replace(panel, key=dtype, roles={role: {**one, "dtype": dtype} for role, one in panel.roles.items()})
        for dtype in heard_in
    ]
    recognised = recognise(panels, options)
    assert (recognised and recognised.key) == key
