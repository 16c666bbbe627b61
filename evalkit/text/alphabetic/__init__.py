"""What the languages that espeak-ng pronounces have in common. Their own folders hold mostly data."""
