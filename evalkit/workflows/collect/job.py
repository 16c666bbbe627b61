"""The earlier home of these names."""

from evalkit.workflows.collect.collect_options import CollectOptions
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.repeats import collect
from evalkit.workflows.collect.request import sample_seed
from evalkit.workflows.collect.sender import Sender

__all__ = ["CollectOptions", "CollectedRun", "Sender", "collect", "sample_seed"]
