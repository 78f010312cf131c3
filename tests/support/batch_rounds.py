"""How many rounds of batches a run really took."""

from itertools import groupby


def batch_rounds_taken(project):
    """A round sends all its batches before any of them ends."""
    kinds = [event["type"] for event in project.events()]
    steps = groupby(kind for kind in kinds if kind in ("batch_sending", "batch_ended"))
    return sum(kind == "batch_sending" for kind, _ in steps)
