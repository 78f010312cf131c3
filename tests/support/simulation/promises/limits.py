"""Promise 2: the limit holds. One that has been lowered under what is used allows nothing more."""

from collections import Counter

SECONDS_TO_COMMIT = 0.1


def check(seen):
    member = seen.member
    if member.usd_limit is not None:
        before = seen.earlier.committed if seen.earlier else 0
        assert seen.committed <= max(before, member.usd_limit), "promise 2: dollars"
    if member.call_limit is not None and member.sold_now:
        assert len(member.bill.sales) <= member.call_limit, "promise 2: calls"
    if seconds := member.run.seconds:
        for sale in member.sold_now:
            is_in_time = sale.second <= seconds + SECONDS_TO_COMMIT
            assert is_in_time or sale.is_batched, "promise 2: seconds"
    _check_case_limits(seen)


def _check_case_limits(seen):
    used = Counter()
    for sale in seen.member.bill.sales:
        if sale.case_limit:
            used[_case_of(seen, sale)] += seen.entries[sale.attempt].committed
    for sale in seen.member.sold_now:
        if sale.case_limit:
            _, microdollars = sale.case_limit
            assert used[_case_of(seen, sale)] <= microdollars * 10**6, "promise 2: a case limit"


def _case_of(seen, sale):
    whose, _ = sale.case_limit
    return whose, seen.entries[sale.attempt].purpose.repeat
