"""Checks that a journal's figures follow from its evidence.

The hash chain shows that no event was changed by accident, but anyone can edit an event and seal
the chain again. So `verify` replays the journal from the start, and works out again whatever the
engine worked out, from the state as it stood just before each event:

    AttemptStarted     Its call had no reply yet, and its hold fitted every limit and its run's
                       allowance. What its request leaves out as excerpts is in earlier ones.
    EndpointFrozen     It changes no endpoint that was frozen before.
    AttemptCompleted   Its outcome, cost, usage and reply follow from the raw exchange and the
                       frozen prices.
    Batch events       Batch rates went only to items, each batch was created once, and none
                       ended with an item open.
    ImageStored        Its bytes have its digest.
    StoppedEarly       It is the first stop that the results gave, in the order of the run's seed.
    ToolStarted        It had not finished already.
    UnitWritten        An answer that is a reply is that reply, each vote is what its judge's
                       reply says, and a cosine is that of its embeddings.

A checkpoint must hold what the replay has come to at its position.

A completion is held to the rules of its own run's edition. Where today's rules would give it
another cost, that is told, but it is no fault in the journal.

It uses the code that a run uses, so it finds edits, and not mistakes in that code. Nor can it find
a raw exchange that was forged together with its figures, or a journal that was cut short. Only a
head hash that was kept somewhere else shows those.
"""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ....journal.events import (
    EDITION,
    AttemptCompleted,
    AttemptStarted,
    BatchAccepted,
    BatchEnded,
    BatchSending,
    EndpointFrozen,
    ImageStored,
    Record,
    RevisionFrozen,
    StoppedEarly,
    ToolFinished,
    ToolStarted,
    UnitWritten,
)
from ....journal.money import Usd, to_usd
from ....journal.prices import Price
from ....journal.store import Journal
from ....journal.units import Answer, Grade, digest_of_answer
from ....projections.folds.budget import open_attempt
from ....projections.folds.ledger import Entry
from ....projections.folds.state import State
from ....projections.folds.texts import Texts, as_text
from ...providers.completion import complete
from .batches import batch_problems, item_problems, result_problems, twin_problems
from .budgets import BudgetAuditor, allowance_problems
from .checkpoints import CheckpointAuditor
from .cosines import cosine_problems
from .excerpts import ExcerptAuditor
from .first_edition import complete_as_first_edition
from .stops import stop_problems
from .tools import image_problems, loop_problems, tool_problems
from .verdicts import VerdictAuditor

_MOST_PROBLEMS = 100
_DERIVED_FIELDS = ("outcome", "cost", "usage", "credits", "reply")
"""The fields of a completion that figures rest on."""


class MisreadCosts(Struct, frozen=True, kw_only=True):
    """Attempts that an earlier edition booked at another cost than today's rules would.

    In both totals, an attempt of unknown cost counts at its hold.
    """

    attempts: int
    booked_usd: Usd
    today_usd: Usd


class Verification(Struct, kw_only=True):
    ok: bool = True
    head: str = ""
    events: int = 0
    admissions: int = 0
    costs: int = 0
    units: int = 0
    grants: int = 0
    """Of allowances, in a shared budget's journal."""
    given_head_at: int | None = None
    """The position of the hash given with --head."""
    problems: list[str] = []
    misread_costs: MisreadCosts | None = None


def verify(journal: Journal, head: str | None = None) -> Verification:
    """Raises JournalError if the chain is broken. `head` must be the hash of some event in it."""
    result = Verification()
    auditor = _Auditor(journal, result)
    budget_auditor = BudgetAuditor(journal)
    is_budget = journal.is_budget
    for record in journal.records():
        problems = budget_auditor.check(record) if is_budget else auditor.check(record)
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
    result.grants = budget_auditor.grants
    result.misread_costs = auditor.misread_costs()
    result.ok = not result.problems
    return result


class _Misread(Struct, frozen=True):
    booked: Entry
    today: Entry


