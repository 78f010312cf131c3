"""A grader's result held against a label, and the metrics over many such judgments.

A label can expect a pass or fail, and a score, of the case and of each assertion. Each of those
expectations makes one judgment, and grading a label once makes a trial.

Most metrics are taken within a label, across its repeats, and then averaged over labels, so that a
label with many assertions weighs no more than a label with one. The `micro_` metrics pool all pass
judgments instead.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from ...journal.calibration import Expectation, FrozenLabel
from ...journal.usage import Usage
from ..grades.rubrics import DIGITS, GradeResult, RubricResult
from ..stats.distributions import mean, ratio

JudgmentKind = Literal["case-pass", "case-score", "assertion-pass", "assertion-score"]
Metrics = dict[str, float | None]
"""By name. A metric with nothing to be taken over is None."""

_WORST_ERROR = 1.0
"""Scores run from 0 to 1. A missing score counts as this far off."""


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
        """It is about passing or failing, and not about a score."""
        return self.kind.endswith("pass")

    @property
    def of_case(self) -> bool:
        return self.kind.startswith("case")

    @property
    def abstained(self) -> bool:
        return self.actual is None


class Trial(Struct, frozen=True):
    """One label graded once."""

    label: str
    judgments: list[Judgment]
    ms: int | None = 0
    """None if it used a batched call."""
    usage: Usage = Usage()


class Confusion(Struct, frozen=True):
    """Of pass judgments. Positive is a label that says pass."""

    true_positive: int
    false_positive: int
    true_negative: int
    false_negative: int
    abstained: int

    @property
    def judged_fails(self) -> int:
        """Labels that say fail, and on which the grader did not abstain."""
        return self.true_negative + self.false_positive

    @property
    def precision(self) -> float | None:
        return ratio(self.true_positive, self.true_positive + self.false_positive)

    @property
    def recall(self) -> float | None:
        return ratio(self.true_positive, self.true_positive + self.false_negative)

    @property
    def f1(self) -> float | None:
        precision = self.precision
        recall = self.recall
        if precision is None or recall is None:
            return None
        return ratio(2 * precision * recall, precision + recall) or 0.0


def judge(label: FrozenLabel, result: RubricResult, tolerance: float) -> list[Judgment]:
    """One judgment for each thing that the label expects."""
    judgments = _pass_judgment("case", "case-pass", label.expected, result)
    judgments += _score_judgment("case", "case-score", label.expected, result, tolerance)
    for key, expected in label.assertions.items():
        # A rubric that lacks the assertion abstains on it.
        actual = result.assertions.get(key, GradeResult())
        judgments += _pass_judgment(key, "assertion-pass", expected, actual)
        judgments += _score_judgment(key, "assertion-score", expected, actual, tolerance)
    return judgments


def _pass_judgment(
    key: str, kind: JudgmentKind, expected: Expectation, actual: GradeResult
) -> list[Judgment]:
    """Empty if the label expects neither a pass nor a fail."""
    if expected.passed is None:
        return []
    matched = expected.passed == actual.passed
    return [Judgment(key, kind, expected.passed, actual.passed, matched=matched)]


def _score_judgment(
    key: str, kind: JudgmentKind, expected: Expectation, actual: GradeResult, tolerance: float
) -> list[Judgment]:
    """Empty if the label expects no score."""
    if expected.score is None:
        return []
    if actual.score is None:
        error = _WORST_ERROR
        matched = False
    else:
        error = round(abs(actual.score - expected.score), DIGITS)
        matched = error <= tolerance
    return [
        Judgment(key, kind, expected.score, actual.score, matched=matched, absolute_error=error)
    ]


def judgments_of(trials: Iterable[Trial]) -> list[Judgment]:
    judgments: list[Judgment] = []
    for trial in trials:
        judgments += trial.judgments
    return judgments


def pass_judgments(judgments: Iterable[Judgment]) -> list[Judgment]:
    return [judgment for judgment in judgments if judgment.is_pass]


def decided(judgments: Iterable[Judgment]) -> list[Judgment]:
    """The pass judgments on which the grader did not abstain."""
    return [judgment for judgment in judgments if judgment.is_pass and not judgment.abstained]


def share_matched(judgments: Iterable[Judgment]) -> float | None:
    return mean([judgment.matched for judgment in judgments])


def confusion(judgments: Sequence[Judgment]) -> Confusion:
    seen = Counter((judgment.expected, judgment.actual) for judgment in pass_judgments(judgments))
    return Confusion(
        true_positive=seen[True, True],
        false_positive=seen[False, True],
        true_negative=seen[False, False],
        false_negative=seen[True, False],
        abstained=seen[True, None] + seen[False, None],
    )


def samples(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    """For each per-label metric, its value on every label where it is defined."""
    # Every metric is listed, even when there is no label to give it a value.
    by_metric: dict[str, dict[str, float]] = {name: {} for name in _metrics_of_label([])}
    for label, repeats in _by_label(trials).items():
        for name, value in _metrics_of_label(repeats).items():
            if value is not None:
                by_metric[name][label] = value
    return by_metric


def _by_label(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    grouped: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        grouped[trial.label].append(trial)
    return grouped


def _metrics_of_label(repeats: Sequence[Trial]) -> Metrics:
    judgments = judgments_of(repeats)
    of_case = [judgment for judgment in judgments if judgment.of_case]
    of_assertions = [judgment for judgment in judgments if not judgment.of_case]
    errors = [judgment.absolute_error for judgment in judgments]
    counts = confusion(judgments)
    judged_passes = counts.true_positive + counts.false_negative
    judged = judged_passes + counts.judged_fails
    return {
        "agreement": share_matched(judgments),
        "case_agreement": share_matched(of_case),
        "assertion_agreement": share_matched(of_assertions),
        "macro_false_positive_rate": ratio(counts.false_positive, counts.judged_fails),
        "macro_false_negative_rate": ratio(counts.false_negative, judged_passes),
        "coverage": ratio(judged, judged + counts.abstained),
        "abstention_rate": ratio(counts.abstained, judged + counts.abstained),
        "score_mae": mean([error for error in errors if error is not None]),
        **_effort(repeats),
    }


def _effort(repeats: Sequence[Trial]) -> Metrics:
    """The time and tokens that one grading of a label takes, on average."""
    usage = total_usage([trial.usage for trial in repeats])
    times = [trial.ms for trial in repeats if trial.ms is not None]
    return {
        "grading_ms": ratio(sum(times), len(times)),
        "tokens_input": ratio(usage.input, len(repeats)),
        "tokens_output": ratio(usage.output, len(repeats)),
        "tokens_cache_read": ratio(usage.cache_read, len(repeats)),
        "tokens_cache_write": ratio(usage.cache_write, len(repeats)),
        "tokens_total": ratio(usage.total, len(repeats)),
    }


def total_usage(usages: Iterable[Usage]) -> Usage:
    columns = zip(*map(astuple, usages), strict=True)
    return Usage(*map(sum, columns))


def metrics(trials: Sequence[Trial], rubric_bytes: int) -> Metrics:
    averaged = {name: mean(by_label.values()) for name, by_label in samples(trials).items()}
    judgments = judgments_of(trials)
    passes = pass_judgments(judgments)
    case_judgments = sum(judgment.of_case for judgment in judgments)
    positive_labels = sum(judgment.expected is True for judgment in passes)
    counts = confusion(passes)
    return {
        **averaged,
        "labels": len(_by_label(trials)),
        "judgments": len(judgments),
        "pass_judgments": len(passes),
        "score_judgments": len(judgments) - len(passes),
        "case_judgments": case_judgments,
        "assertion_judgments": len(judgments) - case_judgments,
        "positive_labels": positive_labels,
        "negative_labels": len(passes) - positive_labels,
        "abstentions": counts.abstained,
        "micro_precision": counts.precision,
        "micro_recall": counts.recall,
        "micro_f1": counts.f1,
        "rubric_bytes": rubric_bytes,
    }
