"""Turn counts into intervals, retry odds and gates. Nothing here reads or writes files."""
