"""The revisions and rounds that were run, in order, each with its results and its cost."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Design, FrozenGrader, Measure
from ...journal.money import Usd
from ..comparison.earlier.edits import edits
from ..comparison.measures import is_bounded_given, main_grader, measure_of
from ..comparison.stopping.stopped_table import stopped_table
from ..comparison.yardstick import Measured, measured_alone
from ..folds.runs import Runs, RunState
from ..folds.state import State
from ..folds.stints import Stint, states_after, stints
from ..formatting import timestamp
from ..grades.arm_costs import cost_per_case
from ..grades.table import GradeTable
from ..stats.intervals import ALPHA
from .case_tally import Tally, costs_in, rows_in, tally_results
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
    rows: list[HistoryRow] = []
    for number, then in enumerate(states_after(state, every[first:]), first):
        stint = every[number]
        if today and today.state is then and today.design == stint.design:
            table = today
        else:
            table = stopped_table(then, stint.design).table
        table, grader = _as_read_today(table, every[-1].design)
        tally = tally_results(table, grader_named(table.design, grader))
        row = row_without_results(state, every[: number + 1], table.design, grader)
        rows.append(with_results(row, table, tally))
    return with_runs_now(rows, state, running)


def row_without_results(
    state: State, until_it: Sequence[Stint], design: Design, grader: str | None
) -> HistoryRow:
    """For the last of those stints, as `design` reads it. `with_runs_now` gives it its spend."""
    stint = until_it[-1]
    return HistoryRow(
        revision=stint.revision,
        round=stint.design.round,
        started=timestamp(stint.runs[0].started),
        runs=[run.number for run in stint.runs],
        state="interrupted",
        stopped_early=False,
        edited=_edited(state, until_it[-2], stint) if len(until_it) > 1 else [],
        grader=grader,
        measure=measure_of(design, grader or ""),
        has_labels=bool(stint.design.decide and stint.design.decide.labels),
        arms=[],
        spend=summed_total(state.ledger, []),
    )


def with_results(row: HistoryRow, table: GradeTable, tally: Tally) -> HistoryRow:
    """They come from the tally, and from none of the table's cases."""
    design = table.design
    own_code = table.state.own_code
    results = _results(table, grader_named(design, row.grader), tally)
    arms: list[ArmInHistory] = []
    for arm in design.arms:
        in_history = ArmInHistory(
            arm=arm.name,
            result=results.get(arm.name),
            cost_per_case_usd=cost_per_case(costs_in(tally, arm), arm, own_code),
            unmetered=False,
        )
        arms.append(in_history)
    return replace(row, stopped_early=bool(table.cuts), arms=arms)


def with_runs_now(rows: Sequence[HistoryRow], state: State, running: bool) -> list[HistoryRow]:
    """With all that can change while the results do not. It needs none of the state's rows."""
    by_run: defaultdict[int, list[Summed]] = defaultdict(list)
    for each in summed(state):
        by_run[each.entry.run].append(each)
    own_code = state.own_code

    now: list[HistoryRow] = []
    for row in rows:
        numbers = _runs_of_the_last(row, state.runs) if row is rows[-1] else row.runs
        sums = [each for number in numbers for each in by_run[number]]
        row = replace(
            row,
            runs=numbers,
            state=state.runs.state(running, state.runs.all[numbers[-1] - 1]),
            arms=[replace(arm, unmetered=own_code.is_unmetered_arm(arm.arm)) for arm in row.arms],
            spend=summed_total(state.ledger, sums, own_code.names()),
        )
        now.append(row)
    return now


def grader_named(design: Design, name: str | None) -> FrozenGrader | None:
    return next((each for each in design.graders if each.name == name), None)


def _runs_of_the_last(last: HistoryRow, runs: Runs) -> list[int]:
    """More may have followed since the row was made."""
    later = [run.number for run in runs.all[last.runs[-1] :] if run.revision == last.revision]
    return last.runs + later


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


def _results(table: GradeTable, grader: FrozenGrader | None, tally: Tally) -> dict[str, Measured]:
    """By arm."""
    if grader is None:
        return {}
    design = table.design
    by_arm = {arm.name: rows_in(tally, arm) for arm in design.arms}
    every_row = chain.from_iterable(each.rows for each in by_arm.values())
    bounded = is_bounded_given(design, grader, chain.from_iterable(every_row))
    measure = measure_of(design, grader.name)
    results: dict[str, Measured] = {}
    for arm in design.arms:
        alpha = table.alpha_for(ALPHA, arm)
        results[arm.name] = measured_alone(by_arm[arm.name], arm, grader, measure, bounded, alpha)
    return results
