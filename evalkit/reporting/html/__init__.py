"""Self-contained HTML pages: those of a run and a comparison, and the parts that every page shares."""

from evalkit.reporting.html.clip import sample_html

__all__ = ["sample_html"]
