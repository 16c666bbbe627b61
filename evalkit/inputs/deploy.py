"""Read each stage's sampling settings from the YAML file that a vllm-omni server was deployed with."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.errors import InputError, Mention
from evalkit.inputs.yaml_tree import Node, read_yaml

STAGE_LISTS = ("stages", "stage_args")
"""The key that lists the stages. Older releases of vllm-omni use the second."""
WHOLE_NUMBERS = ("max_tokens", "min_tokens", "top_k", "seed")
NUMBERS = ("temperature", "top_p", "min_p", "repetition_penalty", "presence_penalty", "frequency_penalty")


@dataclass(frozen=True)
class Deploy:
    path: Path
    stages: tuple[dict[str, Any], ...]
    """Each stage's `default_sampling_params`, over those of its `base_config`."""
    pipeline: str | None
    names: tuple[str, ...]
    """Names that may identify the model: the pipeline, or else those of the files and the stages' models."""


def read_deploy_config(path: Path) -> Deploy:
    by_id: dict[int, dict[str, Any]] = {}
    pipeline, names = None, []
    for file, keys in _with_bases(path, ()):
        pipeline = keys["pipeline"].text() if "pipeline" in keys else pipeline
        names.append(file.stem)
        for stage in (stage for key in STAGE_LISTS if key in keys for stage in keys[key].items("a stage")):
            fields = stage.mapping()
            if "stage_id" not in fields:
                raise stage.error("a stage needs a `stage_id`.")
            params = _section(fields, "default_sampling_params")
            entry = by_id.setdefault(fields["stage_id"].integer(0), {})
            entry |= {name: _setting(name, node) for name, node in params.items()}
            engine = fields | _section(fields, "engine_args")
            names += [str(engine[key].value()) for key in ("model", "model_arch") if key in engine]
    if not by_id or sorted(by_id) != list(range(len(by_id))):
        raise InputError(
            f"{path} has the stages {sorted(by_id)}. A deploy file numbers them from 0 without a gap, "
            "under `stages` or `stage_args`."
        )
    for stage_id, entry in sorted(by_id.items()):
        if "max_tokens" not in entry:
            raise InputError(
                f"{path}: stage {stage_id} has no max_tokens in its default_sampling_params, so a "
                "request would stop it after 16 tokens. Add it, or use ",
                Mention("as_deployed", True),
                ".",
            )
    stages = tuple(entry for _, entry in sorted(by_id.items()))
    return Deploy(path, stages, pipeline, (pipeline,) if pipeline else tuple(names))


def _with_bases(path: Path, overlays: tuple[Path, ...]) -> Iterator[tuple[Path, dict[str, Node]]]:
    """Yield a deploy file and its chain of `base_config` files, each with its keys, the deepest first."""
    keys = read_yaml(path, "a deploy file").mapping()
    if "base_config" in keys:
        base, seen = path.parent / keys["base_config"].text(), (*overlays, path.resolve())
        if base.resolve() in seen:
            raise keys["base_config"].error(
                "`base_config` leads back to this file, so the files form a loop. Remove it from one of them."
            )
        yield from _with_bases(base, seen)
    yield path, keys


def _section(fields: dict[str, Node], key: str) -> dict[str, Node]:
    return fields[key].mapping() if key in fields else {}


def _setting(name: str, node: Node) -> Any:
    if node.value() is None or name not in (*NUMBERS, *WHOLE_NUMBERS):
        return node.value()
    if name in NUMBERS:
        return node.number()
    if not node.number().is_integer():
        raise node.error(f"`{name}` must be a whole number, not {node.text()!r}.")
    return node.value() if type(node.value()) is int else int(node.number())
