"""Tables of any kind, read as rows with named cells. Start at `read_table.py`."""
