"""The commands that compare waveforms."""
