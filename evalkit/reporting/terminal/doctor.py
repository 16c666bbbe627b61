"""The former place of `Check`."""

from evalkit.reporting.results.doctor import Check

__all__ = ["Check"]
