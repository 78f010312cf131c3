import json
import random
from dataclasses import replace

import pytest

from evalledger.engine.providers.streams.framing import Framer
from support.streams import DONE, GEMINI_ARRAY, SAMPLES, split_at_random


def frames_of(wire, chunks):
    framer = Framer(wire)
    frames = [frame for chunk in chunks for frame in framer.feed(chunk)]
    return [*frames, framer.tail()]


def bytewise(body):
    return [bytes([byte]) for byte in body]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_split_gives_the_same_events_and_loses_no_byte(name, newline):
    sample = replace(SAMPLES[name], newline=newline)
    body = "\ufeff\r\n".encode() + sample.body()
    splits = [split_at_random(body, random.Random(seed)) for seed in range(6)]
    for chunks in ([body], bytewise(body), *splits):
        frames = frames_of(sample.wire, chunks)
        assert b"".join(frame.raw for frame in frames) == body
        texts = [frame.data.decode() for frame in frames if frame.data]
        assert [text if text == DONE else json.loads(text) for text in texts] == sample.events


@pytest.mark.parametrize(
    ("event", "name", "data"),
    [
        (b"data:1\n\n", b"", b"1"),
        (b"data: [1,\ndata:  2]\n\n", b"", b"[1,\n 2]"),
        (b"id: 7\nretry: 5\nevent:ping\n: a comment\ndata: 1\n\n", b"ping", b"1"),
        (b": a comment\ndata: 1\r\n\n", b"", b"1"),
    ],
)
def test_fields_are_read_as_server_sent_events_define_them(event, name, data):
    frames = frames_of("anthropic", bytewise(event))
    assert [(frame.name, frame.data) for frame in frames if frame.data] == [(name, data)]


def test_an_arrays_element_is_a_frame_as_soon_as_it_closes():
    framer = Framer("gemini")
    for raw in GEMINI_ARRAY.frames():
        assert framer.feed(raw[:-1]) == []
        (frame,) = framer.feed(raw[-1:])
        assert frame.raw == raw
    assert frame.closes_array


@pytest.mark.parametrize(
    ("wire", "body"),
    [("gemini", b'{"a": 1}\n\n'), ("openai-chat", b"[{}]"), ("anthropic", b"database is down\n\n")],
)
def test_a_body_that_is_no_stream_stays_in_one_piece(wire, body):
    assert [frame.data for frame in frames_of(wire, bytewise(body))] == [body]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-embeddings"])
def test_a_byte_order_mark_that_comes_a_byte_at_a_time_is_no_part_of_a_document(wire):
    framer = Framer(wire)
    for byte in b"\r\n\xef\xbb\xbf{}":
        framer.feed(bytes([byte]))
    assert framer.tail().data == b"{}"
