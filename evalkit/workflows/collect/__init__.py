"""Send requests to a talker, and store the replies in a run folder. `sampler.py` is the place to start."""

from evalkit.workflows.collect.collect_options import CollectOptions
from evalkit.workflows.collect.repeats import collect

__all__ = ["CollectOptions", "collect"]
