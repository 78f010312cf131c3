"""Statistics on plain numbers, with no knowledge of experiments."""
