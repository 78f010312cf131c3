"""The one path by which anything is paid for. Start at `paid_path.py`."""
