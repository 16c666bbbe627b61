"""Flaws: how a clip sounds and arrives, apart from its words. No model, no I/O."""
