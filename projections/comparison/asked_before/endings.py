"""The finished runs at which a question was asked before, and how much it has grown since."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from ....journal.design import Design, FrozenArm
from ...folds.state import State
from ...stats.looks import FEWEST_UNITS


class Widening(Struct, frozen=True):
    """Why an interval is wider than a first look's. A unit is a cluster, or else a case."""

    run: int
    """The one at whose end it was first inconclusive."""
    units_then: int
    units: int

    @property
    def growth(self) -> float:
        return self.units / self.units_then


class _HasUnits(Protocol):
    @property
    def units(self) -> int: ...


Setting = TypeVar("Setting", bound=_HasUnits)
"""The question as one revision has it."""


class Ending(Struct, Generic[Setting], frozen=True):
    run: int
    position: int
    setting: Setting


def endings_before(
    state: State, setting_in: Callable[[Design], Setting | None], units: int
) -> list[Ending[Setting]]:
    """Oldest first, up to the last that was on fewer than `units`. Most journals have none."""
    settings: dict[int, Setting | None] = {}
    endings: list[Ending[Setting]] = []
    for run in state.runs.all:
        then = state.revisions.numbered(run.revision).design
        if not run.finished or run.end_position is None or not isinstance(then, Design):
            continue
        if run.revision not in settings:
            settings[run.revision] = setting_in(then)
        setting = settings[run.revision]
        if setting and setting.units >= FEWEST_UNITS:
            endings.append(Ending(run.number, run.end_position, setting))
    while endings and endings[-1].setting.units >= units:
        endings.pop()
    return endings


def widening_since(
    endings: Sequence[Ending[Setting]],
    ended_inconclusive: Callable[[Ending[Setting]], bool],
    units: int,
) -> Widening | None:
    """`ended_inconclusive` is asked of each ending in order, until it says yes."""
    first = next(filter(ended_inconclusive, endings), None)
    if first is None or first.setting.units >= units:
        return None
    return Widening(first.run, first.setting.units, units)


def cases_left(state: State, design: Design, *arms: FrozenArm) -> Sequence[int]:
    """The numbers of those that neither the deciding grader nor any of these arms skips."""
    skipped_ids = {case_id for arm in arms for case_id in arm.skipped}
    if grader := design.deciding_grader:
        skipped_ids.update(grader.skipped)
    if not skipped_ids:
        return range(len(design.cases))
    ids = state.revisions.case_ids(design)
    return [case for case, case_id in enumerate(ids) if case_id not in skipped_ids]


def units_among(design: Design, cases: Sequence[int]) -> int:
    return len({design.clusters[case] for case in cases}) if design.clusters else len(cases)


def grading_of(design: Design) -> Hashable:
    """Equal for two designs if what decides is unedited. A spec leaves out how votes count."""
    grader = design.deciding_grader
    if design.decide and grader:
        if design.decide.measure == "score":
            # No threshold moves a score.
            return grader.spec, tuple(assertion.weight for assertion in grader.assertions)
        return grader.spec, grader.assertions, grader.threshold
    if design.panel:
        return design.panel.spec, design.panel.exclude_same_family
    return None
