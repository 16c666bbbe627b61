"""Judge a run folder: listen to its audio, decide the verdicts, and record them."""
