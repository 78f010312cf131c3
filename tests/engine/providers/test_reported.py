import json
from decimal import Decimal

import pytest

from evalledger.engine.providers.reported import answer_in, parse, search
from evalledger.journal.design import Paths
from evalledger.journal.events import Failure, Reply
from evalledger.journal.usage import Usage

TOKENS = {"input": "i", "output": "o", "cache_read": "c"}


def test_with_no_paths_the_answer_is_all_of_the_output():
    parsed = parse(Paths(), ' {"a": 1}\n')
    assert (parsed.text, parsed.ending, parsed.is_json) == ('{"a": 1}', "complete", False)
    assert (parsed.usage, parsed.reported_cost, parsed.stop_reason) == (None, None, None)


def test_each_path_finds_its_own_thing():
    paths = Paths(
        answer="result.text",
        usage={"input": "tokens[0]", "output": "tokens[1]", "credits": "credits"},
        cost="usd",
        model="model",
        stop_reason="why",
        keep={"trace": "result.trace", "absent": "nothing"},
    )
    output = {
        "result": {"text": "42", "trace": [1]},
        "tokens": [100, 20],
        "credits": 1.5,
        "usd": "0.07",
        "model": "agent-2",
        "why": 3,
    }
    parsed = parse(paths, json.dumps(output))
    assert (parsed.text, parsed.served_model, parsed.stop_reason) == ("42", "agent-2", "3")
    assert parsed.usage == Usage(input=100, output=20)
    assert (parsed.reported_cost, parsed.credits) == (Decimal("0.07"), Decimal("1.5"))
    assert parsed.kept == {"trace": [1], "absent": None}


@pytest.mark.parametrize(
    ("output", "reply"),
    [
        ('{\n"a": "42"\n}', Reply("42")),
        ('starting\n{"a": "log"}\n{"a": "42"}\n', Reply("42")),
        ('{"a": {"b": 1}}', Reply('{"b":1}', is_json=True)),
        ('{"a": 0}', Reply("0", is_json=True)),
        ('{"b": "42"}', None),
        ("not JSON", None),
    ],
)
def test_the_answer_is_found_in_the_whole_output_or_its_last_line(output, reply):
    assert answer_in(Paths(answer="a"), output) == reply


def test_work_whose_answer_cannot_be_found_is_still_a_reply():
    parsed = parse(Paths(answer="misspelt"), '{"answer": "42"}')
    assert (parsed.text, parsed.ending, parsed.failure) == ("", "complete", None)


@pytest.mark.parametrize(
    ("paths", "output", "usage"),
    [
        (TOKENS, {"i": "100", "o": 20.0, "c": 5}, Usage(input=100, output=20, cache_read=5)),
        (TOKENS, {"i": 100, "o": 0}, Usage(input=100)),
        ({"output": "o"}, {"o": 20}, Usage(output=20)),
        (TOKENS, {"i": 100}, None),
        (TOKENS, {"i": 1.5, "o": 20}, None),
        ({"cache_read": "c"}, {"c": 5}, None),
    ],
)
def test_there_is_usage_only_if_every_main_count_that_has_a_path_is_there(paths, output, usage):
    assert parse(Paths(usage=paths), json.dumps(output)).usage == usage


def test_a_job_has_a_reply_only_in_a_status_that_means_done():
    paths = Paths(answer="a", cost="usd", stop_reason="why", status="state", done=("done",))
    assert parse(paths, '{"state": "DONE", "a": "42"}').text == "42"
    assert parse(paths, '{"state": "lost"}').failure.message == 'the job ended as "lost"'
    failed = parse(paths, '{"state": "Failed", "a": "4", "why": "no memory", "usd": 1}')
    assert failed.failure == Failure("server", 'the job ended as "failed" (no memory)')
    assert (failed.ending, failed.reported_cost) == (None, 1)


@pytest.mark.parametrize("path", [None, "", "a > `1`", "abs(a)"])
def test_a_path_that_does_not_suit_the_document_finds_nothing(path):
    assert search(path, {"a": "text"}) is None
