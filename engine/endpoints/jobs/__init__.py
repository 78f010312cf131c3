"""Remote jobs: services that are called over HTTP, and say themselves what they cost."""
