"""One run from start to end: open the journal, plan, then schedule the work."""
