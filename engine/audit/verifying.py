"""Replays a journal: its chain, every price, every admission, and every unit that rests on a reply."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.design import Calibration, Design, Parsing
from ...journal.events import (
    AttemptCompleted,
    AttemptStarted,
    Record,
    Reply,
    RevisionFrozen,
    UnitWritten,
)
from ...journal.store import Journal
from ...journal.units import Answer, Reading, Unit, Vote
from ...journal.value import digest
from ...projections.folds.budget import Amount
from ...projections.folds.state import State
from ...projections.folds.texts import Texts, as_text
from ...projections.folds.units import parts_of
from ..providers.completion import complete
from ..providers.reported import answer_in
from ..work.grading.patterns import Matcher
from ..work.grading.verdicts import read_score, read_winner

_MOST_PROBLEMS = 100


class Verification(Struct, kw_only=True):
    ok: bool = True
    head: str = ""
    events: int = 0
    admissions: int = 0
    costs: int = 0
    units: int = 0
    given_head_at: int | None = None
    """The position of the hash given with --head."""
    problems: list[str] = []


def verify(journal: Journal, head: str | None = None) -> Verification:
    """Raises JournalError if the chain is broken. `head` must be the hash of some event in it."""
    result, auditor = Verification(), _Auditor(journal)
    for record in journal.records():
        try:
            problems = list(auditor.problems(record, result))
            auditor.state.apply(record)
        except (LookupError, AssertionError):
            problems = ["it refers to something that the journal does not hold"]
        if len(result.problems) < _MOST_PROBLEMS:
            result.problems += [f"event {record.position}: {problem}" for problem in problems]
        result.head, result.events = record.hash, record.position
        if head and record.hash.startswith(head):
            result.given_head_at = record.position
    if head and result.given_head_at is None:
        result.problems.append(
            f"no event has the hash {head}: the journal was cut short, rewritten, or is another"
        )
    result.ok = not result.problems
    return result


class _Auditor:
    def __init__(self, journal: Journal) -> None:
        self.state = State()
        self._texts = Texts(self.state, journal.record)
        self._parsings: dict[str, Parsing] = {}
        self._matcher = Matcher()

    def problems(self, record: Record, counts: Verification) -> Iterator[str]:
        match event := record.event:
            case AttemptStarted():
                counts.admissions += 1
                yield from self._admission(event)
            case AttemptCompleted():
                counts.costs += 1
                yield from self._cost(event)
            case UnitWritten():
                counts.units += 1
                yield from self._unit(event.unit)
            case RevisionFrozen(design=Design() as design):
                self._parsings |= {
                    each.spec: each.parsing for each in (*design.graders, design.panel) if each
                }
            case RevisionFrozen(design=Calibration() as design):
                by_rubric = [
                    each for candidate in design.candidates for each in candidate.graders.values()
                ]
                self._parsings |= {
                    g.spec: g.parsing for graders in by_rubric for g in graders.values()
                }
            case _:
                pass

    def _admission(self, started: AttemptStarted) -> Iterator[str]:
        if started.call in self.state.saved_calls.replies:
            yield "a finished call was bought again"
        if not self.state.budget.warn_only:
            hold = Amount(started.hold or 0, 1, started.hold_tokens, 1)
            for limit in self.state.budget.exceeded({started.purpose.role: hold}):
                yield f"its hold did not fit {limit.name}"

    def _cost(self, saved: AttemptCompleted) -> Iterator[str]:
        entry = self.state.ledger.entries[saved.attempt]
        if entry.outcome != "open":
            yield "its attempt had already ended"
        endpoint = self.state.ledger.endpoints[entry.endpoint]
        again = complete(endpoint, saved.attempt, entry.at, saved.ms, saved.exchange, saved.paths)
        for name in ("outcome", "cost", "usage", "credits", "reply"):
            if getattr(again, name) != getattr(saved, name):
                yield f"its {name} does not follow from the raw reply and the frozen prices"

    def _unit(self, unit: Unit) -> Iterator[str]:
        if isinstance(unit, Answer):
            if (
                unit.is_reply
                and digest(as_text(self._texts.answer(unit)), length=12) != unit.digest
            ):
                yield "the answer is not its saved reply"
            return
        *arm_specs, own_spec = unit.spec.split(".")
        parts = [part for part in parts_of(unit) if part.cause != "error"]
        answers = self._judged(unit, arm_specs) if parts else []
        for part in parts:
            if not self._follows(part, self._parsings[own_spec], answers):
                yield "a verdict does not follow from its saved reply"

    def _judged(self, unit: Unit, arm_specs: Sequence[str]) -> list[str]:
        """The arms' answers, or else the label's."""
        answers = [
            self.state.units.get(Answer, spec, unit.content, unit.repeat) for spec in arm_specs
        ]
        values = [self._texts.answer(answer) for answer in answers if answer]
        return [as_text(value) for value in values or [self._texts.fields(unit.content)["answer"]]]

    def _follows(self, part: Vote | Reading, parsing: Parsing, answers: Sequence[str]) -> bool:
        read = read_score if isinstance(part, Vote) else read_winner
        said = part.score if isinstance(part, Vote) else part.winner
        for reply in self._replies(part.attempts[-1]):
            verdict = read(reply.text, parsing, self._matcher, answers)
            cause = (
                reply.ending if reply.ending != "complete" else None if verdict else "unreadable"
            )
            if part.cause == cause and (
                cause or (verdict and said == (verdict.winner or verdict.score))
            ):
                return True
        return False

    def _replies(self, attempt: int) -> list[Reply]:
        """A command's output may have been read since by a corrected path."""
        completion, endpoints = self._texts.completion(attempt), self.state.ledger.endpoints
        if completion is None or completion.reply is None:
            return []
        identity = endpoints[self.state.ledger.entries[attempt].endpoint].identity
        paths = [
            each.paths for each in endpoints.values() if each.paths and each.identity == identity
        ]
        return [
            completion.reply,
            *filter(None, (answer_in(each, completion.exchange.body) for each in paths)),
        ]
