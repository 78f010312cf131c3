"""The results against earlier ones of the same journal: the edits, and the reasons for doubt."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..comparison.comparisons import pending_cases
from ..comparison.earlier.earlier_results import EarlierResults, changed_graders, differing
from ..comparison.earlier.edits import case_edits, edits, renamed_arms, served_model_edits
from ..comparison.earlier.missing_grades import MissingGrades, missing_grades
from ..comparison.earlier.setting_edits import Edit, with_diff
from ..comparison.other_experiment import Against, against
from ..folds.stints import stints
from ..formatting import Notice, counted, some_of
from ..grades.table import GradeTable


def against_earlier(table: GradeTable, then: GradeTable, earlier: EarlierResults) -> Against:
    revisions = table.state.revisions
    now = stints(table.state)[-1]
    found = against(table, then, renamed_arms(revisions, earlier.stint.revision, now.revision))
    cases = case_edits(revisions, then.design, table.design)
    made = edits(revisions, earlier.stint, now, earlier.hide_secrets)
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
    if pending := pending_cases(then):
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
    if missing := missing_grades(table, earlier):
        message = about_missing_grades(missing, earlier.name)
        if missing.usable_revision:
            message += f" The last to have them is --against revision:{missing.usable_revision}."
        yield Notice("earlier_ungraded", message)
    fingerprints = {grader.name: grader.fingerprint for grader in then.design.graders}
    for grader in changed_graders(table.design, then.design):
        # A new fingerprint has a warning of its own, if there are judges on both sides.
        old = fingerprints[grader.name]
        if not old or grader.fingerprint in (None, old):
            yield Notice("grader_changed", about_a_changed_grader(grader.name, earlier.name))


def about_missing_grades(missing: MissingGrades, other: str) -> str:
    pairs = some_of([f'"{arm}" on {grader}' for arm, grader in missing.pairs])
    return f"In {other}, most grades are missing ({pairs}), so a change there may go unseen."


def about_a_changed_grader(grader: str, other: str) -> str:
    doubt = "A difference may be the grader's, not the arm's."
    return f'"{grader}" has changed since {other}. {doubt}'
