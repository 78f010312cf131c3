"""Cuts a reply's bytes into frames, however they were split on the way.

A frame is a server-sent event, an element of Gemini's JSON array, or something between them. The
frames' bytes and then the tail's add up to exactly what was fed, which no SSE library offers.
"""

import re
from typing import Literal

from msgspec import Struct

Shape = Literal["events", "array", "document"]
"""A document is a body that is no stream."""

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_LEADING_SPACE = re.compile(rb"(?:[ \t\r\n]|\xef\xbb\xbf)*+")
_LINE_OPENINGS = (b"data:", b"event:", b"id:", b"retry:", b":")
_BRACKET_OR_QUOTE = re.compile(rb'["\[\]{}]')
_INSIDE_OF_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)


class Frame(Struct):
    raw: bytes
    data: bytes = b""
    name: bytes = b""
    """An event's `event` field."""
    closes_array: bool = False
    is_overhang: bool = False
    """It is the LF of a CRLF, and its CR ended the frame before."""


def shape_of(wire: str, opening: bytes) -> Shape | None:
    """From a body's first bytes after any space. None if there are too few to tell."""
    if wire == "openai-embeddings":
        return "document"
    if opening.startswith(_LINE_OPENINGS):
        return "events"
    if wire == "gemini" and opening.startswith(b"["):
        return "array"
    if any(each.startswith(opening) for each in (*_LINE_OPENINGS, _BYTE_ORDER_MARK)):
        return None
    return "document"


class Framer:
    def __init__(self, wire: str) -> None:
        self.shape: Shape | None = None
        self._wire = wire
        self._opening = b""
        self._splitter: _Events | _Array | _Document | None = None

    def feed(self, chunk: bytes) -> list[Frame]:
        """The frames that this chunk completes."""
        if self._splitter is not None:
            return self._splitter.feed(chunk)
        received = self._opening + chunk
        start = _end_of(_LEADING_SPACE, received, 0)
        frames = [Frame(received[:start])] if start else []
        self._opening = received[start:]
        self.shape = shape_of(self._wire, self._opening)
        may_be_more_space = _BYTE_ORDER_MARK.startswith(self._opening)
        if self.shape is None or may_be_more_space:
            return frames
        self._splitter = _SPLITTERS[self.shape]()
        return frames + self._splitter.feed(self._opening)

    def tail(self) -> Frame:
        """What has come since the last frame, read as if the body ended here."""
        if self._splitter is None:
            return Frame(self._opening)
        return self._splitter.tail()


class _Events:
    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._open_line: list[bytes] = []
        self._ended_in_cr = False

    def feed(self, chunk: bytes) -> list[Frame]:
        frames: list[Frame] = []
        if not chunk:
            return frames
        pieces = chunk.splitlines(keepends=True)  # For bytes, exactly SSE's three line endings.
        if self._ended_in_cr and pieces[0] == b"\n":
            del pieces[0]
            if self._lines:
                self._lines[-1] += b"\n"
            else:
                frames.append(Frame(b"\n", is_overhang=True))
        self._ended_in_cr = chunk.endswith(b"\r")

        for piece in pieces:
            self._open_line.append(piece)
            if not piece.endswith((b"\n", b"\r")):
                break
            line = b"".join(self._open_line)
            self._open_line.clear()
            self._lines.append(line)
            if self._ends_frame(line):
                frames.append(_event_of(self._lines))
                self._lines = []
        return frames

    def _ends_frame(self, line: bytes) -> bool:
        if line.startswith((b"\n", b"\r")):
            return True
        first = self._lines[0]
        if first.startswith(b"{"):
            # Gemini writes an error as bare JSON, indented or not, with no blank line after it.
            return line.startswith((b"{", b"}")) and line.rstrip().endswith(b"}")
        return first.startswith(b":")  # A comment between events keeps the connection alive.

    def tail(self) -> Frame:
        return _event_of([*self._lines, b"".join(self._open_line)])


def _event_of(lines: list[bytes]) -> Frame:
    raw = b"".join(lines)
    if raw.startswith(b"{"):
        return Frame(raw, raw)
    name = b""
    data: list[bytes] = []
    for line in lines:
        if line.startswith(b"data:"):
            data.append(line[5:].rstrip(b"\r\n").removeprefix(b" "))
        elif line.startswith(b"event:"):
            name = line[6:].strip()
    return Frame(raw, b"\n".join(data), name)


class _Array:
    """An element's frame starts with the bracket or comma before it."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._scanned = 0
        self._element_start = 0
        self._depth = 0
        self._in_string = False
        self._is_closed = False

    def feed(self, chunk: bytes) -> list[Frame]:
        self._buffer += chunk
        frames: list[Frame] = []
        while not self._is_closed and (bracket := self._next_bracket()):
            if bracket in b"[{":
                self._depth += 1
                if self._depth == 2:
                    self._element_start = self._scanned - 1
                continue
            self._depth -= 1
            if self._depth == 1:
                raw = self._take_scanned()
                frames.append(Frame(raw, raw[self._element_start :]))
            elif self._depth == 0:
                self._is_closed = True
                frames.append(Frame(self._take_scanned(), closes_array=True))
        return frames

    def _next_bracket(self) -> bytes | None:
        """Outside any string. None once all that has come is scanned."""
        while True:
            if self._in_string:
                end = _end_of(_INSIDE_OF_STRING, self._buffer, self._scanned)
                if not self._buffer.startswith(b'"', end):
                    self._scanned = end  # A last backslash waits for what it escapes.
                    return None
                self._scanned = end + 1
                self._in_string = False
            found = _BRACKET_OR_QUOTE.search(self._buffer, self._scanned)
            if found is None:
                self._scanned = len(self._buffer)
                return None
            self._scanned = found.end()
            if found[0] != b'"':
                return bytes(found[0])
            self._in_string = True

    def _take_scanned(self) -> bytes:
        raw = bytes(self._buffer[: self._scanned])
        del self._buffer[: self._scanned]
        self._scanned = 0
        return raw

    def tail(self) -> Frame:
        return Frame(bytes(self._buffer))


class _Document:
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Frame]:
        self._chunks.append(chunk)
        return []

    def tail(self) -> Frame:
        raw = b"".join(self._chunks)
        return Frame(raw, raw)


_SPLITTERS = {"events": _Events, "array": _Array, "document": _Document}


def _end_of(pattern: re.Pattern[bytes], text: bytes | bytearray, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
