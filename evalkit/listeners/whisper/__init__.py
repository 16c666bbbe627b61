"""The Whisper listener."""
