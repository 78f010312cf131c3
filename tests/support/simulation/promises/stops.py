"""An early stop is where an undisturbed run has it, and little is bought beyond it."""

from hashlib import sha256

from evalledger.projections.stats.intervals import Sums
from evalledger.projections.stats.looks import Look
from evalledger.projections.stats.stopping import forecast, looks_among

from ..model import is_good
from ..settings import words_of

LEAST_WAVE = 40


def check(seen):
    if seen.member.kind.stops and not seen.member.disk.crashed:
        for row in seen.report.comparisons:
            if row.decision:
                _check_stop(seen.member, seen.report, row)


def _check_stop(member, report, row):
    run = member.run
    word = words_of(run)[row.arm]
    order = _order(run.cases)
    asked_before = _cases_asked(member.bill.sales[: member.sold_before], word, run)
    is_clean = report.state == "complete" and not any(each.ungraded for each in report.scores)
    may_finish = len(asked_before.intersection(order)) >= 0.9 * len(order)
    if is_clean and (row.stopped_at or not may_finish):
        look = Look(len(report.arms) - 1, row.widened.growth if row.widened else 1)
        expected = _first_stop(word, order, look)
        assert row.stopped_at == expected, "the stop is where an undisturbed run has it"
    if row.stopped_at:
        too_far = order[_most_cases(member, row.stopped_at) :]
        asked_now = _cases_asked(member.sold_now, word, run)
        assert asked_now.isdisjoint(too_far), "little is bought beyond the stop"


def _cases_asked(sales, word, run):
    subjects = [sale.subject for sale in sales if sale.subject]
    return {each[1] for each in subjects if (each[0], each[-1]) == (word, run.round)}


def _most_cases(member, stopped_at):
    run = member.run
    looks = looks_among(run.cases)
    if member.kind.batches:
        # On files as small as these, only the first wave ends before the last case.
        first_wave = min(look for look in looks if look >= LEAST_WAVE)
        return first_wave if stopped_at <= first_wave else run.cases
    later_looks = [look for look in looks if look > stopped_at]
    return min([stopped_at + run.concurrency, *later_looks])


def _order(cases):
    ids = [f"c{number}" for number in range(cases)]
    return sorted(ids, key=lambda case: sha256(f"0:{case}".encode()).digest())


def _first_stop(word, order, look):
    cases = len(order)
    differences = [is_good(word, case) - is_good("a", case) for case in order]
    for seen in looks_among(cases):
        if forecast(Sums.of(differences[:seen]), seen / cases, cases - 1, look).settled(0):
            return seen
    return None
