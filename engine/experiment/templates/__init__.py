"""Templates over a case's fields. Start at `template.py`."""
