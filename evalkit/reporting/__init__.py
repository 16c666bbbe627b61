"""Say a result. A result builds one document of blocks, and the terminal, Markdown and HTML render it."""
