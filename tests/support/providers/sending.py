"""Puts a reply on the wire, with the waits and faults that the script chose."""

from .exchange import Behaviour, compact
from .vendors import GOOGLE


class Sender:
    def __init__(self, connection, closed):
        self.behaviour = Behaviour()
        self.headers = {}
        self._connection = connection
        self._closed = closed

    def json(self, status, value):
        behaviour = self.behaviour
        body = compact(value).encode() if behaviour.body is None else behaviour.body
        self._sleep(behaviour.delay)
        self._wait_for_gate()
        if behaviour.drop_after == 0:
            self._drop()
        self._start(status, {"content-type": "application/json", "content-length": len(body)})
        if behaviour.drop_after is not None:
            self._connection.wfile.write(body[: len(body) // 2])
            self._drop()
        self._connection.wfile.write(body)

    def file(self, content, midway, is_cut):
        half = len(content) // 2
        self._start(200, {"content-type": "application/binary", "content-length": len(content)})
        self._connection.wfile.write(content[:half])
        midway()
        if is_cut:
            self._drop()
        self._connection.wfile.write(content[half:])

    def stream(self, vendor, format, reply):
        behaviour = self.behaviour
        events = list(format.events(reply))
        events = events[: behaviour.cut_after][: behaviour.drop_after][: behaviour.error_after]
        if behaviour.error_after is not None:
            events.append(format.error_event(reply, len(events)))

        if vendor is GOOGLE and reply.request.query.get("alt") != "sse":
            kind = "application/json; charset=UTF-8"
            chunks = _as_array(events, behaviour)
        else:
            kind = "text/event-stream; charset=utf-8"
            chunks = _as_sse(events, behaviour, vendor)

        self._sleep(behaviour.delay)
        self._start(200, {"content-type": kind, "transfer-encoding": "chunked"})
        for position, (event, chunk) in enumerate(zip(events, chunks, strict=True)):
            if position:
                self._sleep(behaviour.chunk_delay)
            self._write_chunk(chunk.encode())
            if event.content:
                self._wait_for_gate()
        if behaviour.drop_after is not None:
            self._drop()
        self._write_chunk(b"")

    def _start(self, status, headers):
        chosen = {name.lower(): value for name, value in self.behaviour.headers.items()}
        self._connection.send_response(status)
        for name, value in (headers | self.headers | chosen).items():
            self._connection.send_header(name, str(value))
        self._connection.end_headers()

    def _write_chunk(self, data):
        self._connection.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _sleep(self, seconds):
        if seconds and self._closed.wait(seconds):
            self._drop()

    def _wait_for_gate(self):
        gate = self.behaviour.gate
        while gate and not gate.wait(0.05):
            if self._closed.is_set():
                self._drop()

    def _drop(self):
        raise ConnectionAbortedError  # The listener closes the socket.


def _as_sse(events, behaviour, vendor):
    chunks = []
    for event in events:
        name = f"event: {event.name}\n" if event.name else ""
        chunks.append(f"{name}data: {event.text()}{vendor.event_end}")
    if vendor is GOOGLE and behaviour.error_after is not None and behaviour.other_error_form:
        chunks[-1] = f"{events[-1].text()}\n"
    return chunks


def _as_array(events, behaviour):
    chunks = []
    for event in events:
        before = ",\r\n" if chunks else "["
        chunks.append(f"{before}{event.text()}\n")
    if behaviour.cut_after is None and behaviour.drop_after is None:
        chunks[-1] += "]"
    return chunks
