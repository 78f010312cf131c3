"""Where the money went: by group, over time, and for each result."""
