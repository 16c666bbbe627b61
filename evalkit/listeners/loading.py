"""Load the panel that a set of options names: find its models, choose a device, and check their folding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from evalkit.errors import Mention, ModelError, listed
from evalkit.listeners.batches import reporting_a_full_gpu
from evalkit.listeners.checkpoints import find
from evalkit.listeners.device import choose_device
from evalkit.listeners.lanes import Lanes
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panel import Panel
from evalkit.listeners.panels import PANELS, REFERENCE_ENGINE


def load_panel(
    options: JudgeOptions, say: Callable[[str], None], job_s: float, get_ready: Callable[[], None]
) -> Panel:
    """Return the panel, ready to hear.

    If a first job that costs `job_s` needs workers, they start and call `get_ready` while the models load.
    """
    with _naming_other_panels(options):
        find_once = cache(find)  # All models are found before any is opened.
        panel = Panel(options, {role: find_once(name) for role, name in options.models.items()})
    exact_ci = options.engine == REFERENCE_ENGINE
    wanted = "float32" if options.exact else options.precision
    weight_bytes = panel.gpu_bytes() * (1 + (wanted == "float32"))
    weight_bytes += exact_ci * 2 * panel.listeners["ci"].gpu_bytes()
    device, device_name = choose_device(options.device, weight_bytes)
    panel.lanes = lanes = Lanes(device, alone=exact_ci)
    lanes.is_slow |= options.exact
    lanes.workers.start(workers := lanes.worker_count(job_s, weight_bytes), get_ready)
    say(f"Listening with the {options.name} panel on {device_name}.")
    precision = choose_precision("float32" if exact_ci and device.type == "cpu" else wanted, device)
    with reporting_a_full_gpu():
        with _naming_other_panels(options):
            panel.move(device, device_name, precision)
        if not options.exact:
            panel.fold(say)
    lanes.is_slow |= panel.has_full_window
    lanes.workers.settle(workers, panel)
    return panel


@contextmanager
def _naming_other_panels(options: JudgeOptions) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        others = [Mention("panel", name) for name in PANELS if name != options.name]
        raise ModelError(
            f"The {options.name} panel ",
            error,
            " Check the model's name and the connection to the Hugging Face hub, give a folder that holds "
            "the model, or choose ",
            *listed(others, " or "),
            ".",
        ) from error
