"""One experiment against another, on the cases that they share."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..calibration.judge_history import JudgeHistory, judges
from ..formatting import Notice
from ..grades.table import GradeTable
from .comparisons import Comparison, compare
from .pairing import Pairing


class Against(Struct, frozen=True):
    other: str
    shared_cases: int
    comparisons: list[Comparison]
    """Each arm against the other experiment's arm of the same name, or else its baseline."""


def against(grid: GradeTable, other: GradeTable) -> Against:
    theirs = {case_id: case for case, case_id in enumerate(other.ids)}
    shared = [(case, theirs[case_id]) for case, case_id in enumerate(grid.ids) if case_id in theirs]
    arms = {arm.name: arm for arm in other.design.arms}
    graders = {grader.name: grader for grader in other.design.graders}
    rows: list[Comparison] = []
    for grader in grid.design.graders:
        for arm in grid.design.arms if grader.name in graders else ():
            rival = arms.get(arm.name, other.baseline)
            ours, others = grid.rows(arm, grader), other.rows(rival, graders[grader.name])
            pairing = Pairing.of_rows(
                ((a, ours[a], others[b]) for a, b in shared), grid.design.clusters
            )
            rows.append(compare(arm.name, rival.name, grader.name, pairing, len(grid.design.arms)))
    return Against(other.state.revisions.name, len(shared), rows)


def against_notices(
    found: Against, ours: Sequence[JudgeHistory], grid: GradeTable, other: GradeTable
) -> Iterator[Notice]:
    if not found.shared_cases or not found.comparisons:
        missing = "grader" if found.shared_cases else "case"
        yield Notice(
            "nothing_shared", f'No {missing} has the same name here and in "{found.other}".'
        )
    if grid.design.panel and other.design.panel:
        yield Notice(
            "panel_not_compared",
            "The panels are not compared: each judged only its own experiment's pairs.",
        )
    contents = dict(zip(other.ids, other.design.cases, strict=True))
    pairs = zip(grid.ids, grid.design.cases, strict=True)
    if edited := sum(contents.get(case_id, content) != content for case_id, content in pairs):
        yield Notice(
            "cases_differ", f'{edited:,} of the shared cases have other fields in "{found.other}".'
        )
    theirs = {judge.grader: judge for judge in judges(other.state, other.design)}
    for judge in ours:
        if (rival := theirs.get(judge.grader)) is None:
            continue
        if rival.fingerprint != judge.fingerprint:
            yield Notice(
                "judge_changed",
                f'The judge fingerprint of "{judge.grader}" is {judge.fingerprint} here and '
                f"{rival.fingerprint} in \"{found.other}\". A difference may be the judge's, not the arm's.",
            )
        elif (
            rival.served_models
            and judge.served_models
            and rival.served_models != judge.served_models
        ):
            yield Notice(
                "served_model_changed",
                f'"{judge.grader}" was served by {", ".join(judge.served_models)} here and by '
                f'{", ".join(rival.served_models)} in "{found.other}".',
            )
