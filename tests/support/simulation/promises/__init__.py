"""The six promises. Every member of every path is held to all of them, after each step."""

from evalledger.journal import Journal

from . import denominators, finished_calls, guesses, ledger, limits, replay, stops
from .evidence import Evidence

PROMISES = (ledger, limits, finished_calls, denominators, guesses, stops, replay)
"""`replay` is last, so that the providers' bill finds a fault before `verify` can."""


def check(member):
    with Journal(member.journal) as journal:
        seen = Evidence(member, journal)
        for promise in PROMISES:
            promise.check(seen)
    seen.earlier = None
    member.last_seen = seen
