"""The frozen revisions, and where their cases are."""

from collections.abc import Iterator
from sys import intern
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from ...journal.calibration import Calibration
from ...journal.design import Design, FrozenEndpoint
from ...journal.events import (
    CasesFrozen,
    EndpointFrozen,
    JournalCreated,
    RevisionFrozen,
    RunStarted,
    UnitWritten,
)
from ...journal.prices import Price
from .fold import EventContext, Fold, Handlers


class FiledCase(Struct, frozen=True, gc=False):
    id: str
    position: int
    """Of the event that holds the case's fields."""


def sharing_cases(frozen: RevisionFrozen) -> RevisionFrozen:
    """Every revision lists every case, and all can share the strings."""
    if not isinstance(frozen.design, Design):
        return frozen
    design = replace(frozen.design, cases=tuple(map(intern, frozen.design.cases)))
    return replace(frozen, design=design)


class Revisions(Fold):
    name: str = ""
    """That of the experiment whose results are shown. Several files can share a journal."""
    all: list[RevisionFrozen] = []
    cases: dict[str, FiledCase] = {}
    """By content."""
    relayed: dict[int, list[FrozenEndpoint]] = {}
    """By revision, the endpoints that a program was the first to call."""
    relayed_by_spec: dict[str, dict[str, FrozenEndpoint]] = {}
    """By a metered arm's spec and then by digest, the endpoints that its answers rest on."""
    batched: list[FrozenEndpoint] = []
    """The twins that batches went to. They are no part of any revision."""
    design_revision: int | None = None
    """The revision that the experiment was last run at."""
    calibration_revision: int | None = None
    """The revision that the calibration was last run at."""

    def numbered(self, revision: int) -> RevisionFrozen:
        """Revisions are counted from 1."""
        return self.all[revision - 1]

    def endpoints_of(self, revision: int) -> list[FrozenEndpoint]:
        frozen = self.numbered(revision)
        endpoints = [*frozen.endpoints.values(), *self.relayed.get(revision, ())]
        if isinstance(frozen.design, Design):
            for arm in frozen.design.arms:
                used = self.relayed_by_spec.get(arm.spec, {}).values()
                endpoints += [endpoint for endpoint in used if endpoint not in endpoints]
        return endpoints

    @property
    def design(self) -> Design | None:
        """The experiment as it was last run."""
        if self.design_revision is None:
            return None
        design = self.numbered(self.design_revision).design
        assert isinstance(design, Design)
        return design

    @property
    def calibration(self) -> Calibration | None:
        """The calibration as it was last run."""
        if self.calibration_revision is None:
            return None
        calibration = self.numbered(self.calibration_revision).design
        assert isinstance(calibration, Calibration)
        return calibration

    @property
    def simulated(self) -> bool:
        """Whether the results, as last run, rest on a simulated model."""
        for revision in filter(None, (self.design_revision, self.calibration_revision)):
            if any(endpoint.simulated for endpoint in self.endpoints_of(revision)):
                return True
        return False

    def case_ids(self, design: Design) -> list[str]:
        return [self.cases[content].id for content in design.cases]

    def looked_up_price(self, table: str, name: str) -> Price | None:
        """The price that a provider's table gave when this model was first used.

        If fees were added to it later, it is the price with those.
        """
        prices: list[Price] = []
        for endpoint in self._endpoints():
            price = endpoint.price
            if endpoint.name != name or price is None or not price.goes_by_name:
                continue
            if price.matched == f"{table}:{price.table_name}":
                prices.append(price)
        with_fees = [price for price in prices if price.search_fee is not None]
        return next(iter(with_fees or prices), None)

    def named_price(self, named: str) -> Price | None:
        """The price that the table gave when a file first asked for it by this name."""
        for endpoint in self._endpoints():
            if endpoint.price and endpoint.price.named == named:
                return endpoint.price
        return None

    def price_with_fees(self, provider: str | None, name: str) -> Price | None:
        """The first price of this model that had a fee for searches, whatever its rates."""
        for endpoint in self._endpoints():
            is_this_model = (endpoint.provider, endpoint.name) == (provider, name)
            if is_this_model and endpoint.price and endpoint.price.search_fee is not None:
                return endpoint.price
        return None

    def batch_price(self, name: str | None, ordinary: Price) -> Price | None:
        """The price at which this model was first batched, if the table gave its ordinary one."""
        for twin in self.batched:
            if twin.name != name or twin.price is None or twin.price.matched is None:
                continue
            if (twin.price.matched, twin.price.named) == (ordinary.matched, ordinary.named):
                return twin.price
        return None

    def file_case(self, content: str, case_id: str, position: int) -> None:
        # A run's cases hold the same two strings.
        self.cases[intern(content)] = FiledCase(intern(case_id), position)

    def _endpoints(self) -> Iterator[FrozenEndpoint]:
        for revision in self.all:
            yield from self.endpoints_of(revision.revision)

    def _journal_created(self, event: JournalCreated, _: EventContext) -> None:
        self.name = event.name

    def _cases_frozen(self, event: CasesFrozen, context: EventContext) -> None:
        for case in event.cases:
            self.file_case(case.content, case.id, context.record.position)

    def _revision_frozen(self, event: RevisionFrozen, _: EventContext) -> None:
        self.all.append(sharing_cases(event))

    def _endpoint_frozen(self, event: EndpointFrozen, context: EventContext) -> None:
        if event.endpoint.batched:
            self.batched.append(event.endpoint)
        else:
            self.relayed.setdefault(context.ledger.revision, []).append(event.endpoint)

    def _unit_written(self, event: UnitWritten, context: EventContext) -> None:
        if not self.relayed:
            return
        for attempt in event.unit.attempts:
            digest = context.ledger.entries[attempt].endpoint
            endpoint = context.ledger.endpoints[digest]
            if endpoint.relayed:
                self.relayed_by_spec.setdefault(event.unit.spec, {})[digest] = endpoint

    def _run_started(self, event: RunStarted, _: EventContext) -> None:
        design = self.numbered(event.revision).design
        if isinstance(design, Design):
            self.design_revision = event.revision
        elif isinstance(design, Calibration):
            self.calibration_revision = event.revision
        if event.experiment and self.design_revision in (None, event.revision):
            self.name = event.experiment

    HANDLERS: ClassVar[Handlers] = {
        JournalCreated: _journal_created,
        CasesFrozen: _cases_frozen,
        RevisionFrozen: _revision_frozen,
        EndpointFrozen: _endpoint_frozen,
        RunStarted: _run_started,
        UnitWritten: _unit_written,
    }
