"""Requests to bytes and bytes to replies, with no I/O."""
