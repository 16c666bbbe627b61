"""The former place of `benchmark_paragraphs`."""

from evalkit.reporting.results.benchmark import benchmark_paragraphs

__all__ = ["benchmark_paragraphs"]
