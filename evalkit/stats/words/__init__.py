"""Figures about the words of a run: those that fail most, and a benchmark's word error rate."""
