"""Reasons to doubt a correction by labels, or to want one."""

from collections.abc import Iterator, Sequence

from ....journal.design import Design, FrozenGrader
from ....journal.events import CasesDrawn
from ...comparison.corrected.comparisons import CorrectedComparisons
from ...folds.state import State
from ...formatting import Notice, counted
from ...grades.drawn import edited_since_seen, grading_digest, why_outdated
from ...grades.scores import Score
from ...grades.table import GradeTable


def about_outdated_labels(state: State, design: Design, ids: Sequence[str]) -> Iterator[Notice]:
    """For the plan. `ids` are those of the design's cases."""
    rule = design.decide
    if rule is None or rule.labels is None:
        return
    draw = state.draws.by_position.get(rule.labels.draw or 0)
    problems = [why_outdated(draw, design, ids, arm) for arm in design.arms]
    for problem in dict.fromkeys(filter(None, problems)):
        yield Notice(
            "not_corrected",
            f"Nothing can pass in this run, since {problem.cause}. {problem.cure}.",
        )


def about_unused_draws(table: GradeTable) -> Iterator[Notice]:
    """For an experiment that does not decide by labels."""
    specs = {arm.plain_spec for arm in table.design.arms}
    if any(specs <= draw.populations.keys() for draw in table.state.draws.by_position.values()):
        yield Notice(
            "labels_unused",
            "Cases were drawn for labelling, but no figure here is corrected. "
            "Name the filled-in file in decide.labels, and run again.",
        )


def about_the_correction(
    comparisons: CorrectedComparisons, scores: Sequence[Score]
) -> Iterator[Notice]:
    labelled = comparisons.labelled
    if labelled.draw and labelled.draw.grader == labelled.grader.name:
        state = labelled.table.state
        yield from _about_edits(state, labelled.draw, labelled.grader)
        yield from _about_other_draws(state, labelled.draw)
    yield from _about_an_idle_judge(comparisons, scores)
    for arm, widened in comparisons.relabelled.items():
        yield Notice(
            "interval_widened",
            f'The corrected interval for "{arm}" is widened, since it ended inconclusive on '
            f"{counted(widened.units_then, 'labelled case')} in run {widened.run}, and "
            f"{widened.units:,} have now been labelled. Each look at more labels is another "
            "chance of a false result.",
        )
    if rulings := sum(each.rechecked for each in scores if each.grader == labelled.grader.name):
        yield Notice(
            "rulings_not_corrected",
            f"The corrected figures leave out {counted(rulings, 'ruling')}: they rest on the "
            "judge's own grades, and on the labels.",
        )


def _about_edits(state: State, draw: CasesDrawn, grader: FrozenGrader) -> Iterator[Notice]:
    edited = edited_since_seen(draw, state.draws.by_position.values(), grading_digest(grader))
    if "grader" in edited:
        yield Notice(
            "judge_edited",
            f'"{grader.name}" was edited after these cases were first drawn. If it was tuned on '
            "them, it errs less there than elsewhere, and the correction is too small. "
            "Draw with another --seed.",
        )
    if "arm" in edited:
        yield Notice(
            "arm_edited",
            "An arm was edited or added after these cases were first drawn. If it was tuned on "
            "them, they flatter it. Draw with another --seed.",
        )


def _about_other_draws(state: State, used: CasesDrawn) -> Iterator[Notice]:
    seeds: set[int] = set()
    for revision in state.revisions.all:
        rule = revision.design.decide if isinstance(revision.design, Design) else None
        if rule is None or rule.labels is None or rule.labels.draw is None:
            continue
        draw = state.draws.by_position[rule.labels.draw]
        if (draw.populations, draw.grading) == (used.populations, used.grading):
            seeds.add(draw.seed)
    if len(seeds) > 1:
        yield Notice(
            "several_draws",
            f"Labels from {len(seeds)} seeds have been tried on these answers. The correction "
            "holds only if this draw was not picked for its result.",
        )


def _about_an_idle_judge(
    comparisons: CorrectedComparisons, scores: Sequence[Score]
) -> Iterator[Notice]:
    """Of the figures that decide, or else of the rates."""
    deciding = [*comparisons.gates, *(row for row in comparisons.rows if row.decision)]
    idle: list[str] = []
    for row in deciding or scores:
        if row.corrected and not row.corrected.judge_helps:
            idle.append(f'"{row.arm}"')
    if idle:
        yield Notice(
            "labels_alone",
            f"For {', '.join(dict.fromkeys(idle))}, the labels alone would give an interval as "
            "tight, so the judge adds nothing to them.",
        )
