"""Whether a candidate's profiles, voting together, do better than the best of them alone."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ...journal.calibration import Calibration, FrozenCandidate, Selection
from ...journal.units import Vote
from ..folds.state import State
from ..grades.rubrics import rubric_result
from ..stats.distributions import mean
from ..stats.kappa import reliability
from . import label_metrics
from .evidence import Evidence, GradedLabel, agreement_of, graded_labels
from .label_metrics import Trial


class Ensemble(Struct, frozen=True, kw_only=True):
    candidate: str
    split: str
    majority_agreement: float | None
    best_profile: str
    best_agreement: float | None
    majority_is_better: bool
    profiles_agree: float | None
    """With each other, on whether a case passes. Judges can agree and all be wrong."""
    fleiss_kappa: float | None


def ensemble(
    state: State,
    design: Calibration,
    candidate: FrozenCandidate,
    selection: Selection,
    rows: Sequence[Evidence],
) -> Ensemble:
    by_label_and_repeat: defaultdict[tuple[str, int], list[GradedLabel]] = defaultdict(list)
    for profile in design.profiles:
        for graded in graded_labels(state, design, candidate, profile, selection):
            by_label_and_repeat[graded.label.id, graded.grade.repeat].append(graded)
    groups = by_label_and_repeat.values()

    trials = [_majority_trial(design, candidate, group) for group in groups]
    majority_agreement = mean(label_metrics.samples(trials)["agreement"].values())
    among_profiles = reliability(map(_passes, groups))

    own = [row for row in rows if row.candidate == candidate.name and row.split == selection.split]
    best = max(own, key=agreement_of)
    return Ensemble(
        candidate=candidate.name,
        split=selection.split,
        majority_agreement=majority_agreement,
        best_profile=best.profile,
        best_agreement=best.metrics["agreement"],
        majority_is_better=(majority_agreement or 0) > agreement_of(best),
        profiles_agree=among_profiles.observed,
        fleiss_kappa=among_profiles.fleiss_kappa,
    )


def _majority_trial(
    design: Calibration, candidate: FrozenCandidate, group: Sequence[GradedLabel]
) -> Trial:
    """A label graded as if the profiles were the judges of one grader."""
    label = group[0].label
    votes: list[Vote] = []
    for graded in group:
        votes += graded.grade.votes
    # Every profile grades with the same assertions.
    assertions = candidate.graders[design.profiles[0]][label.rubric].assertions
    result = rubric_result(assertions, votes)
    return Trial(label.id, label_metrics.judge(label, result, design.score_tolerance))


def _passes(group: Sequence[GradedLabel]) -> list[bool]:
    """Whether the case passes, from each profile that said."""
    return [graded.result.passed for graded in group if graded.result.passed is not None]
