"""A night and a trend as Markdown, JUnit XML, text and a page."""
