import pytest

from evalledger.journal.events import Reply
from evalledger.projections.folds.texts import Texts, as_text
from support.records import Records, content_of


@pytest.fixture
def records():
    return Records.running()


def unit_at(records, position):
    return records.read(position).event.unit


def test_an_answer_is_read_from_its_unit_unless_it_is_a_reply(records):
    attempt = records.pay()
    own = records.answer("old", "a", value={"total": 42}, attempts=(attempt,))
    reply = records.answer("old", "b", value=None, attempts=(attempt,), is_reply=True)
    assert records.texts.answer(unit_at(records, own)) == {"total": 42}
    assert records.texts.answer(unit_at(records, reply)) == f"reply to {attempt}"


@pytest.mark.parametrize(("is_json", "expected"), [(True, [1, 2]), (False, "[1, 2]")])
def test_a_reply_is_data_only_if_it_says_so(records, is_json, expected):
    attempt = records.start()
    records.settle(attempt, reply=Reply("[1, 2]", is_json=is_json))
    position = records.answer("old", "a", attempts=(attempt,), is_reply=True)
    assert records.texts.answer(unit_at(records, position)) == expected


def test_checks_see_text_as_it_is_and_data_as_compact_json():
    assert as_text('say "é"') == 'say "é"'
    assert as_text({"a": ["é", None]}) == '{"a":["é",null]}'


def test_a_completion_is_found_by_its_attempt_and_a_saved_reply_by_its_call(records):
    failed = records.start(call="x")
    assert records.texts.completion(failed) is None
    records.void(failed)
    assert records.texts.completion(failed).outcome == "void"
    assert records.texts.saved_reply("x") is None
    paid = records.pay(call="x")
    assert records.texts.saved_reply("x").attempt == paid


def test_cases_frozen_together_are_read_together(records):
    first, second = records.freeze_cases("ab"), records.freeze_cases("c")
    asked = []

    def read(position):
        asked.append(position)
        return records.read(position)

    texts = Texts(records.state, read)
    for case in "abca":
        assert texts.fields(content_of(case)) == {"answer": f"field of {case}"}
    assert asked == [first, second, first]
