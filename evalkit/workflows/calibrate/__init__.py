"""Measure a panel against known answers, and fit it to them."""
