"""Prints a ratio that was taken in several rounds."""

import statistics


def print_ratio(what, ratios, target=""):
    """The median, and then the range."""
    spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
    aim = f"; target: {target}" if target else ""
    print(f"{statistics.median(ratios):8.3f}  {spread}  {what}{aim}", flush=True)
