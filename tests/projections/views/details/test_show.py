import pytest

from evalledger.projections.views.details.show import Details
from support.records import (
    ENDPOINTS,
    Records,
    calibration,
    endpoint,
    endpoints,
    experiment,
    label,
    panel,
    program_journal,
)


def details_of(records):
    return Details(records.state, records.read)


def answered(design):
    records = Records.running(design)
    for repeat in range(design.repeats):
        records.answer("old", "a", repeat)
        records.answer("new", "a", repeat)
    return records


def test_an_id_finds_a_case_an_attempt_a_label_or_nothing():
    records = Records.running(experiment())
    attempt = records.start()
    records.freeze(calibration([label("x", True), label("y", True)]))
    records.start_run("validation")
    details = details_of(records)
    assert (details.find("b").case, details.find("b").fields) == ("b", {"answer": "field of b"})
    assert details.find(f"j0-{attempt}").request == f"request {attempt}"
    assert details.find("y").answers[0].answer == "field of y"
    assert details.find("z") is None
    assert [case.case for case in details.cases()] == ["a", "b"]


def test_a_case_lists_its_own_attempts_and_is_simulated_if_any_of_them_is():
    frozen = ENDPOINTS | endpoints(endpoint("fake", provider="simulated"))
    records = Records.running(experiment(), frozen=frozen)
    records.pay(case="a")
    records.pay(case="b", model="large")
    records.pay(case="a", model="fake")
    records.pay(role="program")
    first, second = details_of(records).cases()
    assert ([row.model for row in first.attempts], first.simulated) == (["small", "fake"], True)
    assert ([row.model for row in second.attempts], second.simulated) == (["large"], False)


@pytest.mark.parametrize(
    ("old", "new", "changed", "failed", "ungraded"),
    [
        (True, True, False, False, False),
        (True, False, True, True, False),
        (False, False, False, True, False),
        (True, None, False, False, True),
    ],
)
def test_a_case_is_flagged_by_its_arms_grades(old, new, changed, failed, ungraded):
    records = answered(experiment())
    records.grade("old", "a", old)
    if new is not None:
        records.grade("new", "a", new)
    case = details_of(records).find("a")
    assert (case.changed, case.failed, case.ungraded) == (changed, failed, ungraded)


def test_repeats_that_differ_are_not_arms_that_differ():
    records = answered(experiment(repeats=2))
    for arm in ("old", "new"):
        records.grade(arm, "a", passed=True, repeat=0)
        records.grade(arm, "a", passed=False, repeat=1)
    assert not details_of(records).find("a").changed


@pytest.mark.parametrize(
    ("winners", "changed"), [(("B", "A"), True), (("A", "B"), True), (("tie", "tie"), False)]
)
def test_a_case_is_ungraded_until_the_panel_votes_and_changed_by_a_win_or_loss(winners, changed):
    records = answered(experiment(graders=(), panel=panel("large")))
    assert [case.ungraded for case in details_of(records).cases()] == [True, True]
    records.pair("a", winners)
    case = details_of(records).find("a")
    assert (case.changed, case.ungraded) == (changed, False)


def test_a_programs_journal_has_attempts_to_show_and_no_cases():
    details = details_of(program_journal())
    attempt = details.find("j0-5")
    assert (attempt.role, attempt.case, attempt.repeat) == ("program", None, None)
    assert (list(details.cases()), details.find("a")) == ([], None)
