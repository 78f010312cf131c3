"""The results against earlier ones of the same journal: the edits, and the reasons for doubt."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ..comparison.comparison_row import Comparison
from ..comparison.earlier_results import (
    EarlierResults,
    answering,
    differing,
    grading,
    previous,
)
from ..comparison.edits import case_edits, edits, served_model_edits, some_of
from ..comparison.other_experiment import Against, against, counterpart
from ..comparison.setting_edits import Edit, with_diff
from ..comparison.stopped_table import stopped_table
from ..folds.state import State
from ..folds.stints import stints
from ..formatting import Notice, counted
from ..grades.table import GradeTable


class SinceEdit(Struct, frozen=True):
    """What the end of a run says of its edit, or of its round."""

    other: str
    revision: int
    comparisons: list[Comparison]
    """Those that the edit reached."""
    edited_cases: list[str]
    was_unfinished: bool


def against_earlier(table: GradeTable, then: GradeTable, earlier: EarlierResults) -> Against:
    revisions = table.state.revisions
    found = against(table, then)
    cases = case_edits(revisions, then.design, table.design)
    made = edits(revisions, earlier.stint, stints(table.state)[-1], earlier.hide_secrets)
    with_other_fields = set(cases.edited)
    if ids := [case for case in found.edited_cases if case not in with_other_fields]:
        made.append(
            Edit("images", note=f"changed for {counted(len(ids), 'case')} ({some_of(ids)})")
        )
    made += served_model_edits(table, then)
    return replace(
        found,
        other=earlier.name,
        revision=earlier.stint.revision,
        round=then.design.round,
        edits=[edit if edit.note else with_diff(edit) for edit in made],
        added_cases=cases.added,
        removed_cases=cases.removed,
    )


def about_earlier(table: GradeTable, then: GradeTable, earlier: EarlierResults) -> Iterator[Notice]:
    others = list(differing(table.state, stints(table.state)))
    if earlier.stint not in others:
        message = f"Nothing that decides an answer or a grade has changed since {earlier.name}."
        yield Notice("same_results", message)
    if pending := _pending_cases(then):
        message = (
            f"The run of {earlier.name} was left with {pending:,} of its {len(then.cases):,} cases "
            "unfinished. The difference is over the cases that both have, which may not be typical."
        )
        if finished := [each for each in others if each.runs[-1].finished]:
            message += f" The last to finish is --against revision:{finished[0].revision}."
        yield Notice("earlier_unfinished", message)
    if then.cuts:
        message = f"The run of {earlier.name} stopped early, so only its first cases are compared."
        yield Notice("earlier_stopped", message)
    old_graders = {grader.name: grader for grader in then.design.graders}
    for grader in table.design.graders:
        old = old_graders.get(grader.name, grader)
        # A new fingerprint has a warning of its own.
        if grading(old) != grading(grader) and old.fingerprint == grader.fingerprint:
            message = (
                f'"{grader.name}" has changed since {earlier.name}. '
                "A difference may be the grader's, not the arm's."
            )
            yield Notice("grader_changed", message)


def _pending_cases(table: GradeTable) -> int:
    pending: set[int] = set()
    for arm in table.design.arms:
        for grader in table.design.graders:
            for case, row in enumerate(table.rows(arm, grader)):
                if any(cell.cause == "pending" for cell in row):
                    pending.add(case)
    return len(pending)


def since_edit(state: State) -> SinceEdit | None:
    """None after a first run, after one that found everything done, and with only a panel."""
    history = stints(state)
    if not history or not history[-1].design.graders:
        return None
    last_differing = next(differing(state, history), None)
    if last_differing is None or _changed_nothing(state, last_differing.runs[-1].number):
        return None
    earlier = previous(state, history)
    if earlier is None:
        return None
    table = stopped_table(state, history[-1].design).table
    then = stopped_table(earlier.state, earlier.stint.design).table
    found = against(table, then)
    reached = [row for row in found.comparisons if _was_reached(row, table, then)]
    return SinceEdit(
        other=earlier.name,
        revision=earlier.stint.revision,
        comparisons=reached or found.comparisons,
        edited_cases=found.edited_cases,
        was_unfinished=not earlier.stint.runs[-1].finished and bool(_pending_cases(then)),
    )


def _changed_nothing(state: State, last_run_before_edit: int) -> bool:
    """The last run only followed another that had finished the same work."""
    *between, last = state.runs.all[last_run_before_edit:]
    has_finished_before = any(
        run.finished and run.selection is None and run.revision not in state.runs.program_revisions
        for run in between
    )
    newest = next(reversed(state.ledger.entries.values()), None)
    return has_finished_before and (newest is None or newest.run != last.number)


def _was_reached(row: Comparison, table: GradeTable, then: GradeTable) -> bool:
    arm = table.design.arm(row.arm)
    if row.better or row.worse or answering(arm) != answering(counterpart(arm, then)):
        return True
    graders = [*table.design.graders, *then.design.graders]
    return len({grading(each) for each in graders if each.name == row.grader}) > 1
