"""Suites: what to ask."""
