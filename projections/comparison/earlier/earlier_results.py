"""Earlier results of the same journal, and which of them are the previous ones.

Whether two stints differ is read from what decides their answers and grades, and not from how those
came out. So a round that repeats every word differs, and a retry that fills in a failure does not.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, product
from typing import Any

from msgspec import Struct

from ....journal.design import Design, FrozenArm, FrozenGrader
from ...folds.state import State
from ...folds.stints import Stint, states_after
from ...grades.panel import panel_comparisons
from ...grades.table import GradeTable

HideSecrets = Callable[[dict[str, Any]], dict[str, Any]]


class EarlierResults(Struct, frozen=True):
    name: str
    stint: Stint
    state: State
    hide_secrets: HideSecrets = dict
    """For a revision's settings. The first release kept fewer secrets out of them."""


def results_of(state: State, stint: Stint) -> EarlierResults:
    name = f"revision {stint.revision}"
    if stint.design.round:
        name += f" (round {stint.design.round})"
    if stint.revision == state.revisions.design_revision and stint.until < state.position:
        name += f" as of run {stint.runs[-1].number}"
    return EarlierResults(name, stint, next(states_after(state, [stint])))


def previous(state: State, history: Sequence[Stint]) -> EarlierResults | None:
    """The last whose answers or grades differ. One with no grades of its own is passed over.

    Its own are those that it neither took over from the one before it, nor shares with today's.
    """
    for stint in differing(state, history):
        earlier = results_of(state, stint)
        table = GradeTable(earlier.state, stint.design)
        before = next(differing(state, history[: history.index(stint) + 1]), stint)
        if all(_has_grades_apart_from(table, each.design) for each in (before, history[-1])):
            return earlier
    return None


def differing(state: State, history: Sequence[Stint]) -> Iterator[Stint]:
    """Those whose answers or grades differ from the last one's, newest first."""
    if len(history) < 2:
        return
    last = history[-1]
    now = _what_decides(last.design)
    for stint in reversed(history[:-1]):
        if _has_lapsed_between(state, stint, last) or _what_decides(stint.design) != now:
            yield stint


def _has_lapsed_between(state: State, stint: Stint, later: Stint) -> bool:
    specs = {arm.spec for arm in stint.design.arms}
    lapses = [each for each in state.units.all_lapses if each.lapse.spec in specs]
    return any(stint.until < each.position <= later.until for each in lapses)


def _what_decides(design: Design) -> Hashable:
    panel: Hashable = None
    if design.panel:
        panel = design.panel.spec, design.baseline, design.panel.exclude_same_family
    arms = frozenset((answering(arm), frozenset(arm.skipped)) for arm in design.arms)
    graders = frozenset((grading(each), frozenset(each.skipped)) for each in design.graders)
    return design.round, frozenset(design.cases), design.repeats, arms, graders, panel


def answering(arm: FrozenArm) -> Hashable:
    return arm.name, arm.spec


def grading(grader: FrozenGrader) -> Hashable:
    """A spec leaves out the thresholds and weights, which are applied when a grade is read."""
    assertions = frozenset(grader.assertions)
    return grader.name, grader.spec, assertions, grader.threshold, grader.negated


def changed_graders(now: Design, then: Design) -> list[FrozenGrader]:
    """Those that both have by name, but that do not grade alike."""
    old = {grader.name: grading(grader) for grader in then.graders}
    return [each for each in now.graders if old.get(each.name) not in (None, grading(each))]


def _has_grades_apart_from(table: GradeTable, other: Design) -> bool:
    """Under the arms and graders that the other lacks, or under any if it has them all."""
    is_graded = dict(_gradings(table))
    shared = set(_grading_keys(other))
    own = [key for key in is_graded if key not in shared]
    if not is_graded:
        return any(_has_an_answer(table, arm) for arm in table.design.arms)
    return any(is_graded[key] for key in own or is_graded)


def _grading_keys(design: Design) -> Iterator[Hashable]:
    """One for each arm under each grader, and then for each arm before the panel."""
    for arm, grader in product(design.arms, design.graders):
        yield answering(arm), grading(grader)
    if design.panel:
        baseline = design.arm(design.baseline)
        for arm in design.arms:
            if arm is not baseline:
                yield answering(arm), answering(baseline), design.panel.spec


def _gradings(table: GradeTable) -> Iterator[tuple[Hashable, bool]]:
    """Each of those keys, and whether anything has a grade under it."""
    found: list[bool] = []
    for arm, grader in product(table.design.arms, table.design.graders):
        found.append(any(cell.passed is not None for cell in table.cells(arm, grader)))
    for panel in panel_comparisons(table):
        found.append(any(pair.side for pair in panel.pairs))
    return zip(_grading_keys(table.design), found, strict=True)


def _has_an_answer(table: GradeTable, arm: FrozenArm) -> bool:
    return any(not answer.retry for answer in chain.from_iterable(table.answers(arm)))
