"""What the end of a run says of its edit, or of its round."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from ..comparison.comparison_row import Comparison
from ..comparison.comparisons import pending_cases
from ..comparison.earlier.earlier_results import answering, changed_graders, differing, previous
from ..comparison.earlier.edits import edits, renamed_arms
from ..comparison.earlier.missing_grades import MissingGrades, missing_grades
from ..comparison.other_experiment import against
from ..comparison.stopping.stopped_table import stopped_table
from ..folds.state import State
from ..folds.stints import stints
from ..grades.panel import PanelResult, panel_comparisons
from ..grades.table import GradeTable


class PanelChange(Struct, frozen=True):
    """Two counts, and no paired figure: each time, the panel judged only that time's pairs."""

    now: PanelResult
    then: PanelResult | None
    """None if the arm did not meet this baseline then."""


class SinceEdit(Struct, frozen=True, kw_only=True):
    other: str
    revision: int
    comparisons: list[Comparison]
    """Those that the edit reached."""
    edited_cases: list[str]
    was_unfinished: bool
    new_arms: list[str]
    """They are compared with the earlier baseline, so none of their cases has regressed."""
    changed_graders: list[str]
    missing: MissingGrades | None
    edited: list[str]
    """The keys of what was edited."""
    panel: list[PanelChange]
    """Only for an experiment with no graders."""


def since_edit(state: State) -> SinceEdit | None:
    """None after a first run, after one that found everything done, and if nothing grades."""
    history = stints(state)
    last_differing = next(differing(state, history), None)
    if last_differing is None or _changed_nothing(state, last_differing.runs[-1].number):
        return None
    now = history[-1]
    if not now.design.graders and not now.design.panel:
        return None
    earlier = previous(state, history)
    if earlier is None:
        return None
    table = stopped_table(state, now.design).table
    then = stopped_table(earlier.state, earlier.stint.design).table
    renamed = renamed_arms(state.revisions, earlier.stint.revision, now.revision)
    found = against(table, then, renamed)
    graders = [grader.name for grader in changed_graders(table.design, then.design)]
    reached = [
        row for row in found.comparisons if row.grader in graders or _was_reached(row, table, then)
    ]
    known = {arm.name for arm in then.design.arms} | renamed.keys()
    edited = [edit.key for edit in edits(state.revisions, earlier.stint, now)]
    panel = [] if now.design.graders else list(_panel_changes(table, then, renamed))
    return SinceEdit(
        other=earlier.name,
        revision=earlier.stint.revision,
        comparisons=reached or found.comparisons,
        edited_cases=found.edited_cases,
        was_unfinished=not earlier.stint.runs[-1].finished and bool(pending_cases(then)),
        new_arms=[arm.name for arm in now.design.arms if arm.name not in known],
        changed_graders=graders,
        missing=missing_grades(table, earlier),
        edited=[key for key in edited if key != "round"],
        panel=panel,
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
    if row.better or row.worse or not row.pairs:
        return True
    return answering(table.design.arm(row.arm)) != answering(then.design.arm(row.baseline))


def _panel_changes(
    table: GradeTable, then: GradeTable, renamed: Mapping[str, str]
) -> Iterator[PanelChange]:
    results = [panel.result() for panel in panel_comparisons(then)]
    old = {(each.arm, each.baseline): each for each in results}
    for panel in panel_comparisons(table):
        now = panel.result()
        old_names = renamed.get(now.arm, now.arm), renamed.get(now.baseline, now.baseline)
        yield PanelChange(now, old.get(old_names))
