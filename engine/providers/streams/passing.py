"""What of a stream goes on to the client, and when.

Each event goes as soon as it is whole, in the bytes that it came in. The end waits until the
journal has the completion, so that a program never acts on a reply that a crash could lose. A
stream that was cut short gets no end at all, since clients take a tidy one for a whole reply.
"""

from typing import Literal

from .framing import Frame, Framer
from .progress import End, Event, Progress

_Fate = Literal["passed", "held", "left out"]


class Passing:
    def __init__(self, wire: str, withholds_usage: bool) -> None:
        """`withholds_usage`: we asked for a chat stream's usage, and the program did not."""
        self._withholds_usage = withholds_usage and wire == "openai-chat"
        self._framer = Framer(wire)
        self._progress = Progress(wire)
        self._held: list[bytes] = []
        self._last_fate: _Fate = "passed"
        self._connection_lost = False

    @property
    def has_ended(self) -> bool:
        """The last event has come. Never so for Gemini, where only the end of the body tells."""
        return self._progress.has_ended

    def feed(self, chunk: bytes) -> bytes:
        """What may be passed on at once. The chunk may be split anywhere."""
        passed: list[bytes] = []
        for frame in self._framer.feed(chunk):
            # An overhang is the last byte of the frame before, and goes wherever that went.
            if not frame.is_overhang:
                self._last_fate = self._fate_of(self._progress.read(frame))
            if self._last_fate == "held":
                self._held.append(frame.raw)
            elif self._last_fate == "passed":
                passed.append(frame.raw)
        return b"".join(passed)

    def is_whole(self, connection_lost: bool) -> bool:
        """Ask this before `rest`, which goes by what was last said of the connection."""
        self._connection_lost = connection_lost
        return self._end(self._framer.tail()).is_whole

    def rest(self) -> bytes:
        """What was held back. Of a stream that is not whole, only a last, unterminated error."""
        tail = self._framer.tail()
        end = self._end(tail)
        if end.is_whole:
            return b"".join(self._held) + tail.raw
        if end.tail.error is not None and end.tail.fields:
            return tail.raw
        return b""

    def _end(self, tail: Frame) -> End:
        return self._progress.at_end(self._framer.shape, tail, self._connection_lost)

    def _fate_of(self, event: Event) -> _Fate:
        if event.error is not None:
            return "passed"
        if self._withholds_usage and event.fields.get("usage") and not event.fields.get("choices"):
            return "left out"
        return "held" if self._progress.looks_ended else "passed"
