"""Earlier results of the same journal, and what was edited since."""
