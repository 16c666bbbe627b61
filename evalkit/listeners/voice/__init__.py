"""The voice listener: who is speaking, as speaker embeddings."""
