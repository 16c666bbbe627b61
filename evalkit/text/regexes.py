"""Regular expressions that are compiled when they are first used."""

from collections.abc import Callable
from functools import cache

import regex

compiled: Callable[[str], regex.Pattern[str]] = cache(regex.compile)
"""Use this for a pattern that few texts need, or that every word does.

Compiling at import slows every start, and the library's own cache takes longer to consult than most
patterns take to match.
"""
