"""Everything that exists only for what earlier releases stored. Other packages know only today's formats.

`runs`, `nights` and `labels` turn stored JSON into today's as it is read, and never write a file.
`staging` lets an earlier run resume, and `flaws` keeps the flaws that it had.
`verdicts` is the only way into `frozen`, which decides from the readings of 0.1.0 and 0.2.0 as those releases
did. Later versions store their verdicts, and need nothing here.
"""
