"""A grader's result held against a label, and the metrics over many such judgments."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from ...journal.design import Expectation, FrozenLabel
from ...journal.usage import Usage
from ..grades.rubrics import DIGITS, GradeResult, RubricResult
from ..stats.distributions import mean, ratio

JudgmentKind = Literal["case-pass", "case-score", "assertion-pass", "assertion-score"]


class Judgment(Struct, frozen=True):
    key: str
    """An assertion's id, or "case"."""
    kind: JudgmentKind
    expected: bool | float
    actual: bool | float | None
    """None is an abstention."""
    matched: bool
    absolute_error: float | None = None

    @property
    def is_pass(self) -> bool:
        return self.kind.endswith("pass")

    @property
    def of_case(self) -> bool:
        return self.kind.startswith("case")


class Trial(Struct, frozen=True):
    """One label graded once."""

    label: str
    judgments: list[Judgment]
    ms: int = 0
    usage: Usage = Usage()


def judge(label: FrozenLabel, result: RubricResult, tolerance: float) -> list[Judgment]:
    found = _judge("case", ("case-pass", "case-score"), label.expected, result, tolerance)
    for key, expected in label.assertions.items():
        actual = result.assertions.get(key, GradeResult())
        found += _judge(key, ("assertion-pass", "assertion-score"), expected, actual, tolerance)
    return found


def _judge(
    key: str,
    kinds: tuple[JudgmentKind, JudgmentKind],
    expected: Expectation,
    actual: GradeResult,
    tolerance: float,
) -> list[Judgment]:
    found: list[Judgment] = []
    if expected.passed is not None:
        found.append(
            Judgment(
                key, kinds[0], expected.passed, actual.passed, expected.passed == actual.passed
            )
        )
    if expected.score is not None:
        error = 1.0 if actual.score is None else round(abs(actual.score - expected.score), DIGITS)
        matched = actual.score is not None and error <= tolerance
        found.append(Judgment(key, kinds[1], expected.score, actual.score, matched, error))
    return found


class Confusion(Struct, frozen=True):
    """Of pass judgments. Positive is a label that says pass."""

    true_positive: int
    false_positive: int
    true_negative: int
    false_negative: int
    abstained: int

    @property
    def judged_fails(self) -> int:
        return self.true_negative + self.false_positive


def confusion(judgments: Sequence[Judgment]) -> Confusion:
    pairs = [(j.expected, j.actual) for j in judgments if j.is_pass]
    counts = [
        pairs.count(pair) for pair in ((True, True), (False, True), (False, False), (True, False))
    ]
    return Confusion(counts[0], counts[1], counts[2], counts[3], len(pairs) - sum(counts))


def _over_judgments(
    value: Callable[[Judgment], float | None],
) -> Callable[[Sequence[Trial]], float | None]:
    """The mean of a value over the judgments for which it is defined."""
    return lambda trials: mean(
        [v for t in trials for j in t.judgments if (v := value(j)) is not None]
    )


def _over_trials(value: Callable[[Trial], float]) -> Callable[[Sequence[Trial]], float | None]:
    return lambda trials: mean([value(trial) for trial in trials])


def _wrong_when(expected: bool) -> Callable[[Judgment], float | None]:
    return lambda j: (
        not j.matched if j.is_pass and j.expected == expected and j.actual is not None else None
    )


# Each is taken within a label, across its repeats, and then averaged over labels.
PER_LABEL: dict[str, Callable[[Sequence[Trial]], float | None]] = {
    "agreement": _over_judgments(lambda j: j.matched),
    "case_agreement": _over_judgments(lambda j: j.matched if j.of_case else None),
    "assertion_agreement": _over_judgments(lambda j: None if j.of_case else j.matched),
    "macro_false_positive_rate": _over_judgments(_wrong_when(False)),
    "macro_false_negative_rate": _over_judgments(_wrong_when(True)),
    "coverage": _over_judgments(lambda j: j.actual is not None if j.is_pass else None),
    "abstention_rate": _over_judgments(lambda j: j.actual is None if j.is_pass else None),
    "score_mae": _over_judgments(lambda j: j.absolute_error),
    "grading_ms": _over_trials(lambda t: t.ms),
    "tokens_input": _over_trials(lambda t: t.usage.input),
    "tokens_output": _over_trials(lambda t: t.usage.output),
    "tokens_cache_read": _over_trials(lambda t: t.usage.cache_read),
    "tokens_cache_write": _over_trials(lambda t: t.usage.cache_write),
    "tokens_total": _over_trials(lambda t: t.usage.total),
}


def by_label(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    grouped: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        grouped[trial.label].append(trial)
    return grouped


def samples(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    """For each per-label metric, its value on every label where it is defined."""
    labels = by_label(trials)
    return {
        name: {label: value for label, own in labels.items() if (value := measure(own)) is not None}
        for name, measure in PER_LABEL.items()
    }


def metrics(trials: Sequence[Trial], rubric_bytes: int) -> dict[str, float | None]:
    judgments = [judgment for trial in trials for judgment in trial.judgments]
    passes = [judgment for judgment in judgments if judgment.is_pass]
    counts = confusion(passes)
    precision = ratio(counts.true_positive, counts.true_positive + counts.false_positive)
    recall = ratio(counts.true_positive, counts.true_positive + counts.false_negative)
    f1 = None
    if precision is not None and recall is not None:
        f1 = ratio(2 * precision * recall, precision + recall) or 0.0
    return {
        **{name: mean(values.values()) for name, values in samples(trials).items()},
        "labels": len(by_label(trials)),
        "judgments": len(judgments),
        "pass_judgments": len(passes),
        "score_judgments": len(judgments) - len(passes),
        "case_judgments": sum(judgment.of_case for judgment in judgments),
        "assertion_judgments": sum(not judgment.of_case for judgment in judgments),
        "positive_labels": sum(judgment.expected is True for judgment in passes),
        "negative_labels": sum(judgment.expected is False for judgment in passes),
        "abstentions": counts.abstained,
        "micro_precision": precision,
        "micro_recall": recall,
        "micro_f1": f1,
        "rubric_bytes": rubric_bytes,
    }
