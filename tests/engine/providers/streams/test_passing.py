import json
import random
from dataclasses import replace

import pytest

from evalledger.engine.providers.streams.passing import Passing
from support.streams import (
    ANTHROPIC,
    CHAT,
    CHAT_USAGE,
    DONE,
    ERRORS,
    GEMINI,
    GEMINI_USAGE,
    SAMPLES,
    chat_chunk,
    gemini_chunk,
    split_at_random,
)

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def before_the_end(sample):
    """The end begins with the event that says why the reply stopped."""
    last_events = {"openai-chat": 3, "anthropic": 2}.get(sample.wire, 1)
    return sample.frames()[: len(sample.events) - last_events]


@each_sample
def test_each_event_goes_on_at_once_but_the_last_waits(sample):
    passing = Passing(sample.wire, withholds_usage=False)
    early = before_the_end(sample)
    for frame in early:
        assert passing.feed(frame[:-3]) == b""
        assert passing.feed(frame[-3:]) == frame
        assert not passing.has_ended
    end = b"".join(sample.frames()[len(early) :])
    assert passing.feed(end) == b""
    assert passing.has_ended == (sample.wire != "gemini")
    assert passing.is_whole(connection_lost=False)
    assert passing.rest() == end


@each_sample
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("withholds_usage", [False, True])
def test_any_split_passes_the_same_bytes_less_a_usage_chunk_that_only_we_asked_for(
    sample, newline, withholds_usage
):
    sample = replace(sample, newline=newline)
    expected = sample
    if withholds_usage and sample.wire == "openai-chat":
        expected = sample.of(*sample.events[:-2], DONE)
    body = sample.body()
    splits = [split_at_random(body, random.Random(seed)) for seed in range(6)]
    for chunks in (body.replace(b"\r", b"\r\0").split(b"\0"), *splits):
        passing = Passing(sample.wire, withholds_usage)
        passed = b"".join(map(passing.feed, chunks))
        assert passed == b"".join(before_the_end(sample))
        assert passed + passing.rest() == expected.body()


@pytest.mark.parametrize(
    "chunk",
    [
        chat_chunk({"content": "!"}, "stop", usage=CHAT_USAGE),
        chat_chunk({}, choices=[], prompt_filter_results=[]),
        ERRORS["openai-chat"] | {"usage": CHAT_USAGE},
    ],
)
def test_a_chunk_with_more_in_it_than_usage_is_never_withheld(chunk):
    body = CHAT.of(chunk, DONE).body()
    passing = Passing("openai-chat", withholds_usage=True)
    assert passing.feed(body) + passing.rest() == body


def test_one_choice_goes_on_streaming_after_another_has_finished():
    def chunk(index, reason=None):
        return chat_chunk({}, choices=[{"index": index, "delta": {}, "finish_reason": reason}])

    *early, last = CHAT.of(
        chunk(0), chunk(1), chunk(0, "stop"), chunk(1), chunk(1, "stop")
    ).frames()
    passing = Passing("openai-chat", withholds_usage=False)
    assert [passing.feed(frame) for frame in (*early, last)] == [*early, b""]


def test_a_comment_that_keeps_the_connection_alive_goes_on_at_once():
    assert Passing("openai-chat", withholds_usage=True).feed(b": wait\n") == b": wait\n"


@each_sample
def test_no_prefix_is_whole_or_gives_the_client_an_end(sample):
    early = b"".join(before_the_end(sample))
    passing = Passing(sample.wire, withholds_usage=False)
    passed = b""
    for byte in sample.body().rstrip()[:-1]:
        passed += passing.feed(bytes([byte]))
        assert not passing.is_whole(connection_lost=False)
        assert passing.rest() == b""
    assert passed == early


@each_sample
def test_the_last_blank_line_may_be_missing_unless_the_connection_was_lost(sample):
    passing = Passing(sample.wire, withholds_usage=False)
    passed = passing.feed(sample.body().rstrip())
    assert not passing.is_whole(connection_lost=True)
    assert passing.is_whole(connection_lost=False)
    assert passed + passing.rest() == sample.body().rstrip()


@each_sample
def test_a_connection_lost_after_the_last_event_spoils_only_a_stream_with_no_end_marker(sample):
    passing = Passing(sample.wire, withholds_usage=False)
    passing.feed(sample.body())
    has_marker = sample.wire != "gemini"
    assert passing.is_whole(connection_lost=True) == has_marker
    assert bool(passing.rest()) == has_marker


@each_sample
def test_an_error_goes_on_at_once_and_the_stream_is_not_whole(sample):
    frames = sample.of(*sample.events[:3], ERRORS[sample.wire]).frames()
    passing = Passing(sample.wire, withholds_usage=False)
    assert passing.feed(b"".join(frames)) == b"".join(frames[:4])
    assert not passing.is_whole(connection_lost=False)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("last_newline", [b"\n", b""])
def test_geminis_bare_error_reaches_the_client_and_a_finish_before_it_does_not(
    indent, last_newline
):
    error = json.dumps(ERRORS["gemini"], indent=indent).encode() + last_newline
    passing = Passing("gemini", withholds_usage=False)
    passed = passing.feed(GEMINI.body() + error)
    assert not passing.is_whole(connection_lost=False)
    assert passed + passing.rest() == b"".join(before_the_end(GEMINI)) + error


def test_a_gateways_done_is_no_end_in_another_format():
    passing = Passing("anthropic", withholds_usage=False)
    assert b"DONE" not in passing.feed(ANTHROPIC.of(*ANTHROPIC.events[:3], DONE).body())
    assert not passing.is_whole(connection_lost=False)


def test_gemini_is_whole_only_once_each_candidate_has_finished():
    begun = [gemini_chunk({"text": "a"}, index=index) for index in (0, 1)]
    passing = Passing("gemini", withholds_usage=False)
    passing.feed(GEMINI.of(*begun, gemini_chunk(finishReason="STOP")).body())
    assert not passing.is_whole(connection_lost=False)
    passing.feed(GEMINI.of(gemini_chunk(index=1, finishReason="MAX_TOKENS")).body())
    assert passing.is_whole(connection_lost=False)


def test_gemini_is_not_whole_if_the_usage_after_its_finish_is_cut():
    passing = Passing("gemini", withholds_usage=False)
    passing.feed(GEMINI.of(*GEMINI.events, {"usageMetadata": GEMINI_USAGE}).body()[:-10])
    assert not passing.is_whole(connection_lost=False)


def test_a_reply_in_one_piece_waits_as_a_whole():
    passing = Passing("gemini", withholds_usage=False)
    body = json.dumps(GEMINI.events[-1]).encode()
    assert passing.feed(body) == b""
    assert passing.is_whole(connection_lost=False)
    assert passing.rest() == body


def test_an_error_after_a_finish_goes_on_whole_when_its_last_line_end_is_split():
    """A client that has only the CR waits for more, and would never see the error."""
    *_, finish, error = GEMINI.of(*GEMINI.events, ERRORS["gemini"]).frames()
    passing = Passing("gemini", withholds_usage=False)
    assert passing.feed(finish[:-1]) + passing.feed(b"\n") == b""
    assert passing.feed(error[:-1]) + passing.feed(b"\n") == error
