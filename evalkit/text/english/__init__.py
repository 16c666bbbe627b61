"""What is particular to English: how it is written, read aloud and pronounced."""
