"""What an experiment is allowed to say, but is more often a mistake. The plan warns of each."""

from collections.abc import Iterator, Sequence

from ....journal.design import Design
from ....projections.formatting import Notice
from ...experiment.settings import Settings
from ...files.names import fold
from ..grading.checks.own_checks import OwnChecksGrader
from ..grading.grader import Columns, Grader
from ..grading.panel import PanelGrader
from ..grading.rubric import RubricGrader

Judged = RubricGrader | PanelGrader | OwnChecksGrader


def likely_mistakes(
    settings: Settings,
    design: Design,
    graders: Sequence[Grader],
    panel: PanelGrader | None,
    columns: Columns,
) -> Iterator[Notice]:
    yield from _skips_that_choose_nothing(settings, design)
    for grader in graders:
        yield from grader.notices()
    for grader in (*graders, panel):
        if isinstance(grader, Judged) and _is_shown_nothing(grader, columns):
            message = f'"{grader.name}" is shown nothing of the case. Give it a context template.'
            yield Notice("no_input", message)
        if isinstance(grader, Judged):
            yield from _columns_hidden_by_answers(settings, grader, columns)
    if settings.panel and settings.panel.parse and not settings.panel.prompt:
        message = "panel.parse is set, but the built-in prompt asks for JSON. Add panel.prompt."
        yield Notice("panel_parse", message)
    yield from _arms_with_no_seat(design)


def _skips_that_choose_nothing(settings: Settings, design: Design) -> Iterator[Notice]:
    arms = [arm for arm in design.arms if settings.arms[arm.name].skip]
    graders = [grader for grader in design.graders if settings.graders[grader.name].skip]
    for each in (*arms, *graders):
        if len(each.skipped) in (0, len(design.cases)):
            which = "every" if each.skipped else "no"
            yield Notice("skip", f'The skip of "{each.name}" holds for {which} case.')


def _is_shown_nothing(grader: Judged, columns: Columns) -> bool:
    if not grader.prompt.shows_input or columns.judges_input:
        return False
    if isinstance(grader, OwnChecksGrader):
        return any(each.check is None and not each.fields for each in grader.every_check)
    return not grader.fields


def _columns_hidden_by_answers(
    settings: Settings, grader: Judged, columns: Columns
) -> Iterator[Notice]:
    as_answers = [arm.column for arm in settings.arms.values()]
    for column in grader.prompt.hidden_columns(columns):
        if column not in as_answers:
            message = (
                f'The prompt of "{grader.name}" shows {{{{ {fold(column)} }}}} more than once, and '
                f"each is the answer being judged. For the column, write {{{{ case.{column} }}}}."
            )
            yield Notice("hidden_column", message)


def _arms_with_no_seat(design: Design) -> Iterator[Notice]:
    if design.panel is None or not design.panel.exclude_same_family:
        return
    baseline = design.arm(design.baseline)
    seat_families = {seat.family for seat in design.panel.seats}
    for arm in design.arms:
        excluded = {arm.family, baseline.family} - {None}
        if arm is not baseline and seat_families <= excluded:
            message = f'exclude_same_family leaves no seat to vote on "{arm.name}".'
            yield Notice("no_seat_votes", message)
