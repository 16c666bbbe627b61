"""The difference between two waveforms, or two runs."""
