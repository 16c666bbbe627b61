"""Whether this machine can collect and judge."""
