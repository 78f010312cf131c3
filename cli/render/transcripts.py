"""The wording of a transcript, which the terminal and the page share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from ...journal.money import dollars
from ...journal.usage import Usage
from ...projections.formatting import counted, counts
from ...projections.views.details.attempt_detail import AttemptRow
from . import words
from .layout.blocks import GAP, Block, Paragraph, Tone

if TYPE_CHECKING:
    from ...engine.providers.transcripts.parts import Part
    from ...engine.queries.repeated_parts import Repeated
    from ...engine.queries.show import RunDetail
    from ...engine.queries.transcripts import TranscribedCall, Transcript

Style = Literal["sent", "reply", "reasoning", "note", "warn", "bad"]

_TONES: dict[Style, Tone] = {
    "sent": "quiet",
    "reply": "good",
    "reasoning": "quiet",
    "note": "quiet",
    "warn": "warn",
    "bad": "bad",
}
_ENDINGS = {
    "truncated": "cut off at the output cap",
    "refused": "the model refused",
    "filtered": "stopped by the provider's filter",
    "reasoning_only": "with reasoning and no answer",
    "unfinished": "unfinished",
}
_LEADS_IN_A_REPLY = {"reasoning": "reasoning", "tool_call": "tool call", "refusal": "refusal"}
_LONGEST_LEAD = len("assistant")
_MOST_RUNS_NAMED = 10


class Line(Struct, frozen=True, array_like=True, omit_defaults=True):
    lead: str
    """One of our own words, never a user's."""
    text: str
    style: Style
    image: str | None = None


def run_blocks(run: "RunDetail") -> Iterator[Block]:
    calls = counted(run.spend.attempts.total, "call")
    yield words.titled(f"run {run.run}", run.state, calls, simulated=run.simulated)
    if run.pause_reason:
        yield Paragraph(run.pause_reason, "warn", lead="paused")
    for transcript in run.transcripts:
        if transcript.arm is not None:
            yield GAP
            yield Paragraph(_whose(transcript), "title")
        yield from transcript_blocks(transcript, indent=0)
    if not run.transcripts and run.runs_with_calls:
        latest = ", ".join(map(str, run.runs_with_calls[-_MOST_RUNS_NAMED:]))
        yield Paragraph(f"A replayed call is in the run that bought it. Try --run with: {latest}.")
    yield GAP
    yield Paragraph(words.spent(run.spend), "title", lead="spent")


def _whose(transcript: "Transcript") -> str:
    if transcript.case is None:
        return f"{transcript.arm}, outside any case"
    repeat = f"repeat {transcript.repeat}" if transcript.repeat else None
    return words.joined(", ", transcript.arm, f"case {transcript.case}", repeat)


def transcript_blocks(transcript: "Transcript", indent: int) -> Iterator[Block]:
    for call, facts in zip(transcript.calls, call_facts(transcript), strict=True):
        yield GAP
        yield Paragraph(facts, "title", lead=f"call {call.number}", indent=indent)
        for line in call_lines(call):
            lead = line.lead.ljust(_LONGEST_LEAD)
            yield Paragraph(line.text, _TONES[line.style], lead, indent + 2)


def call_facts(transcript: "Transcript") -> Iterator[str]:
    """For each call, its model, tokens, cost, time and attempt."""
    spans_runs = len({call.run for call in transcript.calls}) > 1
    for call in transcript.calls:
        facts = [call.model, _tokens(call.usage), _cost(call)]
        if call.batch:
            facts.append("batched")
        elif call.ms:
            facts.append(words.milliseconds(call.ms))
        if spans_runs:
            facts.append(f"run {call.run}")
        yield words.joined(", ", *facts, call.attempt)


def _tokens(usage: Usage | None) -> str:
    if usage is None:
        return ""
    text = f"{usage.all_input:,} in"
    if usage.cache_read:
        text += f" ({usage.cache_read:,} cached)"
    text += f", {usage.output:,} out"
    if usage.reasoning:
        text += f" ({usage.reasoning:,} reasoning)"
    return text


def _cost(call: AttemptRow) -> str:
    if call.outcome == "settled":
        return charge(call)
    if call.outcome == "void":
        return "void (not billed)"
    return f"{call.outcome} ({charge(call)})"


def charge(row: AttemptRow) -> str:
    if row.outcome in ("settled", "void") or row.hold_usd is None:
        return dollars(row.cost_usd)
    if row.hold_basis == "unbounded":
        return f"held at {dollars(row.hold_usd)}, with no bound"
    return f"up to {dollars(row.hold_usd)}"


def call_lines(call: "TranscribedCall") -> Iterator[Line]:
    if call.repeated:
        yield _repeated_line(call.repeated)
    yield from map(_sent_line, call.sent)
    yield from map(_reply_line, call.reply)
    if call.error:
        yield Line("error", call.error, "bad")
    elif call.ending in _ENDINGS:
        yield Line("ended", _ENDINGS[call.ending], "warn")
    elif call.outcome == "open":
        yield Line("open", "no reply has been saved", "warn")
    elif not call.reply:
        yield Line("reply", "[empty]", "reply")


def _repeated_line(repeated: "Repeated") -> Line:
    if repeated.extent == "request":
        return Line("repeats", f"all that call {repeated.call} sent", "note")
    if repeated.extent == "conversation":
        return Line("continues", f"call {repeated.call}", "note")
    turns = dict(repeated.parts)
    tools = "the tools" if turns.pop("tools", None) else ""
    parts = ""
    if turns:
        parts = f"{counted(sum(turns.values()), 'part')} ({counts(turns)})"
    return Line("repeats", f"{words.joined(' and ', tools, parts)} of call {repeated.call}", "note")


def _sent_line(part: "Part") -> Line:
    if part.kind in ("tools", "stored"):
        return Line(part.kind, part.text, "sent")
    if part.role == "tool":
        return Line("result", _result_text(part), "sent")
    text = _text(part)
    # These are the program's account of an earlier turn, and must not read as this call's reply.
    if part.kind in _LEADS_IN_A_REPLY:
        text = f"[{_LEADS_IN_A_REPLY[part.kind]}] {text}"
    return Line(part.role, text, "sent", part.image)


def _reply_line(part: "Part") -> Line:
    lead = _LEADS_IN_A_REPLY.get(part.kind, "reply")
    text = _text(part)
    if part.role == "tool":
        lead = "result"
        text = _result_text(part)
    if part.choice:
        text = f"[choice {part.choice}] {text}"
    return Line(lead, text, "reasoning" if part.kind == "reasoning" else "reply")


def _result_text(part: "Part") -> str:
    source = words.joined(" ", part.name or part.id, "failed" if part.is_error else "")
    text = part.text if part.kind == "other" else _text(part)
    return words.joined(": ", source, text or "[empty]")


def _text(part: "Part") -> str:
    text = part.text.strip("\n")
    match part.kind:
        case "text" | "refusal":
            return text
        case "reasoning":
            return text or "[not given]"
        case "tool_call":
            return words.joined(" ", part.name, text)
        case "vectors":
            return f"[{text}]"
        case "other":
            return f"[{part.name}] {text}" if part.name else text
        case _:
            return f"[{words.joined(': ', part.kind, text)}]"


def turns_text(parts: "Sequence[Part]") -> str:
    """A field that holds a conversation, a line for each thing said."""
    return "\n".join(f"{line.lead}: {line.text}" for line in map(_sent_line, parts))
