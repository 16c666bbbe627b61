"""The former place of `estimate_text`."""

from evalkit.reporting.results.accuracy import estimate_text

__all__ = ["estimate_text"]
