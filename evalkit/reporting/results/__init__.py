"""Build the document of each result. Nothing here lays out text for a particular output."""
