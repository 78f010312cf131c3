from evalledger.journal.prices import Price
from support.records import Records, calibration, endpoint, endpoints, experiment, label

CALIBRATION = calibration([label("x", passed=True)])
SIMULATED = endpoints(endpoint("small"), endpoint("made-up", provider="simulated"))


def test_a_revision_takes_effect_when_it_is_run_and_not_when_it_is_frozen():
    records = Records()
    revisions = records.state.revisions
    records.freeze(experiment("a"))
    assert (revisions.name, revisions.design, revisions.calibration) == ("trial", None, None)
    records.start_run()
    records.freeze(experiment("ab"))
    assert (revisions.design_revision, revisions.design) == (1, experiment("a"))
    records.start_run()
    assert (revisions.design_revision, revisions.design) == (2, experiment("ab"))


def test_undoing_an_edit_goes_back_to_the_earlier_revision():
    records = Records.running(experiment("a"))
    records.freeze(experiment("ab"))
    records.start_run()
    records.start_run(revision=1)
    revisions = records.state.revisions
    assert revisions.design == experiment("a")
    assert [revisions.numbered(number).revision for number in (1, 2)] == [1, 2]


def test_an_experiment_a_calibration_and_a_program_do_not_displace_one_another():
    records = Records.running(experiment())
    records.freeze(CALIBRATION)
    records.start_run("validation")
    records.freeze(design=None)
    records.start_run()
    revisions = records.state.revisions
    assert (revisions.design, revisions.calibration) == (experiment(), CALIBRATION)
    assert (revisions.design_revision, revisions.calibration_revision) == (1, 2)


def test_results_are_simulated_while_the_experiment_or_calibration_as_last_run_is():
    records = Records.running(experiment(), frozen=SIMULATED)
    revisions = records.state.revisions
    assert revisions.simulated
    records.freeze(experiment())
    records.start_run()
    assert not revisions.simulated
    records.freeze(CALIBRATION, SIMULATED)
    records.start_run("validation")
    assert revisions.simulated


def test_case_ids_come_in_the_designs_order():
    records = Records.running(experiment("abc"))
    assert records.state.revisions.case_ids(experiment("ca")) == ["c", "a"]


def test_a_looked_up_price_is_the_first_that_the_same_table_gave_for_that_name():
    def freeze(price, model="small"):
        records.freeze(frozen=endpoints(endpoint(model, price=price)))

    records = Records()
    first = Price((), "table 1", matched="openai:small")
    freeze(None)
    freeze(Price((), "file"))
    freeze(Price((), "table 1", matched="openai:large"), model="large")
    freeze(Price((), "table 1", matched="openai-eu:small"))
    freeze(first)
    freeze(Price((), "table 2", matched="openai:small"))
    revisions = records.state.revisions
    assert revisions.looked_up_price("openai", "small-1") == first
    assert revisions.looked_up_price("azure", "small-1") is None
