"""What the labels say about one candidate on one profile."""

from collections.abc import Sequence

from msgspec import Struct

from ...journal.design import Calibration, FrozenCandidate, FrozenLabel, Selection
from ...journal.money import Usd, to_usd
from ...journal.units import Grade
from ...journal.usage import Usage
from ..folds.ledger import Entry
from ..folds.state import State
from ..folds.texts import Texts
from ..folds.units import attempts_of
from ..grades.rubrics import RubricResult, rubric_result
from ..grades.scores import tally
from ..stats.distributions import mean, ratio
from ..stats.intervals import Interval, Sums, rate_interval
from ..stats.kappa import cohen_kappa
from . import label_metrics as judgments
from .label_metrics import Confusion, Judgment, JudgmentKind, Trial

_RATES = ("agreement", "case_agreement", "assertion_agreement", "coverage", "abstention_rate")
_ERROR_RATES = ("macro_false_positive_rate", "macro_false_negative_rate")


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
    metrics: dict[str, float | None]
    intervals: dict[str, Interval]
    confusion: Confusion
    cost_usd: Usd | None
    fingerprints: list[str]
    served_models: list[str]
    samples: dict[str, dict[str, float]]
    disagreements: list[Disagreement]


class Graded(Struct, frozen=True):
    label: FrozenLabel
    grade: Grade
    result: RubricResult
    trial: Trial


def graded(
    state: State,
    design: Calibration,
    candidate: FrozenCandidate,
    profile: str,
    selection: Selection,
) -> list[Graded]:
    found: list[Graded] = []
    for label in filter(selection.includes, design.labels):
        grader = candidate.graders[profile][label.rubric]
        for repeat in range(design.repeats):
            if grade := state.units.get(Grade, grader.spec, label.content, repeat):
                result = rubric_result(grader.assertions, grade.votes)
                entries = _entries(state, [grade])
                made = judgments.judge(label, result, design.score_tolerance)
                trial = Trial(label.id, made, sum(entry.ms for entry in entries), _usage(entries))
                found.append(Graded(label, grade, result, trial))
    return found


def all_metrics(
    state: State, units: Sequence[Graded], rubric_bytes: int
) -> dict[str, float | None]:
    trials = [unit.trial for unit in units]
    decided = [j for trial in trials for j in trial.judgments if j.is_pass and j.actual is not None]
    counts = judgments.confusion(decided)
    entries = _entries(state, [unit.grade for unit in units])
    return judgments.metrics(trials, rubric_bytes) | {
        "accuracy": ratio(sum(judgment.matched for judgment in decided), len(decided)),
        "cohen_kappa": cohen_kappa([(judgment.expected, judgment.actual) for judgment in decided]),
        "fails_caught": ratio(counts.true_negative, counts.judged_fails),
        "stability": _stability(units),
        "judge_calls": len(entries),
        "unpriced_calls": sum(entry.cost is None for entry in entries),
    }


def metric_names() -> list[str]:
    return list(all_metrics(State(), [], 0))


def evidence(
    state: State,
    texts: Texts,
    design: Calibration,
    candidate: FrozenCandidate,
    profile: str,
    selection: Selection,
) -> Evidence:
    units = graded(state, design, candidate, profile, selection)
    trials = [unit.trial for unit in units]
    samples = judgments.samples(trials)
    entries = _entries(state, [unit.grade for unit in units])
    costs = [entry.cost for entry in entries if entry.cost is not None]
    labels = list(filter(selection.includes, design.labels))
    causes = [unit.result.cause for unit in units]
    rubrics = {label.rubric for label in labels}
    return Evidence(
        candidate=candidate.name,
        profile=profile,
        split=selection.split,
        tags=list(selection.tags),
        planned=len(labels) * design.repeats,
        graded=causes.count(None),
        ungraded=tally([*causes, *["pending"] * (len(labels) * design.repeats - len(units))]),
        metrics=all_metrics(state, units, candidate.rubric_bytes),
        intervals={
            name: rate_interval(Sums.of(list(samples[name].values())))
            for name in (*_RATES, *_ERROR_RATES)
            if samples[name]
        },
        confusion=judgments.confusion(
            [judgment for trial in trials for judgment in trial.judgments]
        ),
        cost_usd=to_usd(sum(costs)) if costs or not entries else None,
        fingerprints=sorted(
            {candidate.graders[profile][rubric].fingerprint or "" for rubric in rubrics}
        ),
        served_models=sorted({entry.served_model for entry in entries if entry.served_model}),
        samples=samples,
        disagreements=[
            _disagreement(texts, unit, judgment)
            for unit in units
            for judgment in unit.trial.judgments
            if not judgment.matched
        ],
    )


def _disagreement(texts: Texts, unit: Graded, judgment: Judgment) -> Disagreement:
    said = zip(unit.grade.votes, texts.written(unit.grade).reasons, strict=True)
    if judgment.of_case:
        reason = "\n".join(f"{vote.assertion}: {text}" for vote, text in said)
    else:
        absent = "The rubric has no such assertion."
        reason = next((text for vote, text in said if vote.assertion == judgment.key), absent)
    return Disagreement(
        unit.label.id,
        unit.grade.repeat,
        judgment.key,
        judgment.kind,
        judgment.expected,
        judgment.actual,
        unit.label.feedback,
        reason,
    )


def _stability(units: Sequence[Graded]) -> float | None:
    """The share of repeated labels on which every repeat passed and failed the same assertions."""
    seen: dict[str, list[tuple[bool | None, ...]]] = {}
    for unit in units:
        passes = tuple(result.passed for result in unit.result.assertions.values())
        seen.setdefault(unit.label.id, []).append(passes)
    return mean([len(set(repeats)) == 1 for repeats in seen.values() if len(repeats) > 1])


def _entries(state: State, grades: Sequence[Grade]) -> list[Entry]:
    return [state.ledger.entries[attempt] for grade in grades for attempt in attempts_of(grade)]


def _usage(entries: Sequence[Entry]) -> Usage:
    usages = [entry.usage for entry in entries if entry.usage]
    return Usage(
        *(sum(getattr(usage, name) for usage in usages) for name in Usage.__struct_fields__)
    )
