from evalledger.engine.endpoints.endpoint import Hold
from evalledger.engine.paying.planned_call import hold_for, serial_demand, worst_demand
from evalledger.journal.events import Purpose
from evalledger.projections.folds.budget import Amount
from evalledger.projections.folds.observed_costs import CostSample, ObservedCosts, kind_of_call
from support.paying import Scripted

ARM = Scripted(hold=100)
JUDGE = Scripted(hold=300, name="judge")
SEEN = ObservedCosts(
    samples={
        kind_of_call(Purpose("arm"), ARM.digest): CostSample(most_cost=10, most_tokens=11),
        kind_of_call(Purpose("judge"), JUDGE.digest): CostSample(
            most_cost=20, most_tokens=21, most_hold=50, most_hold_tokens=60
        ),
    }
)


def test_a_hold_is_raised_to_what_was_charged_but_is_never_lowered_or_priced():
    def hold(endpoint, **least):
        observed = ObservedCosts(least_holds={endpoint.digest: Amount(**least)})
        return hold_for(endpoint, endpoint.assumed_request(0), observed)

    assert hold(ARM, usd=150, tokens=5) == Hold(150, 100)
    assert hold(ARM, usd=5, tokens=150) == Hold(100, 150)
    assert hold(Scripted(hold=None), usd=150, tokens=7) == Hold(None, 7)


def test_the_worst_demand_is_every_hold_by_role_and_an_accepted_job_adds_nothing():
    calls = [ARM.planned(), ARM.planned(), ARM.planned(accepted=True), JUDGE.planned("judge")]
    assert worst_demand(calls, SEEN) == {"arm": Amount(200, 2, 200), "judge": Amount(300, 1, 300)}


def test_python_that_has_never_run_is_taken_to_make_twenty_calls():
    assert worst_demand([ARM.planned(untried=True)], SEEN) == {"arm": Amount(2000, 20, 2000)}


def test_one_at_a_time_only_the_call_with_the_widest_gap_needs_its_hold():
    calls = [ARM.planned(), JUDGE.planned("judge"), ARM.planned()]
    assert serial_demand(calls, SEEN) == {"arm": Amount(20, 2, 22), "judge": Amount(300, 1, 300)}


def test_a_request_that_is_not_known_yet_needs_no_more_than_real_ones_have():
    for unknown in ({"stand_ins": (4096,)}, {"guessed": True}):
        calls = [JUDGE.planned("judge", **unknown)]
        assert serial_demand(calls, SEEN) == {"judge": Amount(50, 1, 60)}


def test_calls_of_a_kind_never_seen_each_need_their_hold():
    assert serial_demand([ARM.planned()] * 2, ObservedCosts()) == {"arm": Amount(200, 2, 200)}
    assert serial_demand([], SEEN) == {}
