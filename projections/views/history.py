"""The revisions and rounds that were run, in order, each with its results and its cost."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Design, Measure
from ...journal.money import Usd
from ..comparison.earlier.edits import edits
from ..comparison.measures import main_grader, measure_of
from ..comparison.stopping.stopped_table import stopped_table
from ..comparison.yardstick import Measured, Yardstick
from ..folds.runs import RunState
from ..folds.state import State
from ..folds.stints import Stint, states_after, stints
from ..formatting import timestamp
from ..grades.arm_costs import ArmCosts
from ..grades.table import GradeTable
from .spending.spend import Totals
from .spending.summed_spend import Summed, summed, summed_total


class ArmInHistory(Struct, frozen=True, kw_only=True):
    arm: str
    result: Measured | None
    """None if there was no grader."""
    cost_per_case_usd: Usd | None
    unmetered: bool


class HistoryRow(Struct, frozen=True, kw_only=True):
    """One stint. A revision that was gone back to has a row for each time."""

    revision: int
    round: str | None
    started: str
    runs: list[int]
    state: RunState
    stopped_early: bool
    edited: list[str]
    """The keys of what was edited since the row before."""
    grader: str | None
    """Today's main grader, or else its own."""
    measure: Measure
    has_labels: bool
    """It had `decide.labels`, by which the results here are not corrected."""
    arms: list[ArmInHistory]
    spend: Totals
    """Of its own runs. What they reused from earlier ones is in those rows."""


def history(
    state: State, running: bool = False, latest: int | None = None, today: GradeTable | None = None
) -> list[HistoryRow]:
    """Oldest first. With `latest`, only that many of the newest are worked out.

    `today` is the state's stopped table, from a caller that has it, so that it is filled only once.
    """
    every = stints(state)
    first = max(len(every) - latest, 0) if latest else 0
    by_run: defaultdict[int, list[Summed]] = defaultdict(list)
    for each in summed(state):
        by_run[each.entry.run].append(each)

    rows: list[HistoryRow] = []
    for number, then in enumerate(states_after(state, every[first:]), first):
        stint = every[number]
        if today and today.state is then and today.design == stint.design:
            table = today
        else:
            table = stopped_table(then, stint.design).table
        table, grader = _as_read_today(table, every[-1].design)
        sums = [each for run in stint.runs for each in by_run[run.number]]
        row = HistoryRow(
            revision=stint.revision,
            round=stint.design.round,
            started=timestamp(stint.runs[0].started),
            runs=[run.number for run in stint.runs],
            state=state.runs.state(running, stint.runs[-1]),
            stopped_early=bool(table.cuts),
            edited=_edited(state, every[number - 1], stint) if number else [],
            grader=grader,
            measure=measure_of(table.design, grader or ""),
            has_labels=bool(stint.design.decide and stint.design.decide.labels),
            arms=list(_arms(table, grader)),
            spend=summed_total(state.ledger, sums, then.own_code.names()),
        )
        rows.append(row)
    return rows


def _as_read_today(table: GradeTable, now: Design) -> tuple[GradeTable, str | None]:
    """So that the rows can be compared, they share a grader and a measure where they can."""
    then = table.design
    grader = main_grader(now)
    if all(each.name != grader for each in then.graders):
        return table, main_grader(then)
    if then.decide == now.decide:
        return table, grader
    return GradeTable(table.state, replace(then, decide=now.decide), table.cuts), grader


def _edited(state: State, before: Stint, stint: Stint) -> list[str]:
    keys = [edit.key for edit in edits(state.revisions, before, stint) if edit.key != "round"]
    return [*keys, "images"] if stint.changed_images else keys


def _arms(table: GradeTable, grader_name: str | None) -> Iterator[ArmInHistory]:
    grader = next((each for each in table.design.graders if each.name == grader_name), None)
    yardstick = Yardstick(table, grader) if grader else None
    for arm in table.design.arms:
        costs = ArmCosts(table, arm).summary(None)
        yield ArmInHistory(
            arm=arm.name,
            result=yardstick.alone(arm) if yardstick else None,
            cost_per_case_usd=costs.cost_per_case_usd,
            unmetered=costs.unmetered,
        )
