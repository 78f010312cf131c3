"""Whether a comparison can stop early, and which results count if it did."""
