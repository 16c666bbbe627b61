"""The nightly job: its config, its history, its assessment and its reports."""
