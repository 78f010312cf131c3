import json

import pytest

from evalledger.engine.providers.formats.openai_chat import CHAT
from evalledger.engine.providers.formats.openai_responses import RESPONSES
from evalledger.engine.providers.wire import Ask, Message
from evalledger.journal.events import Failure
from evalledger.journal.usage import Usage

MESSAGES = [Message.of_text("system", "Be brief"), Message.of_text("user", "Hi")]
SENT = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object"}
NAMED_SCHEMA = {"name": "verdict", "strict": True, "schema": SCHEMA}


def ask(**options):
    return Ask("gpt", MESSAGES, "max_completion_tokens", 50, **options)


def assert_same_bytes(body, expected):
    assert json.dumps(body) == json.dumps(expected)


def chat_reply(finish_reason, **message):
    return CHAT.parse({"choices": [{"message": message, "finish_reason": finish_reason}]})


def said(*parts, **more):
    return {"type": "message", "content": list(parts), **more}


@pytest.mark.parametrize(("wire", "path"), [(CHAT, "/chat/completions"), (RESPONSES, "/responses")])
def test_the_route_is_added_once_and_the_key_is_a_bearer_token(wire, path):
    assert wire.route("/v1", "gpt") == wire.route(f"/v1{path}", "gpt") == f"/v1{path}"
    assert wire.headers("key") == {"authorization": "Bearer key"}
    assert wire.headers(None) == {}


def test_a_chat_body_has_the_providers_name_for_the_cap_and_then_the_params():
    assert_same_bytes(
        CHAT.body(ask(), {"temperature": 0}),
        {"model": "gpt", "messages": SENT, "max_completion_tokens": 50, "temperature": 0},
    )


def test_a_responses_body_has_its_own_names():
    assert_same_bytes(
        RESPONSES.body(ask(), {"temperature": 0}),
        {"model": "gpt", "input": SENT, "max_output_tokens": 50, "temperature": 0},
    )


def test_a_schema_is_sent_to_a_provider_that_takes_one():
    judging = ask(schema=SCHEMA, structured="json_schema")
    assert_same_bytes(
        CHAT.body(judging, {})["response_format"],
        {"type": "json_schema", "json_schema": NAMED_SCHEMA},
    )
    assert_same_bytes(
        RESPONSES.body(judging, {})["text"], {"format": {"type": "json_schema", **NAMED_SCHEMA}}
    )


def test_a_provider_that_takes_no_schema_is_asked_for_any_object():
    judging = ask(schema=SCHEMA, structured="json_object")
    assert CHAT.body(judging, {})["response_format"] == {"type": "json_object"}
    assert RESPONSES.body(judging, {})["text"] == {"format": {"type": "json_object"}}


@pytest.mark.parametrize("wire", [CHAT, RESPONSES])
@pytest.mark.parametrize("options", [{"schema": SCHEMA}, {"structured": "json_schema"}])
def test_json_is_asked_for_only_with_both_a_schema_and_a_way_to_send_it(wire, options):
    assert wire.body(ask(**options), {}) == wire.body(ask(), {})


def test_the_users_response_format_replaces_ours_whole():
    judging = ask(schema=SCHEMA, structured="json_schema")
    body = CHAT.body(judging, {"response_format": {"type": "text"}})
    assert body["response_format"] == {"type": "text"}


def test_the_output_cap_is_read_from_the_body_that_will_be_sent():
    assert CHAT.output_cap({"max_tokens": 7}) == 7
    assert CHAT.output_cap({"max_tokens": 7, "max_completion_tokens": 9}) == 9
    assert CHAT.output_cap({"max_output_tokens": 7}) is None
    assert RESPONSES.output_cap({"max_output_tokens": 7, "max_tokens": 9}) == 7


