"""Faults that show in the samples and in no transcript."""
