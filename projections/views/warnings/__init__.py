"""Reasons for doubt, by where they show."""