class _Auditor:
    """Is given every record in order, and keeps count of what it has checked."""

    def __init__(self, journal: Journal, counts: Verification) -> None:
        self._counts = counts
        self._state = State()
        self._texts = Texts(self._state, journal.record)
        self._verdicts = VerdictAuditor(self._state, self._texts)
        self._excerpts = ExcerptAuditor(self._texts)
        self._checkpoints = CheckpointAuditor(journal)
        self._misread: list[_Misread] = []

    def misread_costs(self) -> MisreadCosts | None:
        standing: list[_Misread] = []
        for each in self._misread:
            # One that was reconciled since has the provider's own figure.
            if self._state.ledger.entries[each.booked.attempt].outcome == each.booked.outcome:
                standing.append(each)
        if not standing:
            return None
        return MisreadCosts(
            attempts=len(standing),
            booked_usd=to_usd(sum(each.booked.committed for each in standing)),
            today_usd=to_usd(sum(each.today.committed for each in standing)),
        )

    def check(self, record: Record) -> list[str]:
        """What is wrong with the record, which is then folded in."""
        try:
            problems = list(self._problems(record))
            self._state.apply(record)
            problems += self._checkpoints.problems(self._state)
        except (LookupError, AssertionError):
            return ["it refers to something that the journal does not hold"]
        return problems

    def _problems(self, record: Record) -> Iterator[str]:
        event = record.event
        match event:
            case AttemptStarted():
                self._counts.admissions += 1
                yield from self._admission(event)
                yield from allowance_problems(self._state, event, record.at)
                yield from item_problems(self._state, event)
                yield from self._excerpts.problems(record.position, event)
            case EndpointFrozen():
                if self._state.ledger.endpoints.get(event.digest, event.endpoint) != event.endpoint:
                    yield "it changes an endpoint that was frozen already"
                yield from twin_problems(self._state, event.endpoint)
            case AttemptCompleted():
                self._counts.costs += 1
                yield from self._completion(event)
                yield from result_problems(self._state, event)
            case BatchSending() | BatchAccepted() | BatchEnded():
                yield from batch_problems(self._state, event)
            case UnitWritten(unit=unit):
                self._counts.units += 1
                if isinstance(unit, Answer):
                    yield from self._answer(unit)
                    yield from loop_problems(self._state, self._texts, event)
                else:
                    yield from self._verdicts.problems(unit)
                if isinstance(unit, Grade):
                    yield from cosine_problems(self._texts, unit)
            case StoppedEarly():
                yield from stop_problems(self._state, event)
            case ImageStored():
                yield from image_problems(event)
            case ToolStarted() | ToolFinished():
                yield from tool_problems(self._state, event)
            case RevisionFrozen(design=design):
                self._verdicts.learn(design)
            case _:
                pass

    def _admission(self, started: AttemptStarted) -> Iterator[str]:
        if started.call in self._state.saved_calls.replies:
            yield "a finished call was bought again"
        budget = self._state.budget
        if budget.warn_only:
            return
        demand = open_attempt(started.hold, started.hold_tokens, started.batch is not None)
        for limit in budget.exceeded({started.purpose.role: demand}):
            yield f"its hold did not fit {limit.name}"

    def _completion(self, saved: AttemptCompleted) -> Iterator[str]:
        entry = self._state.ledger.entries[saved.attempt]
        if entry.outcome != "open":
            yield "its attempt had already ended"
        endpoint = self._state.ledger.endpoint_of(entry)
        pricing = self._state.pricing
        if any(pricing.other_price(endpoint.price_list, name) for name in saved.other_prices):
            yield "it changes a price that was frozen already"

        def find_price(name: str) -> Price | None:
            return pricing.other_price(endpoint.price_list, name) or saved.other_prices.get(name)

        expected = complete(
            endpoint, saved.attempt, entry.at, saved.ms, saved.exchange, saved.paths, find_price
        )
        if self._edition == 1:
            today = expected
            expected = complete_as_first_edition(endpoint, entry.at, saved)
            if (today.outcome, today.cost) != (expected.outcome, expected.cost):
                self._misread.append(_Misread(_booked(entry, expected), _booked(entry, today)))
        elif expected.cost_doubts != saved.cost_doubts:
            yield "the doubts about its cost do not follow from the raw reply"
        for name in _DERIVED_FIELDS:
            if getattr(expected, name) != getattr(saved, name):
                yield f"its {name} does not follow from the raw reply and the frozen prices"

    @property
    def _edition(self) -> int:
        """That of the run that is writing."""
        runs = self._state.runs.all
        return runs[-1].edition if runs else EDITION

    def _answer(self, answer: Answer) -> Iterator[str]:
        if not answer.is_reply:
            return  # It came from a column or from the user's code, so there is nothing to read.
        text = as_text(self._texts.answer(answer))
        if digest_of_answer(text) != answer.digest:
            yield "the answer is not its saved reply"


def _booked(entry: Entry, completion: AttemptCompleted) -> Entry:
    return replace(entry, outcome=completion.outcome, cost=completion.cost)
