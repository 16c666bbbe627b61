"""Reading and writing audio, and analysing its signal."""
