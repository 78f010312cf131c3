"""One case, answer or attempt in full, as `show` and the page give it."""
