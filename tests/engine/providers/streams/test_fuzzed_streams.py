"""Any bytes, and real streams that are damaged, split and cut anywhere."""

import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from evalledger.engine.providers.completion import complete
from evalledger.engine.providers.streams.assembly import assemble, is_stream
from evalledger.engine.providers.streams.framing import Framer
from evalledger.engine.providers.streams.passing import Passing
from evalledger.journal import chain
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Exchange
from support import fuzzing
from support.relayed_records import PRICE
from support.streams import DONE, ERRORS, SAMPLES

WORDS = fuzzing.words_in([*(each.events for each in SAMPLES.values()), *ERRORS.values()])
WORDS |= {"cost", "refusal", "promptFeedback", "blockReason", "response.failed", "service_tier"}
WORDS |= {"logprobs", "reasoning_details", "citation", "groundingMetadata", "server_tool_use"}
PIECES = (
    *(
        b"\n",
        b"\r",
        b"\r\n",
        b"\n\n",
        b"\r\n\r\n",
        b" ",
        b":",
        b"data:",
        b"data: ",
        b"event: error",
    ),
    *(b"[DONE]", b"{", b"}", b"[", b"]", b",", b'"', b"\\", b"\xef\xbb\xbf", b"\xff", b"\xc2\xa0"),
    *(b'{"error":{"message":"No"}}', b'{"usage":{"prompt_tokens":1}}', b"[" * 2000, b"9" * 5000),
)

samples = st.builds(
    lambda sample, newline: replace(sample, newline=newline),
    st.sampled_from(list(SAMPLES.values())),
    st.sampled_from(("\n", "\r\n", "\r")),
)
splits = st.lists(fuzzing.places(), max_size=6)


def damaged(sample, error_at, changes, splices):
    events = list(sample.events)
    if error_at is not None:
        events.insert(error_at, ERRORS[sample.wire])
    texts = []
    for event in fuzzing.changed(events, changes):
        texts.append(DONE if event == DONE else json.dumps(event))
    if sample.as_array:
        body = f"[{','.join(texts)}]"
    else:
        body = "".join(f"data: {text}{sample.newline * 2}" for text in texts)
    return sample.wire, fuzzing.spliced(body.encode(), splices)


wires = st.sampled_from([*ERRORS, "openai-embeddings"])
error_places = st.none() | st.integers(-3, 20)
streams = st.one_of(
    st.builds(damaged, samples, st.none(), fuzzing.changes(WORDS), st.just([])),
    st.builds(damaged, samples, error_places, fuzzing.changes(WORDS), fuzzing.splices(PIECES)),
    st.tuples(wires, st.lists(st.sampled_from(PIECES) | st.binary(max_size=8)).map(b"".join)),
)


def passed_on(wire, chunks, withholds_usage=False, connection_lost=False):
    """All that the program gets, and whether it is told that this is the whole."""
    passing = Passing(wire, withholds_usage)
    at_once = b"".join(map(passing.feed, chunks))
    is_whole = passing.is_whole(connection_lost)
    return at_once + passing.rest(), is_whole


def booked(wire, body, connection_lost):
    endpoint = FrozenEndpoint("m", "openai-compatible", wire, "m", "identity", PRICE, relayed=True)
    exchange = Exchange(200, {}, body.decode(errors="replace"), "lost" if connection_lost else "")
    return complete(endpoint, 1, 0, 0, exchange)


@fuzzing.examples(40)
@given(streams, splits, st.booleans(), st.booleans())
def test_what_is_passed_on_does_not_depend_on_the_chunks(stream, places, withholds, is_lost):
    wire, body = stream
    in_one_piece = passed_on(wire, [body], withholds, is_lost)
    inside_each_line_end = body.replace(b"\r", b"\r<split>").split(b"<split>")
    for chunks in (fuzzing.split_at(body, places), inside_each_line_end):
        assert passed_on(wire, chunks, withholds, is_lost) == in_one_piece
        framer = Framer(wire)
        frames = [frame.raw for chunk in chunks for frame in framer.feed(chunk)]
        assert b"".join(frames) + framer.tail().raw == body


@fuzzing.examples(60)
@given(streams, st.booleans())
def test_any_reply_is_booked_and_the_journal_agrees_with_the_program(stream, is_lost):
    wire, body = stream
    completion = booked(wire, body, is_lost)
    chain.seal(chain.GENESIS.decode(), 2, 0, completion)
    assert completion.outcome != "void"
    assert completion.cost is None or completion.cost >= 0
    assert (completion.reply is None) != (completion.failure is None)
    if is_stream(wire, completion.exchange.body):
        _, is_whole = passed_on(wire, [body], connection_lost=is_lost)
        assert is_whole == assemble(wire, completion.exchange.body, is_lost).is_whole
        if not is_whole:
            assert (completion.outcome, completion.reply) == ("unknown", None)


@fuzzing.examples(60)
@given(samples, fuzzing.places(), splits, st.booleans())
def test_a_cut_stream_is_never_complete(sample, place, places, is_lost):
    whole = sample.body().rstrip()
    body = whole[: place % len(whole)]
    passed, is_whole = passed_on(sample.wire, fuzzing.split_at(body, places), False, is_lost)
    assert not is_whole
    assert body.startswith(passed)
    completion = booked(sample.wire, body, is_lost)
    assert (completion.outcome, completion.reply) == ("unknown", None)
