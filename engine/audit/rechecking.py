"""Records a person's ruling on one grade."""

from collections.abc import Sequence
from pathlib import Path

from ...journal.events import Rechecked
from ...projections.grades.agreement import PANEL
from ...projections.grades.table import GradeTable
from ..errors import InputError, suggest
from ..files.jsontext import storable_text
from ..paying.appender import Appender


def recheck(
    folder: Path,
    case: str,
    arm: str | None,
    grader: str | None,
    repeat: int | None,
    passed: bool,
    reason: str,
    by: str | None,
) -> Rechecked:
    """An arm, grader or repeat may be left out where there is only one."""
    if not reason.strip():
        raise InputError("--reason: say why, for whoever reads the report.")
    with Appender(folder) as appender:
        state = appender.state
        if (design := state.revisions.design) is None:
            raise InputError(
                f"{folder}: no experiment has been run here, so there is no grade to rule on."
            )
        grid = GradeTable(state, design)
        case = _one("case", case, grid.ids)
        arm = _one("arm", arm, [each.name for each in design.arms])
        specs = {each.name: each.spec for each in design.graders}
        if design.panel and (grader == PANEL or not specs):
            raise InputError(
                "The panel's votes cannot be rechecked: a ruling says whether one answer passes a grader."
            )
        grader = _one("grader", grader, list(specs))
        repeat = int(
            _one("repeat", None if repeat is None else str(repeat), [str(r) for r in grid.repeats])
        )
        answer = grid.answer(design.arm(arm), grid.ids.index(case), repeat)
        if answer is None or answer.cause or grid.skips(design.arm(arm), grid.ids.index(case)):
            raise InputError(f'"{arm}" has no answer to "{case}" that could be graded.')
        reason, by = storable_text(reason), by and storable_text(by)
        ruling = Rechecked(
            arm,
            grader,
            case,
            repeat,
            answer.digest,
            answer.content,
            specs[grader],
            passed,
            reason,
            by,
        )
        appender.commit(ruling)
        return ruling


def _one(what: str, given: str | None, names: Sequence[str]) -> str:
    if given is None and len(names) == 1:
        return names[0]
    if given is None:
        raise InputError(f"Say which {what} with --{what}: {', '.join(names) or 'there are none'}.")
    if given not in names:
        raise InputError(f'There is no {what} "{given}". {suggest(given, names)}')
    return given
