"""Moves a window along with a run, and saves it, so that `status` is quick while the run goes on.

Each case is either in the window or in the tally of the others. It leaves that tally before any of
its units changes, and goes back once the run has left it behind. Which cases are in the window
decides only how far a reader can follow, and never a figure.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from ...journal.chain import mark_of
from ...journal.events import AttemptStarted, Event, Mark, RunStarted, UnitWritten
from ...journal.store import Journal
from ...projections.folds.state import State
from ...projections.folds.stints import unit_specs
from ...projections.views.case_tally import Tally
from ...projections.views.standing import tally_labels
from ...projections.views.window import Cutter, Window, heading_of, is_ordinary
from ..diagnostics import log
from . import parts
from .parts import WINDOW
from .spacing import events_before_a_writers_first, events_between
from .windows import encoded, window_at

_UNITS_COUNTED_AT_ONCE = 1000
"""They hold up the run for about 10 ms."""
_USUAL_UNITS_UNDER_WAY = 200
"""With more, a window is larger, and is saved less often."""
_MOST_FACTS = 2000
"""A tally has more only if few cases are alike. It then costs too much to keep saving."""


class WindowKeeper:
    """It is made before the run's first event, and does nothing until the journal is large."""

    def __init__(self, journal: Journal, state: State, to_do: Sequence[str], at_once: int) -> None:
        """`to_do` are the contents of the run's cases, in order. It works on `at_once` of them."""
        self._journal = journal
        self._state = state
        self._to_do = to_do
        self._at_once = at_once
        self._first_due_at = events_before_a_writers_first()
        self._last_runs = window_at(journal, parts.find(journal, WINDOW), state.position)
        self._has_started = False
        self._is_of_use = True
        self._moving: _MovingWindow | None = None
        self._captured: dict[int, tuple[Mark, bytes]] = {}
        """By position, until that is on disk."""

    def before(self, event: Event) -> None:
        """The state has not had it yet."""
        try:
            self._note(event)
        except Exception as error:
            self._give_up_after(error)

    def group_taken(self) -> None:
        try:
            self._step()
        except Exception as error:
            self._give_up_after(error)

    def group_written(self, position: int) -> None:
        if captured := self._captured.pop(position, None):
            mark, piece = captured
            parts.save_view(self._journal, WINDOW, mark, piece)

    def _note(self, event: Event) -> None:
        if not self._has_started:
            self._has_started = isinstance(event, RunStarted)
        elif not is_ordinary(event):
            self._give_up()
        elif self._moving:
            self._moving.before(event)
        elif isinstance(event, UnitWritten):
            self._last_runs = None  # Its tally may have that case as it was.

    def _step(self) -> None:
        state = self._state
        if not (self._has_started and self._is_of_use and state.position >= self._first_due_at):
            return
        self._moving = self._moving or self._begin()
        window = self._moving.step() if self._moving else None
        if self._moving is None or len(self._moving.others) > _MOST_FACTS:
            self._give_up()
        elif window and state.head:
            self._captured[state.position] = mark_of(state.head), encoded(window)

    def _begin(self) -> "_MovingWindow | None":
        state = self._state
        design = state.revisions.design
        if design is None or state.batches.open:
            return None
        last_runs = self._last_runs
        if last_runs and last_runs.heading.row.revision != state.revisions.design_revision:
            last_runs = None
        if last_runs is None and len(self._to_do) < len(design.cases) // 4:
            return None  # Counting every case would add much to so short a run.
        return _MovingWindow(state, self._to_do, self._at_once, last_runs)

    def _give_up_after(self, error: Exception) -> None:
        """A window is only a cache, so no fault in it may cost the run an event or a commit."""
        self._give_up()
        log.warning("status will be slow during this run", error=type(error).__name__)

    def _give_up(self) -> None:
        self._is_of_use = False
        self._moving = None


