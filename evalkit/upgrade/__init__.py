"""Everything that exists only for what earlier releases stored. Other packages know only today's formats.

`runs`, `nights` and `labels` turn stored JSON into today's as it is read, and never write a file.
`self_checks` describes a panel that calibrated itself, and `staging` lets an earlier run resume.
`verdicts` is the only way into `frozen`, which decides from an earlier release's readings as it did.
"""
