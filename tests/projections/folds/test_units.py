import pytest

from evalledger.journal.units import Answer, Grade, Pair, Reading
from evalledger.projections.folds.units import attempts_of, cause_of
from support.records import Records, check, content_of, spec_of, vote

OLD, A = spec_of("old"), content_of("a")
PLACE = {"spec": OLD, "content": A, "case": "a", "repeat": 0}


@pytest.fixture
def records():
    return Records.running()


def ruling_on_answer(records):
    units = records.state.units
    return units.ruling("old", check("exact"), units.get(Answer, OLD, A, 0))


def test_a_unit_is_found_only_by_its_own_type_spec_content_and_repeat(records):
    position = records.answer("old", "a", repeat=1)
    units = records.state.units
    answer = units.get(Answer, OLD, A, 1)
    assert (answer, units.position(answer)) == (records.read(position).event.unit, position)
    assert units.get(Grade, OLD, A, 1) is None
    assert units.get(Answer, spec_of("new"), A, 1) is None
    assert units.get(Answer, OLD, content_of("b"), 1) is None
    assert units.get(Answer, OLD, A, 0) is None


def test_a_unit_to_be_retried_is_not_done_until_a_later_one_supersedes_it(records):
    units = records.state.units
    assert units.find(OLD, A, 0) is None
    records.answer("old", "a", cause="error", retry=True)
    assert units.find(OLD, A, 0).retry
    position = records.answer("old", "a", cause="refused")
    answer = units.get(Answer, OLD, A, 0)
    assert not units.find(OLD, A, 0).retry
    assert (answer.cause, units.position(answer)) == ("refused", position)


def test_the_last_ruling_on_an_answer_stands(records):
    records.answer("old", "a")
    assert ruling_on_answer(records) is None
    records.recheck("old", "a", passed=True)
    records.recheck("old", "a", passed=False)
    assert ruling_on_answer(records).passed is False


@pytest.mark.parametrize(
    "other",
    [
        {"arm": "new"},
        {"case": "b", "content": A},
        {"repeat": 1},
        {"grader": "tone"},
        {"answer": "another"},
        {"content": "edited"},
        {"grader_spec": "edited"},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_ruling_on_anything_else_does_not_apply(records, other):
    records.answer("old", "a")
    records.recheck(**{"arm": "old", "case": "a", "passed": True} | other)
    assert ruling_on_answer(records) is None


def test_an_earlier_ruling_stands_again_when_its_answer_comes_back(records):
    records.recheck("old", "a", passed=True, reason="first")
    records.recheck("old", "a", passed=False, reason="second", answer="another")
    records.recheck("old", "b", passed=False, reason="third")
    records.answer("old", "a")
    assert ruling_on_answer(records).reason == "first"
    assert [each.reason for each in records.state.units.last_rulings()] == ["second", "third"]


def test_a_units_attempts_include_those_of_its_votes_and_readings():
    votes = (vote("x", 1.0, attempts=[5, 6]), vote("y", 0.0, attempts=[7]))
    assert attempts_of(Answer(**PLACE, attempts=(4,))) == [4]
    assert attempts_of(Grade(**PLACE, attempts=(4,), votes=votes)) == [4, 5, 6, 7]
    assert attempts_of(Pair(**PLACE, readings=(Reading(0, attempts=(8,)),))) == [8]


def test_a_units_cause_is_its_own_or_else_the_first_of_its_parts():
    votes = (vote("x", 1.0), vote("y", "unreadable"), vote("z", "error"))
    assert cause_of(Grade(**PLACE, votes=votes[:1])) is None
    assert cause_of(Grade(**PLACE, votes=votes)) == "unreadable"
    assert cause_of(Grade(**PLACE, votes=votes, cause="filtered")) == "filtered"
    assert cause_of(Pair(**PLACE, readings=(Reading(0, cause="refused"),))) == "refused"
