"""The cases that failed in earlier runs, in a run that may stop early.

A look waits for their retries, since a stale failure would put off the stop. But calls that always
fail could then pause every run before it got on. So after a stretch of runs that paused with all
its retries failing again, one case is tried first. If that fails too, this stretch sets the rest
aside, and the looks take them as ungraded.
"""

from collections import deque

from msgspec import Struct

from ....projections.folds.state import State
from ....projections.folds.tries import ends_the_work
from ....projections.folds.units import FiledUnit
from ...diagnostics import log


class EarlierFailures:
    def __init__(self, state: State, stretch_began: int, looks_wait: bool) -> None:
        self._state = state
        self._stretch_began = stretch_began
        self._queue: deque[int] = deque()
        """The places that have not been given, in order."""
        self.owed: set[int] = set()
        """Those, and the ones that were given and have not finished."""
        self._is_on_trial = False
        self._are_set_aside = False
        if looks_wait:
            self._learn_from_last_stretch()

    def add(self, place: int) -> None:
        if not self._are_set_aside:
            self._queue.append(place)
            self.owed.add(place)

    def take(self, limit: int) -> int | None:
        """The next place to try again, if one before `limit` may start now."""
        if not self._queue or self._queue[0] >= limit:
            return None
        if self._is_on_trial and len(self.owed) > len(self._queue):
            return None
        return self._queue.popleft()

    def finished(self, place: int) -> None:
        if place not in self.owed:
            return
        self.owed.remove(place)
        if self._is_on_trial:
            self._judge_trial()
            if self._are_set_aside and self._queue:
                log.warning("earlier failures keep failing, so this run goes on without them")
                self.owed.difference_update(self._queue)
                self._queue.clear()

    def _learn_from_last_stretch(self) -> None:
        endings = [
            run
            for run in self._state.runs.all
            if run.end and ends_the_work(run.end) and (run.end_position or 0) < self._stretch_began
        ]
        pause = endings[-1].pause if endings else None
        if pause is None or pause.code == "pilot":
            return
        began = endings[-2].end_position if len(endings) > 1 else None
        retried = _retried(self._state, began or 0, self._stretch_began)
        if retried.any_recovered or not retried.failed_again:
            return
        self._is_on_trial = True
        if pause.code == "provider" and len(self._cases_failed_since(began or 0)) == 1:
            # One case has calls enough to pause a run, so even a trial would.
            self._are_set_aside = True
        self._judge_trial()

    def _cases_failed_since(self, position: int) -> set[str]:
        """In the last stretch, by content."""
        units = self._state.units
        cases: set[str] = set()
        for spec in units.latest:
            for filed in units.all_of(spec):
                if filed.unit.retry and position < filed.position < self._stretch_began:
                    cases.add(filed.unit.content)
        return cases

    def _judge_trial(self) -> None:
        """From the journal, since an earlier run of this stretch may have made it."""
        retried = _retried(self._state, self._stretch_began, self._state.position + 1)
        if retried.any_recovered:
            self._is_on_trial = False
        elif retried.failed_again:
            self._are_set_aside = True


class _Retried(Struct):
    any_recovered: bool = False
    failed_again: bool = False


def _retried(state: State, start: int, end: int) -> _Retried:
    """What came of the retries that were filed between two positions."""
    units = state.units
    retried = _Retried()
    successors: dict[tuple[str, int, str], FiledUnit] = {}
    for earlier in reversed(units.superseded):
        spec, repeat, content = key = earlier.unit.spec, earlier.unit.repeat, earlier.unit.content
        later = successors.get(key) or units.latest[spec][repeat].get(content)
        successors[key] = earlier
        if not earlier.unit.retry or later is None or not start <= later.position < end:
            continue
        if later.unit.retry:
            retried.failed_again = True
        else:
            retried.any_recovered = True
    return retried
