"""What the events add up to, kept as plain data. Every figure is read from these."""
