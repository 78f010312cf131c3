"""An experiment's history, as stints, and the results that each of them left.

A stint is an unbroken series of runs at one revision. Undoing an edit goes back to an earlier
revision, but in a new stint. So does a changed image, which replaces answers with no new revision.
Calibrations and metered programs are no part of this history.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Design, joint_spec
from .past_units import PastUnits
from .runs import Run
from .state import State


class Stint(Struct):
    revision: int
    design: Design
    runs: list[Run]
    until: int
    """The last position before the next stint, or the journal's last."""
    changed_images: bool
    """It began by setting aside answers whose images had changed."""


def stints(state: State) -> list[Stint]:
    """Oldest first. The last is the one that a report shows."""
    starts = [run.start_position for run in state.runs.all]
    runs_with_lapses = {bisect_right(starts, each.position) for each in state.units.all_lapses}
    found: list[Stint] = []
    for run in state.runs.all:
        design = state.revisions.numbered(run.revision).design
        if not isinstance(design, Design):
            continue
        changed_images = run.number in runs_with_lapses
        if found and found[-1].revision == run.revision and not changed_images:
            found[-1].runs.append(run)
            continue
        if found:
            found[-1].until = run.start_position - 1
        found.append(Stint(run.revision, design, [run], state.position, changed_images))
    return found


def states_after(state: State, wanted: Sequence[Stint]) -> Iterator[State]:
    """Each holds the results as that stint left them, and is good only until the next is taken.

    The ledger is today's. So are the rulings: one holds for its very answer whenever it was made,
    and would otherwise look like a change in an answer that is the same.
    """
    ended = [stint for stint in wanted if stint.until < state.position]
    past = PastUnits(state.units, {spec for stint in ended for spec in unit_specs(stint.design)})
    for stint in wanted:
        if stint.until == state.position:
            yield state
            continue
        past.advance_to(stint.until)
        last_run = stint.runs[-1].number
        yield replace(
            state,
            units=replace(past.units, rulings=state.units.rulings),
            revisions=replace(state.revisions, design_revision=stint.revision),
            runs=replace(state.runs, all=state.runs.all[:last_run]),
            stops=replace(state.stops, last_runs={stint.revision: last_run}),
        )


def unit_specs(design: Design) -> Iterator[str]:
    yield from (arm.spec for arm in design.arms)
    yield from grade_specs(design)


def grade_specs(design: Design) -> Iterator[str]:
    """Those of the panel's pairs too."""
    for arm in design.arms:
        for grader in design.graders:
            yield joint_spec(arm.spec, grader.spec)
        if design.panel:
            yield joint_spec(design.arm(design.baseline).spec, arm.spec, design.panel.spec)
