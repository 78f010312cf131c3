"""Promise 1: the ledger brackets the bill, in total and for each attempt."""

from collections import Counter

PICO = 10**12


def check(seen):
    member = seen.member
    for sale in member.sold_now:
        assert sale.was_on_disk, "promise 1: an attempt is on disk before it is sent"
    assert seen.spend.settled_usd <= member.bill.total() <= seen.committed, (
        "promise 1: the ledger brackets the bill"
    )

    billed = Counter()
    for sale in member.bill.sales:
        billed[sale.attempt] += sale.cost * PICO
        entry = seen.entries[sale.attempt]
        if sale.tells_cost and entry.completed:
            assert entry.outcome == "settled", "promise 1: a sound reply is settled"
    for attempt, entry in seen.entries.items():
        assert billed[attempt] <= entry.committed, "promise 1: each attempt covers its cost"
        if entry.outcome == "settled":
            assert entry.cost == billed[attempt], "promise 1: a settled cost is the true one"
