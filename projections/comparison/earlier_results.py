"""Earlier results of the same journal, and which of them are the previous ones.

Whether two stints differ is read from what decides their answers and grades, and not from how those
came out. So a round that repeats every word differs, and a retry that fills in a failure does not.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, product
from typing import Any

from msgspec import Struct

from ...journal.design import Design, FrozenArm, FrozenGrader
from ..folds.state import State
from ..folds.stints import Stint, states_after
from ..grades.table import GradeTable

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
    """The last whose answers or grades differ. An edit that never got any is passed over."""
    for stint in differing(state, history):
        earlier = results_of(state, stint)
        if _has_results_of_its_own(GradeTable(earlier.state, stint.design), history[-1].design):
            return earlier
    return None


def differing(state: State, history: Sequence[Stint]) -> Iterator[Stint]:
    """Those whose answers or grades differ from the last one's, newest first."""
    if len(history) < 2:
        return
    now = _what_decides(history[-1].design)
    for stint in reversed(history[:-1]):
        if _has_lapsed_since(state, stint) or _what_decides(stint.design) != now:
            yield stint


def _has_lapsed_since(state: State, stint: Stint) -> bool:
    specs = {arm.spec for arm in stint.design.arms}
    lapses = state.units.all_lapses
    return any(each.position > stint.until and each.lapse.spec in specs for each in lapses)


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


def _has_results_of_its_own(then: GradeTable, now: Design) -> bool:
    """Under the arms and graders that have changed since, or under any if none has."""
    design = then.design
    kept_arms = set(map(answering, now.arms))
    kept_graders = set(map(grading, now.graders))
    arms = [arm for arm in design.arms if answering(arm) not in kept_arms]
    graders = [each for each in design.graders if grading(each) not in kept_graders]
    if arms or not graders:
        return any(_has_an_answer(then, arm) for arm in arms or design.arms)
    for arm, grader in product(design.arms, graders):
        if any(cell.passed is not None for cell in then.cells(arm, grader)):
            return True
    return False


def _has_an_answer(table: GradeTable, arm: FrozenArm) -> bool:
    return any(not answer.retry for answer in chain.from_iterable(table.answers(arm)))
