"""The commands that compare rates and plan gates."""
