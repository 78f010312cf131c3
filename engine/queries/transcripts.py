"""A program's calls in order, each with only what it added to the conversation."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...journal.events import AttemptCompleted, Ending
from ...projections.folds.ledger import Entry, Ledger
from ...projections.folds.texts import Texts
from ...projections.views.details.attempt_detail import AttemptRow, attempt_row
from ...projections.views.details.program_calls import Calls
from ..providers.transcripts.parts import Part
from ..providers.transcripts.reading import reply_parts, request_parts
from .repeated_parts import Repeated, RepeatedParts
from .repeated_text import RepeatedText


class TranscribedCall(AttemptRow, frozen=True, kw_only=True):
    number: int
    """Counted from 1 in its transcript."""
    repeated: Repeated | None
    sent: list[Part]
    """Those that are not repeated."""
    reply: list[Part]
    status: int | None = None
    ending: Ending | None = None
    error: str | None = None


class Transcript(Struct, frozen=True):
    """A program under `evalledger meter` has no arm, and an arm's calls at import have no case."""

    arm: str | None
    case: str | None
    repeat: int | None
    calls: list[TranscribedCall]


def transcript_of(ledger: Ledger, texts: Texts, made: Calls) -> Transcript:
    transcriber = _Transcriber(ledger, texts)
    calls = [transcriber.call(number, entry) for number, entry in enumerate(made.entries, 1)]
    purpose = made.purpose
    return Transcript(purpose.arm, purpose.case, purpose.repeat, calls)


class _Transcriber:
    def __init__(self, ledger: Ledger, texts: Texts) -> None:
        self._ledger = ledger
        self._texts = texts
        self._parts = RepeatedParts()
        self._text = RepeatedText()
        self._tool_names: dict[str | None, str | None] = {}
        """By the id of a tool call, which is all that most results give."""
        self._numbers: dict[str | None, int] = {}
        """Of calls, by the id of their reply."""

    def call(self, number: int, entry: Entry) -> TranscribedCall:
        wire = self._ledger.endpoints[entry.endpoint].wire
        completion = self._texts.completion(entry.attempt)
        request = request_parts(wire, self._texts.request(entry.attempt))
        reply = reply_parts(wire, completion.exchange) if completion else []
        new, repeated = self._parts.add(request, reply)

        self._note_tool_calls(request)
        sent = [self._shortened(self._named(part), number) for part in new]
        self._note_tool_calls(reply)
        for part in reply:
            self._text.shorten(part.text, number)  # It is shown whole, and may be quoted later.
        if completion and completion.reply_id:
            self._numbers[completion.reply_id] = number

        call = TranscribedCall(
            **asdict(attempt_row(self._ledger, entry)),
            number=number,
            repeated=repeated,
            sent=sent,
            reply=list(map(self._named, reply)),
        )
        return _with_end(call, completion)

    def _note_tool_calls(self, parts: Sequence[Part]) -> None:
        for part in parts:
            if part.kind == "tool_call" and part.id:
                self._tool_names[part.id] = part.name

    def _named(self, part: Part) -> Part:
        if part.role == "tool" and part.name is None:
            return replace(part, name=self._tool_names.get(part.id))
        if part.kind == "stored" and part.id in self._numbers:
            return replace(part, text=f"{part.text}, of call {self._numbers[part.id]}")
        return part

    def _shortened(self, part: Part, number: int) -> Part:
        return replace(part, text=self._text.shorten(part.text, number))


def _with_end(call: TranscribedCall, completion: AttemptCompleted | None) -> TranscribedCall:
    if completion is None:
        if call.outcome == "open":
            return call
        return replace(call, error="its run ended before the reply was saved")
    return replace(
        call,
        status=completion.exchange.status,
        ending=completion.reply.ending if completion.reply else None,
        error=completion.failure.message if completion.failure else None,
    )
