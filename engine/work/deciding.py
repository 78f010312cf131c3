"""The decision rule as it is frozen, and the plan's warnings that it cannot end in a pass."""

from collections.abc import Iterator, Sequence

from ...journal.design import DecisionRule, Design, FrozenArm
from ...projections.comparison.bars import why_too_few
from ...projections.comparison.figures import bar_text
from ...projections.comparison.measures import may_be_bounded
from ...projections.formatting import Notice
from ...projections.stats.bars import perfect_cases_needed
from ...projections.stats.intervals import Sums
from ...projections.stats.looks import Look
from ...projections.stats.unbounded import FEWEST_UNBOUNDED
from ...projections.views.warnings.decision import about_an_unnamed_grader
from ..experiment.cases import Case
from ..experiment.load import Experiment
from ..experiment.rules.decide import percentages_in


def decision_rule(experiment: Experiment) -> DecisionRule | None:
    settings = experiment.settings
    decide = settings.decide
    if decide is None:
        return None
    has_a_choice = decide.at_least is not None and len(settings.graders) > 1
    seed = decide.seed if decide.stop_early else 0
    return DecisionRule(
        grader=settings.deciding_grader,
        margin=0.0 if decide.margin is None else decide.margin,
        max_cost_ratio=decide.max_cost_ratio,
        max_time_ratio=decide.max_time_ratio,
        measure=decide.measure,
        at_least=decide.at_least,
        confident=decide.confident,
        bars_alone=decide.bars_alone,
        bar_grader_unnamed=has_a_choice and decide.grader is None,
        percentages=percentages_in(experiment.file) if decide.measure == "score" else (),
        stop_early=decide.stop_early,
        seed=seed,
    )


def decision_notices(design: Design, cases: Sequence[Case]) -> Iterator[Notice]:
    rule = design.decide
    if rule is None:
        return
    yield from about_an_unnamed_grader(design)
    if len(design.arms) == 1 and not rule.bars_alone:
        message = (
            "decide needs a second arm, so the decision will be inconclusive. "
            "To hold one arm to a bar, give at_least with no baseline or margin."
        )
        yield Notice("one_arm", message)
        return
    message = _too_few_for_the_bar(design, rule, cases)
    message = message or _too_few_for_unbounded_scores(design, rule, cases)
    if message:
        yield Notice("too_few_cases", message)


def _too_few_for_the_bar(design: Design, rule: DecisionRule, cases: Sequence[Case]) -> str | None:
    """Of the arm that has the fewest cases."""
    if not rule.confident or rule.at_least is None or not 0 < rule.at_least < 1:
        return None
    grader = design.deciding_grader
    if rule.measure == "score" and grader and not may_be_bounded(design, grader):
        return None
    needed = perfect_cases_needed(rule.at_least, Look(len(design.gated_arms)).alpha)
    short: dict[str, Sums] = {}
    for arm in design.gated_arms:
        sums = _cases_graded(design, cases, arm)
        if sums.cases and sums.effective_clusters < needed:
            short[arm.name] = sums
    if not short:
        return None
    name = min(short, key=lambda name: short[name].effective_clusters)
    why = why_too_few(needed, short[name], f"the bar of {bar_text(rule.at_least, rule.measure)}")
    return f'"{name}" cannot pass: {why}. Add cases, or remove decide.confident.'


def _too_few_for_unbounded_scores(
    design: Design, rule: DecisionRule, cases: Sequence[Case]
) -> str | None:
    grader = design.deciding_grader
    if rule.measure != "score" or grader is None or grader.threshold is None:
        return None
    if rule.bars_alone and not rule.confident:
        return None
    units = min(_cases_graded(design, cases, arm).clusters for arm in design.arms)
    if units >= FEWEST_UNBOUNDED:
        return None
    unit = "clusters" if design.clusters else "cases"
    premise = f'Since the scores of "{rule.grader}" are not held to 0 to 1'
    if may_be_bounded(design, grader):
        premise = f'If "{rule.grader}" gives a score outside 0 to 1'
    return (
        f"{premise}, its interval needs "
        f"{FEWEST_UNBOUNDED} {unit}. With {units:.0f}, the decision would be inconclusive."
    )


def _cases_graded(design: Design, cases: Sequence[Case], arm: FrozenArm) -> Sums:
    """As if the arm passed every case that neither it nor the deciding grader skips."""
    skipped = set(arm.skipped)
    if grader := design.deciding_grader:
        skipped.update(grader.skipped)
    left = [case for case in cases if case.id not in skipped]
    clusters = [case.cluster for case in left] if design.clusters else None
    return Sums.of([1.0] * len(left), clusters)
