"""Render a document as Markdown, for a bug report, a pull request or a CI job's summary."""
