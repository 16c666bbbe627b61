"""Read manifests, which list existing audio files with the texts that they should say."""
