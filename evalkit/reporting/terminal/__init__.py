"""Render a document as lines for a terminal."""
