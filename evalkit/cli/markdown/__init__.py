"""`--markdown`: a result to paste, with the command that repeats it."""
