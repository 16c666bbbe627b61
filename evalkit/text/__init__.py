"""Markup, spoken forms, pronunciations and alignment."""
