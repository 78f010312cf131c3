import json

import pytest

from evalledger.engine.queries.repeated_parts import Repeated
from evalledger.engine.queries.transcripts import transcript_of
from evalledger.journal.events import Exchange
from evalledger.projections.formatting import to_json
from evalledger.projections.views.details.program_calls import ProgramCalls
from support.relayed_records import BUSY, RelayedRecords, said, turn

SYSTEM = turn("system", "Be brief.")


@pytest.fixture
def records():
    return RelayedRecords.running()


def calls_of(records):
    (made,) = ProgramCalls(records.state).of_run(1)
    return transcript_of(records.state.ledger, records.texts, made).calls


def news(records):
    return [[part.text for part in call.sent] for call in calls_of(records)]


def chat(records, history, asked, answer, before=()):
    history.append(turn("user", asked))
    records.relay([*before, *history], said(answer))
    history.append(turn("assistant", answer))


def test_each_turn_shows_only_what_it_adds_even_if_that_was_said_before(records):
    history = [SYSTEM]
    for asked in ("Go", "Yes", "Yes", "Yes"):
        chat(records, history, asked, "Sure?")
    assert news(records) == [["Be brief.", "Go"], ["Yes"], ["Yes"], ["Yes"]]
    parts = {"system": 1, "user": 3, "assistant": 3}
    assert calls_of(records)[3].repeated == Repeated(3, "conversation", parts)


def test_conversations_that_take_turns_each_go_on_from_their_own_last_call(records):
    one, other = [SYSTEM], [SYSTEM]
    for number in "12":
        chat(records, one, f"a{number}", f"A{number}")
        chat(records, other, f"b{number}", f"B{number}")
    assert news(records) == [["Be brief.", "a1"], ["b1"], ["a2"], ["b2"]]
    repeated = [(call.repeated.call, call.repeated.extent) for call in calls_of(records)[1:]]
    assert repeated == [(1, "some"), (1, "conversation"), (2, "conversation")]


def test_changing_system_text_and_dropped_turns_do_not_make_old_turns_new(records):
    history = []
    for number in range(4):
        chat(records, history, "Go on", f"Step {number}", [turn("system", f"It is 9:0{number}.")])
        del history[:-4]
    assert news(records) == [[f"It is 9:0{number}.", "Go on"] for number in range(4)]
    assert calls_of(records)[3].repeated.extent == "some"


def test_a_retry_adds_nothing(records):
    records.relay([SYSTEM], BUSY)
    records.relay([SYSTEM], said("Hi"))
    failed, retry = calls_of(records)
    assert (failed.status, failed.error, failed.reply) == (429, "HTTP 429: Slow down.", [])
    assert (retry.sent, retry.repeated.extent, retry.ending) == ([], "request", "complete")


def test_a_reply_sent_back_in_a_frameworks_own_way_is_not_new_and_a_result_is_named(records):
    def calling(id, arguments):
        return [{"id": id, "function": {"name": "weather", "arguments": arguments}}]

    asked = turn("user", "Rain?")
    records.relay([asked], said("Wait.\n", reasoning="Hmm.", tool_calls=calling("1", '{"a":"é"}')))
    echo = turn("assistant", "Wait.", tool_calls=calling("own", json.dumps({"a": "é"})))
    records.relay([asked, echo, turn("tool", "No", tool_call_id="own")], said("No."))
    second = calls_of(records)[1]
    assert [(part.name, part.text) for part in second.sent] == [("weather", "No")]
    assert second.repeated.extent == "conversation"


def test_every_turn_of_a_conversation_that_the_provider_keeps_is_new(records):
    def reply(id):
        output = [{"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"}]
        return Exchange(200, body=json.dumps({"id": id, "status": "completed", "output": output}))

    result = [{"type": "function_call_output", "call_id": "c", "output": "Nothing"}]
    for previous, own in ((None, "r1"), ("r1", "r2"), ("r2", "r3")):
        body = {"instructions": "Be brief.", "previous_response_id": previous, "input": result}
        records.relay(body, reply(own), wire="openai-responses")
    assert news(records)[2] == ["response r2, of call 2", "Nothing"]
    assert calls_of(records)[2].sent[1].name == "look"


def steps(first, last):
    return "".join(f"Step {n} found that the answer is not {n * 7}.\n" for n in range(first, last))


def test_one_text_that_grows_shows_what_was_added_wherever_that_is(records):
    for number, last in enumerate((20, 21, 22)):
        records.relay([turn("user", f"Try {number}\n{steps(0, last)}What next?")], said("More."))
    mark = f"[... {len(steps(0, 21))} characters as in call 2 ...]"
    assert news(records)[2] == [f"Try 2\n{mark}\n{steps(21, 22)}What next?"]


def test_a_change_inside_a_long_text_is_shown(records):
    text = steps(0, 40)
    records.relay([turn("user", text)], said("More."))
    records.relay([turn("user", text.replace("not 140", "now 140"))], said("More."))
    assert news(records)[1][0].splitlines()[1:-1] == ["Step 20 found that the answer is now 140."]


@pytest.mark.parametrize("form", ["turns", "one text", "one line of JSON"])
def test_twice_the_turns_make_about_twice_the_transcript(form):
    def size(turns):
        records = RelayedRecords.running()
        history = []
        for number in range(turns):
            history.append(turn("user", steps(number * 20, number * 20 + 20)))
            text = json.dumps(history)
            if form == "one text":
                text = "".join(each["content"] for each in history)
            records.relay(history if form == "turns" else [turn("user", text)], said("More."))
        return len(to_json(calls_of(records)))

    assert size(30) < 2.1 * size(15)
