"""Checking a journal, and correcting it with new events."""
