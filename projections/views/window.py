"""The standing of a run under way, from a few of its cases and the tally of all the others.

A window holds the cases that a run is working on, and those that it will come to next. It can take
in later events for as long as their units are of those cases, and they change nothing else.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from ...journal import events
from ...journal.design import Design
from ...journal.events import AttemptStarted, Event, Record, UnitWritten
from ..comparison.measures import main_grader
from ..folds.entries import Entries
from ..folds.ledger import Ledger
from ..folds.state import State, routes_to
from ..folds.stints import Stint, stints, unit_specs
from ..folds.units import Units
from ..folds.without_rows import without_cases
from ..grades.table import GradeTable
from .case_tally import Fact, Tally, tally_progress, tally_results
from .history import HistoryRow, grader_named, row_without_results, with_results, with_runs_now
from .standing import Standing, progress_in

_ROUTES = routes_to(lambda fold, _event: fold in ("units", "revisions"))
_ORDINARY = frozenset(
    {
        events.AllowanceChanged,
        events.ApprovalFinished,
        events.ApprovalStarted,
        events.AttemptAbandoned,
        events.AttemptCompleted,
        events.BudgetJoined,
        events.EndpointFrozen,
        events.ImageStored,
        events.JobAccepted,
        events.JobNoted,
        events.LimitPassed,
        events.LimitsChanged,
        events.RunFinished,
        events.RunPaused,
        events.ToolFinished,
        events.ToolStarted,
        events.UnitWritten,
    }
)


def is_ordinary(event: Event) -> bool:
    """Whether it leaves the standing as it was, but for the case whose unit it may be."""
    if isinstance(event, AttemptStarted):
        return event.batch is None
    return type(event) in _ORDINARY


class Heading(Struct, frozen=True):
    """What no ordinary event changes."""

    row: HistoryRow
    """The history's last, without its results."""
    stints: int
    earlier_rows_since: int
    """From this position on, the earlier rows have had the results that they have now."""


class Window(Struct, frozen=True):
    heading: Heading
    state: State
    """Its design has only the window's cases, and it holds only what their tally needs."""
    others: list[tuple[Fact, int]]
    """The tally of the other cases, and of any labels."""

    @property
    def design(self) -> Design:
        design = self.state.revisions.design
        assert design is not None
        return design

    def follow(self, records: Iterable[Record]) -> bool:
        """Takes in the next records. False if it cannot, and it is then of no use."""
        for record in records:
            event = record.event
            if not is_ordinary(event):
                return False
            if isinstance(event, UnitWritten) and not self._has_all_for(event):
                return False
            try:
                self.state.apply(record, _ROUTES)
            except KeyError:
                return False
        return True

    def standing(self, totals: State, earlier: Sequence[HistoryRow]) -> Standing:
        """`totals` are as of the same event, and need no rows."""
        table = GradeTable(replace(self.state, own_code=totals.own_code), self.design)
        tally = tally_of(table)
        tally.update(dict(self.others))
        rows = [*earlier, with_results(self.heading.row, table, tally)]
        return Standing(
            simulated=self.state.revisions.simulated,
            progress=progress_in(tally),
            early_stopping=None,
            undone_stop=None,
            batches=[],
            history=with_runs_now(rows, totals, running=False),
            stints=self.heading.stints,
        )

    def _has_all_for(self, event: UnitWritten) -> bool:
        """A reply that was saved long ago is not in its ledger."""
        has_attempts = all(each in self.state.ledger.entries for each in event.unit.attempts)
        return has_attempts and event.unit.content in self.state.revisions.cases


def tally_of(table: GradeTable) -> Tally:
    """For a table of the design that was last run."""
    tally = tally_progress(table)
    tally.update(tally_results(table, grader_named(table.design, main_grader(table.design))))
    return tally


def heading_of(state: State) -> Heading:
    every = stints(state)
    design = every[-1].design
    row = row_without_results(state, every, design, main_grader(design))
    rulings = [made[-1].position for made in state.units.rulings.values()]
    since = max(_read_alike_since(state, every), state.ledger.last_reconciled, *rulings)
    return Heading(row, len(every), since)


def _read_alike_since(state: State, every: Sequence[Stint]) -> int:
    """Earlier rows are read by the last stint's grader, decision rule and free arms."""

    def reading(stint: Stint) -> object:
        free_arms = state.own_code.by_revision[stint.revision].free_arms
        return main_grader(stint.design), stint.design.decide, free_arms

    began = every[-1].runs[0].start_position
    if len(every) > 1 and reading(every[-2]) == reading(every[-1]):
        return every[-2].runs[-1].end_position or began
    return began


class Cutter:
    """Cuts some cases, given by content, out of a state. The others add nothing to its time."""

    def __init__(self, state: State) -> None:
        design = state.revisions.design
        assert design is not None
        self.design = design
        self._state = state
        self._clusters = dict(zip(design.cases, design.clusters, strict=False))
        self._arms_skip = {arm.name: frozenset(arm.skipped) for arm in design.arms}
        self._graders_skip = {grader.name: frozenset(grader.skipped) for grader in design.graders}

    def tally(self, cases: Sequence[str]) -> Tally:
        return tally_of(GradeTable(self._state, self._design_of(cases)))

    def state_of(self, cases: Sequence[str], attempts: Iterable[int]) -> State:
        """Its ledger has those `attempts`, the open ones, and the ones that its answers used."""
        state = self._state
        units = self._units_of(cases)
        answers = chain.from_iterable(units.all_of(arm.spec) for arm in self.design.arms)
        used = chain.from_iterable(filed.unit.attempts for filed in answers)
        wanted = sorted({*attempts, *state.subtotals.open, *used})
        ledger = Ledger(
            entries=Entries.of(state.ledger.entries[attempt] for attempt in wanted),
            endpoints=state.ledger.endpoints,
            revision=state.ledger.revision,
        )
        revisions = replace(
            without_cases(state.revisions),
            cases={content: state.revisions.cases[content] for content in cases},
            relayed_by_spec=state.revisions.relayed_by_spec,
        )
        last = state.ledger.revision - 1
        revisions.all[last] = replace(revisions.all[last], design=self._design_of(cases))
        return State(ledger=ledger, units=units, revisions=revisions, has_all_rows=False)

    def _units_of(self, cases: Sequence[str]) -> Units:
        every = self._state.units
        units = Units(rulings=every.rulings, edition=every.edition)
        for spec in unit_specs(self.design):
            for repeat, by_content in every.latest.get(spec, {}).items():
                theirs = {case: by_content[case] for case in cases if case in by_content}
                units.latest.setdefault(spec, {})[repeat] = theirs
        return units

    def _design_of(self, cases: Sequence[str]) -> Design:
        design = replace(self.design, cases=tuple(cases))
        ids = self._state.revisions.case_ids(design)

        def among(skipped: frozenset[str]) -> tuple[str, ...]:
            return tuple(filter(skipped.__contains__, ids)) if skipped else ()

        arms = [replace(arm, skipped=among(self._arms_skip[arm.name])) for arm in design.arms]
        graders = [
            replace(grader, skipped=among(self._graders_skip[grader.name]))
            for grader in design.graders
        ]
        clusters = [self._clusters[case] for case in cases] if design.clusters else []
        return replace(design, arms=tuple(arms), graders=tuple(graders), clusters=tuple(clusters))