@pytest.mark.parametrize(
    ("wire", "counts"),
    [
        (CHAT, {"prompt_tokens": 10, "completion_tokens": 3}),
        (RESPONSES, {"input_tokens": 10, "output_tokens": 3}),
    ],
)
def test_what_was_billed_is_read_even_from_a_body_with_no_reply(wire, counts):
    body = {"id": "r1", "model": "gpt-1", "service_tier": "flex", "usage": counts | {"cost": 2}}
    parsed = wire.parse(body)
    assert parsed.ending is None
    assert parsed.usage == Usage(input=10, output=3)
    assert parsed.reported_cost == 2
    assert parsed.tier == {"service_tier": "flex"}
    assert (parsed.reply_id, parsed.served_model) == ("r1", "gpt-1")


@pytest.mark.parametrize(
    ("finish_reason", "message", "text", "ending"),
    [
        ("stop", {"content": "Yes"}, "Yes", "complete"),
        (None, {"content": "Yes"}, "Yes", "complete"),
        (
            "stop",
            {"content": [{"text": "Y"}, {"thinking": "?"}, {"text": "es"}]},
            "Yes",
            "complete",
        ),
        ("length", {}, "", "truncated"),
        ("content_filter", {"content": "Ye"}, "Ye", "filtered"),
        ("stop", {"content": None, "refusal": "No"}, "No", "refused"),
        ("length", {"refusal": "N"}, "N", "truncated"),
    ],
)
def test_a_chat_reply_gives_its_text_and_how_it_ended(finish_reason, message, text, ending):
    parsed = chat_reply(finish_reason, **message)
    assert (parsed.text, parsed.ending, parsed.failure) == (text, ending, None)
    assert parsed.stop_reason == finish_reason


def test_only_the_first_choice_is_the_reply():
    choices = [{"message": {"content": text}} for text in ("first", "second")]
    assert CHAT.parse({"choices": choices}).text == "first"


@pytest.mark.parametrize("finish_reason", ["error", "insufficient_system_resource"])
def test_a_chat_reply_that_the_provider_broke_off_is_a_failure(finish_reason):
    parsed = chat_reply(finish_reason, content="Half an ans")
    assert (parsed.ending, parsed.failure) == (None, Failure("server", "the reply was cut off"))


def test_an_error_inside_a_choice_is_a_failure_in_its_own_words():
    choice = {"message": {"content": "Half"}, "error": {"message": "upstream died"}}
    assert CHAT.parse({"choices": [choice]}).failure == Failure("server", "upstream died")


@pytest.mark.parametrize(
    ("status", "reason", "part", "ending"),
    [
        ("completed", None, {"text": "Words"}, "complete"),
        ("completed", None, {"refusal": "Words"}, "refused"),
        ("incomplete", "max_output_tokens", {"text": "Words"}, "truncated"),
        ("incomplete", "content_filter", {"text": "Words"}, "filtered"),
    ],
)
def test_a_response_gives_its_text_and_how_it_ended(status, reason, part, ending):
    body = {"status": status, "incomplete_details": {"reason": reason}, "output": [said(part)]}
    parsed = RESPONSES.parse(body)
    assert (parsed.text, parsed.ending, parsed.stop_reason) == ("Words", ending, reason or status)


def test_reasoning_is_never_the_answer_and_commentary_only_when_there_is_no_other():
    reasoning = {"type": "reasoning", "content": [{"text": "Hm"}]}
    commentary = said({"text": "Looking"}, phase="commentary")
    answer = [said({"text": "4"}, {"text": "2"}), said({"text": "!"})]
    assert RESPONSES.parse({"output": [reasoning, commentary, *answer]}).text == "42!"
    assert RESPONSES.parse({"output": [reasoning, commentary]}).text == "Looking"


@pytest.mark.parametrize("status", ["failed", "cancelled"])
def test_a_response_that_failed_holds_no_reply(status):
    assert RESPONSES.parse({"status": status, "output": [said({"text": "Half"})]}).ending is None


@pytest.mark.parametrize("status", ["queued", "in_progress"])
def test_background_mode_is_a_mistake_in_the_settings(status):
    parsed = RESPONSES.parse({"status": status, "output": []})
    assert (parsed.ending, parsed.failure.kind) == (None, "config")
