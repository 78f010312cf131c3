"""Checks that a journal's figures follow from its evidence.

The hash chain shows that no event was changed by accident, but anyone can edit an event and seal
the chain again. So `verify` replays the journal from the start, and works out again whatever the
engine worked out, from the state as it stood just before each event:

    AttemptStarted     Its call had no reply yet, and its hold fitted every limit.
    AttemptCompleted   Its outcome, cost, usage and reply follow from the raw exchange and the
                       frozen prices.
    UnitWritten        An answer that is a reply is that reply, and each vote is what its judge's
                       reply says.

It uses the code that a run uses, so it finds edits, and not mistakes in that code. Nor can it find
a raw exchange that was forged together with its figures, or a journal that was cut short. Only a
head hash that was kept somewhere else shows those.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.design import Calibration, Design, Parsing
from ...journal.events import (
    AttemptCompleted,
    AttemptStarted,
    Event,
    Record,
    Reply,
    RevisionFrozen,
    UnitWritten,
)
from ...journal.store import Journal
from ...journal.units import Answer, Grade, Pair, Reading, Vote, digest_of_answer
from ...projections.folds.budget import open_attempt
from ...projections.folds.state import State
from ...projections.folds.texts import Texts, as_text
from ...projections.folds.units import parts_of
from ..providers.completion import complete
from ..providers.reported import answer_in
from ..work.grading.patterns import Matcher
from ..work.grading.verdicts import read_score, read_winner

_MOST_PROBLEMS = 100
_DERIVED_FIELDS = ("outcome", "cost", "usage", "credits", "reply")
"""The fields of a completion that figures rest on."""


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
    result = Verification()
    auditor = _Auditor(journal, result)
    for record in journal.records():
        problems = auditor.check(record)
        if len(result.problems) < _MOST_PROBLEMS:
            result.problems += [f"event {record.position}: {problem}" for problem in problems]
        result.head = record.hash
        result.events = record.position
        if head and record.hash.startswith(head):
            result.given_head_at = record.position
    if head and result.given_head_at is None:
        result.problems.append(
            f"no event has the hash {head}: the journal was cut short, rewritten, or is another"
        )
    result.ok = not result.problems
    return result


class _Auditor:
    """Is given every record in order, and keeps count of what it has checked."""

    def __init__(self, journal: Journal, counts: Verification) -> None:
        self._counts = counts
        self._state = State()
        self._texts = Texts(self._state, journal.record)
        self._parsings: dict[str, Parsing] = {}
        """By the spec of a grader or a panel, from every revision so far."""
        self._matcher = Matcher()

    def check(self, record: Record) -> list[str]:
        """What is wrong with the record, which is then folded in."""
        try:
            problems = list(self._problems(record.event))
            self._state.apply(record)
        except (LookupError, AssertionError):
            return ["it refers to something that the journal does not hold"]
        return problems

    def _problems(self, event: Event) -> Iterator[str]:
        match event:
            case AttemptStarted():
                self._counts.admissions += 1
                yield from self._admission(event)
            case AttemptCompleted():
                self._counts.costs += 1
                yield from self._completion(event)
            case UnitWritten(unit=unit):
                self._counts.units += 1
                if isinstance(unit, Answer):
                    yield from self._answer(unit)
                else:
                    yield from self._verdicts(unit)
            case RevisionFrozen(design=design):
                self._parsings |= _parsings_in(design)
            case _:
                pass

    def _admission(self, started: AttemptStarted) -> Iterator[str]:
        if started.call in self._state.saved_calls.replies:
            yield "a finished call was bought again"
        budget = self._state.budget
        if budget.warn_only:
            return
        demand = open_attempt(started.hold, started.hold_tokens)
        for limit in budget.exceeded({started.purpose.role: demand}):
            yield f"its hold did not fit {limit.name}"

    def _completion(self, saved: AttemptCompleted) -> Iterator[str]:
        entry = self._state.ledger.entries[saved.attempt]
        if entry.outcome != "open":
            yield "its attempt had already ended"
        expected = complete(
            self._state.ledger.endpoints[entry.endpoint],
            attempt=saved.attempt,
            started_at=entry.at,
            ms=saved.ms,
            exchange=saved.exchange,
            paths=saved.paths,
        )
        for name in _DERIVED_FIELDS:
            if getattr(expected, name) != getattr(saved, name):
                yield f"its {name} does not follow from the raw reply and the frozen prices"

    def _answer(self, answer: Answer) -> Iterator[str]:
        if not answer.is_reply:
            return  # It came from a column or from the user's code, so there is nothing to read.
        text = as_text(self._texts.answer(answer))
        if digest_of_answer(text) != answer.digest:
            yield "the answer is not its saved reply"

    def _verdicts(self, unit: Grade | Pair) -> Iterator[str]:
        # A call that ended in an error left no reply to read.
        parts = [part for part in parts_of(unit) if part.cause != "error"]
        if not parts:
            return
        # The spec is a joint one: those of the arms that were judged, then that of their judge.
        *arm_specs, judge_spec = unit.spec.split(".")
        answers = self._judged_answers(unit, arm_specs)
        parsing = self._parsings[judge_spec]
        for part in parts:
            replies = self._possible_replies(part.attempts[-1])
            if not any(self._follows(part, reply, parsing, answers) for reply in replies):
                yield "a verdict does not follow from its saved reply"

    def _judged_answers(self, unit: Grade | Pair, arm_specs: Sequence[str]) -> list[str]:
        """The arms' answers, or in a calibration the label's."""
        texts: list[str] = []
        for spec in arm_specs:
            if answer := self._state.units.get(Answer, spec, unit.content, unit.repeat):
                texts.append(as_text(self._texts.answer(answer)))
        if texts:
            return texts
        label_fields = self._texts.fields(unit.content)
        return [as_text(label_fields["answer"])]

    def _possible_replies(self, attempt: int) -> list[Reply]:
        """The saved reply, and what a corrected path would find in a command's saved output."""
        completion = self._texts.completion(attempt)
        if completion is None or completion.reply is None:
            return []
        ledger = self._state.ledger
        called = ledger.endpoints[ledger.entries[attempt].endpoint]
        replies = [completion.reply]
        for endpoint in ledger.endpoints.values():
            if endpoint.paths is None or endpoint.identity != called.identity:
                continue
            if reply := answer_in(endpoint.paths, completion.exchange.body):
                replies.append(reply)
        return replies

    def _follows(
        self, part: Vote | Reading, reply: Reply, parsing: Parsing, answers: Sequence[str]
    ) -> bool:
        if reply.ending != "complete":
            return part.cause == reply.ending
        read = read_score if isinstance(part, Vote) else read_winner
        verdict = read(reply.text, parsing, self._matcher, answers)
        if verdict is None:
            return part.cause == "unreadable"
        if part.cause is not None:
            return False
        if isinstance(part, Vote):
            return part.score == verdict.score
        return part.winner == verdict.winner


def _parsings_in(design: Design | Calibration | None) -> dict[str, Parsing]:
    parsings: dict[str, Parsing] = {}
    if isinstance(design, Design):
        for grader in design.graders:
            parsings[grader.spec] = grader.parsing
        if design.panel:
            parsings[design.panel.spec] = design.panel.parsing
    elif isinstance(design, Calibration):
        for candidate in design.candidates:
            for graders_of_a_profile in candidate.graders.values():
                for grader in graders_of_a_profile.values():
                    parsings[grader.spec] = grader.parsing
    return parsings
