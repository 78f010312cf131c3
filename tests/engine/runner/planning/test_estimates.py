from evalledger.engine.paying.planned_call import PlannedCall
from evalledger.engine.runner.planning.estimates import Estimate, Tally
from evalledger.engine.runner.planning.limit_coverage import LimitCoverage
from evalledger.journal.events import Purpose
from evalledger.projections.folds.budget import Amount, Budget
from evalledger.projections.folds.observed_costs import CostSample, ObservedCosts, kind_of_call
from support.paying import Scripted, usd


def tally_of(endpoint, observed=None):
    return Tally(endpoint, observed or ObservedCosts(), now=0)


def test_an_untried_call_is_four_bytes_a_token_in_and_300_tokens_out():
    endpoint = Scripted(hold=9000, attempts=3)
    endpoint.max_tokens = 1000
    tally = tally_of(endpoint)
    # Of its 4,400 bytes, 4,000 stand in for an answer that will more likely be 1,200.
    request = endpoint.assumed_request(4400)
    tally.add(PlannedCall(endpoint, Purpose("judge"), request, (4000,), may_ask_again=True))
    assert (tally.likely_usd, tally.worst_usd) == (400 + 300, 9000)
    assert tally.worst_usd_with_retries == 9000 * 3 * 2
    assert list(tally.bases()) == ["assumed: 300 tokens out"]


def test_a_kind_of_call_that_has_been_made_is_estimated_at_its_mean():
    endpoint = Scripted(hold=100, attempts=1)
    sample = CostSample(calls=4, cost=80, tokens=120)
    tally = tally_of(
        endpoint, ObservedCosts({kind_of_call(Purpose("arm"), endpoint.digest): sample})
    )
    for _ in range(2):
        assert tally.add(endpoint.planned()) == Estimate(Amount(20, 1, 30), Amount(100, 1, 100))
    assert (tally.calls, tally.likely_usd, tally.worst_usd_with_retries) == (2, 40, 200)
    assert list(tally.bases()) == ["measured: mean of 4 calls"]


def coverage_of(limit, used=0, cases=10):
    """Each case is likely to cost 10, and may cost 50."""
    budget = Budget()
    budget.used_in[""] = budget.used_in["per_run"] = Amount(usd=used)
    coverage = LimitCoverage([limit], budget)
    for case in range(cases):
        coverage.add_call("arm", Estimate(Amount(usd=10), Amount(usd=50)))
        coverage.end_task(str(case))
    return coverage


def finding(limit, assumed=False, **facts):
    notice = coverage_of(limit, **facts).notice(limit, assumed)
    return notice and notice.message.partition(") ")[2]


def test_the_plan_says_how_many_cases_a_limit_covers():
    assert finding(usd(100)) is None
    assert finding(usd(99)) == "covers about 9 of the 10 cases left."
    assert finding(usd(100), used=40) == "covers about 6 of the 10 cases left."
    assert finding(usd(100, "per_run"), used=40) is None


def test_while_costs_are_assumed_it_gives_the_worst_case_too():
    expected = "covers about 1 of the 10 cases left at their worst case, and 9 at the estimate."
    assert finding(usd(99), assumed=True) == expected
    assert finding(usd(50), assumed=True, cases=2) is None


def test_a_limit_below_one_worst_case_is_not_said_to_cover_cases_at_the_estimate():
    expected = "is below one case's worst case, so it may let no case start."
    assert finding(usd(49), assumed=True, cases=2) == expected
    assert finding(usd(49), assumed=True, cases=10) == expected


def test_a_limit_is_near_unless_it_is_twenty_times_the_worst_case():
    assert coverage_of(usd(9_999)).some_limit_is_near()
    assert not coverage_of(usd(10_000)).some_limit_is_near()


def test_the_worst_case_is_never_below_the_estimate():
    endpoint = Scripted(hold=100, attempts=2)
    kind = kind_of_call(Purpose("arm"), endpoint.digest)
    tally = tally_of(endpoint, ObservedCosts({kind: CostSample(calls=1, cost=130)}))
    tally.add(endpoint.planned())
    assert (tally.likely_usd, tally.worst_usd, tally.worst_usd_with_retries) == (130, 130, 260)