class _MovingWindow:
    def __init__(
        self, state: State, to_do: Sequence[str], at_once: int, last_runs: Window | None
    ) -> None:
        """It goes on from `last_runs` if there is one, and otherwise counts every case."""
        self._state = state
        self._to_do = to_do
        self._at_once = at_once
        self._cutter = Cutter(state)
        self._heading = heading_of(state)
        design = self._cutter.design
        units_a_case = design.repeats * len(list(unit_specs(design)))
        self._counted_at_once = max(_UNITS_COUNTED_AT_ONCE // units_a_case, 1)
        self._spacing = events_between() * max(at_once * units_a_case // _USUAL_UNITS_UNDER_WAY, 1)

        self._places: dict[str, int] = {}
        """The window's cases, each with its place in `to_do`."""
        self._uncounted: set[str] = set()
        """The cases that are in neither the window nor `others` yet."""
        if last_runs:
            self.others = Tally(dict(last_runs.others))
            self._places = dict.fromkeys(last_runs.design.cases, 0)
        else:
            self.others = tally_labels(state)
            self._uncounted = set(design.cases)
        self._to_count = filter(self._uncounted.__contains__, design.cases)

        self._next = 0
        """The first place that has not been in the window."""
        self._reached = 0
        """The furthest place that has had a unit."""
        self._ahead = at_once + self._spacing // units_a_case // 2
        """How many places past that the window goes."""
        self._attempts: defaultdict[str | None, list[int]] = defaultdict(list)
        """By the id of their case, since its next units may use them."""
        for entry in state.ledger.entries.recent.values():
            self._attempts[entry.purpose.case].append(entry.attempt)
        self._saved_at = 0
        self._reached_when_saved = 0
        self._is_outrun = False

    def before(self, event: Event) -> None:
        if isinstance(event, AttemptStarted):
            self._attempts[event.purpose.case].append(self._state.position + 1)
        elif isinstance(event, UnitWritten):
            case = event.unit.content
            if case not in self._places:
                self._catch_up_with(case)
            self._reached = max(self._reached, self._places[case])

    def step(self) -> Window | None:
        """Does a little counting, or else gives a window if one is due."""
        if self._uncounted:
            cases = list(islice(self._to_count, self._counted_at_once))
            self._uncounted.difference_update(cases)
            self.others.update(self._cutter.tally(cases))
        unsaved = self._state.position - self._saved_at
        spacing = self._spacing // 10 if self._is_outrun else self._spacing
        if self._uncounted or unsaved < spacing:
            return None
        self._move()
        cases = list(self._places)
        attempts = chain.from_iterable(self._attempts.get(each, ()) for each in self._ids(cases))
        self.others = +self.others
        state = self._cutter.state_of(cases, attempts)
        return Window(self._heading, state, list(self.others.items()))

    def _move(self) -> None:
        if self._saved_at:
            self._ahead = 2 * (self._at_once + self._reached - self._reached_when_saved)
        self._saved_at = self._state.position
        self._reached_when_saved = self._reached
        self._is_outrun = False
        self._let_go(list(self._left_behind()))
        self._take_places(self._next, self._reached + self._ahead)

    def _left_behind(self) -> Iterator[str]:
        waiting = {entry.purpose.case for entry in self._state.subtotals.open.values()}
        behind = self._reached - 2 * self._at_once
        for case, place in self._places.items():
            if place < behind and self._state.revisions.cases[case].id not in waiting:
                yield case

    def _catch_up_with(self, case: str) -> None:
        """It lies past the window, or else was let go of too soon."""
        self._is_outrun = True
        with suppress(ValueError):
            place = self._to_do.index(case, self._next)
            self._take_places(max(self._next, place - 2 * self._at_once), place + self._ahead)
        if case not in self._places:
            self._take({case: self._reached})

    def _take_places(self, start: int, end: int) -> None:
        self._take({case: place for place, case in enumerate(self._to_do[start:end], start)})
        self._next = max(self._next, end)

    def _take(self, places: dict[str, int]) -> None:
        new = [case for case in places if case not in self._places]
        counted = [case for case in new if case not in self._uncounted]
        self.others.subtract(self._cutter.tally(counted))
        self._uncounted.difference_update(new)
        self._places.update(places)

    def _let_go(self, cases: list[str]) -> None:
        self.others.update(self._cutter.tally(cases))
        for case, case_id in zip(cases, self._ids(cases), strict=True):
            del self._places[case]
            self._attempts.pop(case_id, None)

    def _ids(self, cases: list[str]) -> list[str]:
        return [self._state.revisions.cases[case].id for case in cases]
