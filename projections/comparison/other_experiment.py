"""One experiment against another, on the cases that they share."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from ...journal.design import FrozenArm
from ..calibration.judge_history import JudgeHistory, judge_histories
from ..formatting import Notice
from ..grades.table import Cut, GradeTable
from .comparison_row import Comparison, about_uneven_repeats, compare
from .corrected.against import corrected_against, why_not_corrected
from .earlier.setting_edits import Edit
from .measures import has_bounded_scores, measure_of
from .pairing import Pairing

Counterparts = dict[str, FrozenArm]
"""By an arm's name, the other's arm that it is compared with."""


class Against(Struct, frozen=True):
    other: str
    shared_cases: int
    comparisons: list[Comparison]
    """Each arm against the other experiment's arm of the same name, or else its baseline."""
    edited_cases: list[str] = []
    """Ids of the shared cases whose fields or images differ. They are compared all the same."""
    revision: int | None = None
    """This and the rest are only for earlier results of the same journal."""
    round: str | None = None
    edits: list[Edit] = []
    added_cases: list[str] = []
    removed_cases: list[str] = []


def against(
    table: GradeTable, other: GradeTable, renamed: Mapping[str, str] | None = None
) -> Against:
    other_arms = counterparts(table, other, renamed or {})
    shared = shared_cases(table, other)
    other_graders = {grader.name: grader for grader in other.design.graders}
    comparisons: list[Comparison] = []
    for grader in table.design.graders:
        if grader.name not in other_graders:
            continue
        measure = measure_of(table.design, grader.name)
        bounded = measure == "pass_rate" or (
            has_bounded_scores(table, grader)
            and has_bounded_scores(other, other_graders[grader.name])
        )
        for arm in table.design.arms:
            other_arm = other_arms[arm.name]
            ours = table.rows(arm, grader)
            theirs = other.rows(other_arm, other_graders[grader.name])
            rows = ((case, ours[case], theirs[other_case]) for case, other_case in shared.items())
            comparison = compare(
                Pairing.of_rows(rows, table.design.clusters, measure, bounded),
                arm=arm.name,
                baseline=other_arm.name,
                grader=grader.name,
                arms_compared=len(table.design.arms),
                ids=table.ids,
                cut=_earlier(table.cuts.get(arm.name), other.cuts.get(other_arm.name)),
            )
            comparisons.append(comparison)
    comparisons = corrected_against(comparisons, table, other, shared)
    edited = _edited_cases(table, other, other_arms)
    return Against(other.state.revisions.name, len(shared), comparisons, edited)


def counterparts(table: GradeTable, other: GradeTable, renamed: Mapping[str, str]) -> Counterparts:
    """The other's arm of the same name, or of the name that it had then, or else its baseline."""
    theirs = {arm.name: arm for arm in other.design.arms}
    return {
        arm.name: theirs.get(renamed.get(arm.name, arm.name), other.baseline)
        for arm in table.design.arms
    }


def _earlier(*cuts: Cut | None) -> Cut | None:
    return min(filter(None, cuts), key=lambda cut: cut.share, default=None)


def shared_cases(table: GradeTable, other: GradeTable) -> dict[int, int]:
    """From a case's number here to its number in the other experiment. Cases are matched by id."""
    other_numbers = {case_id: case for case, case_id in enumerate(other.ids)}
    shared: dict[int, int] = {}
    for case, case_id in enumerate(table.ids):
        if case_id in other_numbers:
            shared[case] = other_numbers[case_id]
    return shared


def against_notices(
    found: Against, our_judges: Sequence[JudgeHistory], table: GradeTable, other: GradeTable
) -> Iterator[Notice]:
    """What was not compared, and what besides the arms could explain a difference."""
    if not found.shared_cases or not found.comparisons:
        missing = "grader" if found.shared_cases else "case"
        yield Notice(
            "nothing_shared", f'No {missing} has the same name here and in "{found.other}".'
        )
    if table.design.panel and other.design.panel:
        yield Notice(
            "panel_not_compared",
            "The panels are not compared: each judged only its own pairs of answers.",
        )
    if edited := len(found.edited_cases):
        what = "fields or images" if table.state.images.positions else "fields"
        yield Notice(
            "cases_differ", f'{edited:,} of the shared cases have other {what} in "{found.other}".'
        )
    yield from about_uneven_repeats(found.comparisons, f'"{found.other}"')
    yield from why_not_corrected(found.comparisons, table, found.other)
    other_judges = {judge.grader: judge for judge in judge_histories(other.state, other.design)}
    for judge in our_judges:
        if judge.grader in other_judges:
            yield from _judge_notices(judge, other_judges[judge.grader], found.other)


def _edited_cases(table: GradeTable, other: GradeTable, arms: Counterparts) -> list[str]:
    edited: list[str] = []
    for case, other_case in shared_cases(table, other).items():
        has_other_fields = table.design.cases[case] != other.design.cases[other_case]
        if has_other_fields or has_other_images(table, other, arms, case, other_case):
            edited.append(table.ids[case])
    return edited


def has_other_images(
    table: GradeTable, other: GradeTable, arms: Counterparts, case: int, other_case: int
) -> bool:
    """Whether a file that both sent for this case had changed in between."""
    if not table.state.images.positions:
        return False
    for arm in table.design.arms:
        ours = table.answer(arm, case, 0)
        theirs = other.answer(arms[arm.name], other_case, 0)
        if ours is None or theirs is None:
            continue
        if any(theirs.images.get(path, image) != image for path, image in ours.images.items()):
            return True
    return False


def _judge_notices(ours: JudgeHistory, theirs: JudgeHistory, other_name: str) -> Iterator[Notice]:
    if ours.fingerprint != theirs.fingerprint:
        yield Notice(
            "judge_changed",
            f'The judge fingerprint of "{ours.grader}" is {ours.fingerprint} here and '
            f'{theirs.fingerprint} in "{other_name}". '
            "A difference may be the judge's, not the arm's.",
        )
    elif ours.served_models and theirs.served_models and ours.served_models != theirs.served_models:
        yield Notice(
            "served_model_changed",
            f'"{ours.grader}" was served by {", ".join(ours.served_models)} here and by '
            f'{", ".join(theirs.served_models)} in "{other_name}".',
        )
