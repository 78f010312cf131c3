"""How far apart checkpoints are."""

import os

VARIABLE = "EVALLEDGER_CHECKPOINT_EVERY"
_USUAL_EVENTS = 1000
"""They are folded in about 10 ms."""
_EVENTS_BEFORE_A_WRITERS_FIRST = 10_000
"""Fewer are folded in less time than a command takes to start."""


def events_between() -> int:
    """A journal with fewer has no checkpoint."""
    return _given() or _USUAL_EVENTS


def events_before_a_writers_first() -> int:
    """A shorter run leaves checkpoints to the first query, which may never come."""
    return _given() or _EVENTS_BEFORE_A_WRITERS_FIRST


def _given() -> int | None:
    given = os.environ.get(VARIABLE, "")
    return max(int(given), 1) if given.isdecimal() else None
