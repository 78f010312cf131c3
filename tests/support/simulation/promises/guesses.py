"""Promise 6: what cannot be read, priced or seen for certain is unknown, ungraded or warned of."""

from evalledger.projections.grades.scores import MOST_UNGRADED


def check(seen):
    _check_costs(seen)
    _check_streams(seen)
    _check_verdicts(seen)
    _check_warnings(seen)


def _check_costs(seen):
    """Even a guess that happened to be right would fail this."""
    for sale in seen.member.bill.sales:
        if sale.cost and sale.tells_cost is False:
            outcome = seen.entries[sale.attempt].outcome
            assert outcome in ("unknown", "open"), "promise 6: a cost that was not told is unknown"


def _check_streams(seen):
    for receipt in seen.new_receipts:
        if receipt.reply:
            sale = seen.member.bill.numbered(receipt.reply)
            is_whole = sale.fault == "no_usage" or sale.tells_cost is not False
            assert is_whole, "promise 6: a cut reply has no end"
        elif receipt.streams and b"error" not in receipt.body:
            assert not receipt.is_tidy, "promise 6: a cut stream is dropped"


def _check_verdicts(seen):
    """The cause that is given is the true one. That such a grade is no result is promise 4."""
    for _, answer in seen.answers:
        for grade in answer.grades:
            if grade.grader == "g" and grade.ungraded == "unreadable":
                said = seen.served["judge", answer.answer, seen.member.shown_run.assertion]
                assert set(said) == {None}, "promise 6: only an unreadable verdict is called so"


def _check_warnings(seen):
    report = seen.report
    codes = {warning.code for warning in report.warnings}
    has_unknown = any(entry.outcome == "unknown" for entry in seen.entries.values())
    assert has_unknown == ("unknown_cost" in codes), "promise 6: an unknown cost is warned of"
    for score in report.scores:
        if "pending" in score.ungraded:
            assert "partial" in codes, "promise 6: unfinished results are warned of"
        elif sum(score.ungraded.values()) > MOST_UNGRADED * score.eligible:
            assert "ungraded" in codes, "promise 6: many ungraded answers are warned of"
