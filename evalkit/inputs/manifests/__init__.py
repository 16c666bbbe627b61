"""Manifests: audio that exists, with the text that it should say."""
