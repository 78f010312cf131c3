"""What the labels say about one candidate on one profile."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ...journal.calibration import Calibration, FrozenCandidate, FrozenLabel, Selection
from ...journal.money import Usd, sum_if_known, to_usd
from ...journal.units import Grade
from ..folds.ledger import Entry
from ..folds.state import State
from ..folds.texts import Texts
from ..folds.units import attempts_of
from ..grades.direct_costs import DirectCosts
from ..grades.rubrics import RubricResult, rubric_result
from ..grades.scores import tally
from ..stats.distributions import mean, ratio
from ..stats.intervals import Interval, Sums, rate_interval
from ..stats.kappa import cohen_kappa
from . import label_metrics
from .label_metrics import Confusion, Judgment, JudgmentKind, Metrics, Trial

_RATES = (
    "agreement",
    "case_agreement",
    "assertion_agreement",
    "coverage",
    "abstention_rate",
    "macro_false_positive_rate",
    "macro_false_negative_rate",
)
"""The per-label metrics that are given with an interval."""


class Disagreement(Struct, frozen=True):
    label: str
    repeat: int
    key: str
    kind: JudgmentKind
    expected: bool | float
    actual: bool | float | None
    feedback: str
    reason: str


class Evidence(Struct, frozen=True, kw_only=True):
    candidate: str
    profile: str
    split: str
    tags: list[str]
    planned: int
    """Labels times repeats."""
    graded: int
    ungraded: dict[str, int]
    """By cause. Pending ones are in no metric, and the others abstain."""
    metrics: dict[str, int | float | None]
    intervals: dict[str, Interval]
    confusion: Confusion
    cost_usd: Usd | None
    fingerprints: list[str]
    served_models: list[str]
    samples: dict[str, dict[str, float]]
    disagreements: list[Disagreement]
    direct_cost_usd: Usd | None = None
    """With batched calls at direct rates, as candidates are compared."""


class GradedLabel(Struct, frozen=True, kw_only=True):
    """One repeat of one label, with what a candidate made of it."""

    label: FrozenLabel
    grade: Grade
    result: RubricResult
    trial: Trial
    entries: list[Entry]
    """Of the attempts whose replies the grade used."""


def evidence(
    state: State,
    texts: Texts,
    design: Calibration,
    candidate: FrozenCandidate,
    profile: str,
    selection: Selection,
) -> Evidence:
    labels = list(filter(selection.includes, design.labels))
    graders = candidate.graders[profile]
    fingerprints = {graders[label.rubric].fingerprint or "" for label in labels}

    graded = graded_labels(state, design, candidate, profile, selection)
    planned = len(labels) * design.repeats
    causes = [each.result.cause for each in graded]
    pending = ["pending"] * (planned - len(graded))

    trials = [each.trial for each in graded]
    samples = label_metrics.samples(trials)
    entries = _entries_of(graded)
    return Evidence(
        candidate=candidate.name,
        profile=profile,
        split=selection.split,
        tags=list(selection.tags),
        planned=planned,
        graded=causes.count(None),
        ungraded=tally([*causes, *pending]),
        metrics=all_metrics(graded, candidate.rubric_bytes),
        intervals=_intervals(samples),
        confusion=label_metrics.confusion(label_metrics.judgments_of(trials)),
        cost_usd=_cost(entries),
        fingerprints=sorted(fingerprints),
        served_models=sorted({entry.served_model for entry in entries if entry.served_model}),
        samples=samples,
        disagreements=_disagreements(texts, graded),
        direct_cost_usd=_direct_cost(state, entries),
    )


def agreement_of(row: Evidence) -> float:
    """For sorting, where a row with nothing graded counts as agreeing with no label."""
    return row.metrics["agreement"] or 0.0


def graded_labels(
    state: State,
    design: Calibration,
    candidate: FrozenCandidate,
    profile: str,
    selection: Selection,
) -> list[GradedLabel]:
    """Each repeat of each selected label, apart from those that are pending."""
    found: list[GradedLabel] = []
    for label in filter(selection.includes, design.labels):
        grader = candidate.graders[profile][label.rubric]
        for repeat in range(design.repeats):
            grade = state.units.get(Grade, grader.spec, label.content, repeat)
            if grade is None:
                continue
            result = rubric_result(grader.assertions, grade.votes)
            judgments = label_metrics.judge(label, result, design.score_tolerance)
            entries = [state.ledger.entries[attempt] for attempt in attempts_of(grade)]
            trial = _trial(label, judgments, entries)
            found.append(
                GradedLabel(label=label, grade=grade, result=result, trial=trial, entries=entries)
            )
    return found


def _trial(label: FrozenLabel, judgments: list[Judgment], entries: Sequence[Entry]) -> Trial:
    ms = sum_if_known([entry.latency for entry in entries])
    usage = label_metrics.total_usage(entry.usage for entry in entries if entry.usage)
    return Trial(label.id, judgments, ms=ms, usage=usage)


def all_metrics(graded: Sequence[GradedLabel], rubric_bytes: int) -> Metrics:
    trials = [each.trial for each in graded]
    decided = label_metrics.decided(label_metrics.judgments_of(trials))
    counts = label_metrics.confusion(decided)
    entries = _entries_of(graded)
    return {
        **label_metrics.metrics(trials, rubric_bytes),
        "accuracy": label_metrics.share_matched(decided),
        "cohen_kappa": cohen_kappa([(judgment.expected, judgment.actual) for judgment in decided]),
        "fails_caught": ratio(counts.true_negative, counts.judged_fails),
        "stability": _stability(graded),
        "judge_calls": len(entries),
        "unpriced_calls": sum(entry.cost is None for entry in entries),
    }


def metric_names() -> list[str]:
    return list(all_metrics([], rubric_bytes=0))


def _stability(graded: Sequence[GradedLabel]) -> float | None:
    """The share of repeated labels on which every repeat passed and failed the same assertions."""
    by_label: defaultdict[str, list[tuple[bool | None, ...]]] = defaultdict(list)
    for each in graded:
        passes = tuple(result.passed for result in each.result.assertions.values())
        by_label[each.label.id].append(passes)
    repeated = [repeats for repeats in by_label.values() if len(repeats) > 1]
    return mean([len(set(repeats)) == 1 for repeats in repeated])


def _intervals(samples: dict[str, dict[str, float]]) -> dict[str, Interval]:
    intervals: dict[str, Interval] = {}
    for name in _RATES:
        values = list(samples[name].values())
        if values:
            intervals[name] = rate_interval(Sums.of(values))
    return intervals


def _entries_of(graded: Iterable[GradedLabel]) -> list[Entry]:
    entries: list[Entry] = []
    for each in graded:
        entries += each.entries
    return entries


def _cost(entries: Sequence[Entry]) -> Usd | None:
    """Of the priced calls. None if there were calls, and none of them was priced."""
    costs = [entry.cost for entry in entries if entry.cost is not None]
    if entries and not costs:
        return None
    return to_usd(sum(costs))


def _direct_cost(state: State, entries: Sequence[Entry]) -> Usd | None:
    if _cost(entries) is None:
        return None
    priced = [entry for entry in entries if entry.cost is not None]
    return to_usd(DirectCosts(state).total(priced))


def _disagreements(texts: Texts, graded: Iterable[GradedLabel]) -> list[Disagreement]:
    found: list[Disagreement] = []
    for each in graded:
        for judgment in each.trial.judgments:
            if judgment.matched:
                continue
            disagreement = Disagreement(
                label=each.label.id,
                repeat=each.grade.repeat,
                key=judgment.key,
                kind=judgment.kind,
                expected=judgment.expected,
                actual=judgment.actual,
                feedback=each.label.feedback,
                reason=_reason_given(texts, each.grade, judgment),
            )
            found.append(disagreement)
    return found


def _reason_given(texts: Texts, grade: Grade, judgment: Judgment) -> str:
    """What the judge said of the assertion, or of every assertion if the case is in question."""
    votes_and_reasons = zip(grade.votes, texts.written(grade).reasons, strict=True)
    if judgment.of_case:
        return "\n".join(f"{vote.assertion}: {reason}" for vote, reason in votes_and_reasons)
    for vote, reason in votes_and_reasons:
        if vote.assertion == judgment.key:
            return reason
    return "The rubric has no such assertion."
