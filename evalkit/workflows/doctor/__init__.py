"""Check whether this machine can collect and judge."""
