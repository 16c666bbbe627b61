"""Loading a model, in a process whose environment leaves the libraries' bars on."""

import os
import subprocess
import sys

from random_models import VOCABULARY, random_ctc

LOAD_TWICE = """
import sys
from huggingface_hub.utils import are_progress_bars_disabled
from transformers import AutoModelForCTC
from evalkit.listeners.checkpoints import loading

with loading("ours"):
    assert not are_progress_bars_disabled()
    AutoModelForCTC.from_pretrained(sys.argv[1])
print("the user's own:", file=sys.stderr)
AutoModelForCTC.from_pretrained(sys.argv[1])
"""


def test_weights_load_without_a_bar_and_other_bars_are_left_on(tmp_path):
    env = {name: value for name, value in os.environ.items() if name != "HF_HUB_DISABLE_PROGRESS_BARS"}
    arguments = [sys.executable, "-c", LOAD_TWICE, random_ctc(tmp_path, VOCABULARY)]
    told = subprocess.run(arguments, env=env, capture_output=True, text=True, check=True).stderr
    ours, _, theirs = told.partition("the user's own:")
    assert "Loading weights" not in ours and "Loading weights" in theirs
