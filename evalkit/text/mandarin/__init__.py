"""What is particular to Mandarin: its syllables, and how text is read aloud."""
