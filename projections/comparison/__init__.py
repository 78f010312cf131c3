"""Arms held against a baseline, and the decision that follows."""
