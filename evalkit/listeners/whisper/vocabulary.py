"""Whisper's tokenizer, from openai-whisper."""

import sys
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whisper.tokenizer import Tokenizer

LANGUAGE_COUNTS = {51_865: 99, 51_866: 100}
"""The size of each standard multilingual vocabulary, and its number of languages."""


def languages_and_tokenizer(vocabulary_size: int) -> tuple[tuple[str, ...], "Tokenizer"]:
    """Return the codes of a vocabulary's languages, in the order of their tokens, and its tokenizer."""
    module, count = _tokenizer_module(), LANGUAGE_COUNTS[vocabulary_size]
    return tuple(module.LANGUAGES)[:count], module.get_tokenizer(multilingual=True, num_languages=count)


@cache
def _tokenizer_module() -> Any:
    """Import `whisper.tokenizer` without its package, which imports numba."""
    package: Any = find_spec("whisper")
    spec: Any = spec_from_file_location("_whisper_tokenizer", Path(package.origin).with_name("tokenizer.py"))
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
