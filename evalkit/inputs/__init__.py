"""Read the user's files: suites, manifests, labels and deploy files."""
