"""Promise 4: no number hides its denominator, and ungraded is neither a pass nor a fail.

Each answer and grade is held against what was truly served, and each figure is worked out again
from those.
"""

from collections import Counter, defaultdict
from math import hypot, isclose
from statistics import fmean

from ..settings import words_of


def check(seen):
    _check_attempts(seen)
    if not seen.report.scores:
        return
    _check_answers(seen)
    for _, answer in seen.answers:
        for grade in answer.grades:
            _check_grade(seen, answer, grade)
    for score in seen.report.scores:
        _check_score(seen, score)
    for panel in seen.report.panel:
        _check_panel(seen, panel)


def _check_attempts(seen):
    counts = seen.spend.attempts
    in_groups = sum(group.attempts.total for group in seen.spend.groups)
    by_outcome = counts.settled + counts.void + counts.unknown + counts.open
    assert counts.total == by_outcome == in_groups, "promise 4: attempts add up"
    assert counts.total >= len(seen.member.bill.sales), "promise 4: each request is an attempt"


def _check_answers(seen):
    run = seen.member.shown_run
    texts = []
    for case, answer in seen.answers:
        if not answer.ungraded:
            texts.append(answer.answer)
            served = seen.served[words_of(run)[answer.arm], case, run.round]
            assert answer.answer in served, "promise 4: an answer was served, whole, for its case"
    assert len(texts) == len(set(texts)), "promise 4: no answer is counted twice"


def _check_grade(seen, answer, grade):
    if grade.ungraded:
        assert (grade.passed, grade.score) == (None, None), "promise 4: ungraded is no result"
        return
    assert not answer.ungraded, "promise 4: only an answer has a grade"
    assert grade.passed is not None, "promise 4: a grade is a pass or a fail"
    if grade.grader == "close":
        vectors = filter(None, seen.served["embed", answer.answer])
        is_true = any(isclose(grade.score, 1 / hypot(*each), abs_tol=1e-4) for each in vectors)
    elif seen.member.kind.stops:
        is_true = grade.passed == answer.answer.startswith("GOOD")
    else:
        version = seen.member.shown_run.assertion
        is_true = grade.passed in seen.served["judge", answer.answer, version]
    assert is_true, "promise 4: a grade is what was served for its answer"


def _check_score(seen, score):
    run = seen.member.shown_run
    causes = Counter()
    results = defaultdict(list)
    for case, answer in seen.answers:
        for grade in answer.grades:
            if (answer.arm, grade.grader) != (score.arm, score.grader) or grade.skipped:
                continue
            if grade.ungraded:
                causes[grade.ungraded] += 1
            else:
                results[case].append(grade.passed)
    graded = sum(map(len, results.values()))
    passed = sum(map(sum, results.values()))
    eligible = graded + causes.total()

    assert (score.graded, score.passed, score.ungraded) == (graded, passed, causes), (
        "promise 4: the counts are those of the answers"
    )
    assert score.planned == eligible + score.skipped, "promise 4: denominators add up"
    if not seen.report.early_stopping:
        assert eligible == run.cases * run.repeats, "promise 4: every case is counted"
    if results:
        rate = fmean(map(fmean, results.values()))
        assert isclose(score.pass_rate, rate), "promise 4: a rate is of the graded answers"
    else:
        assert score.pass_rate is None, "promise 4: with nothing graded there is no rate"
    if eligible:
        bounds = passed / eligible, (passed + causes.total()) / eligible
        assert score.bounds == bounds, "promise 4: the bounds allow for each ungraded answer"


def _check_panel(seen, panel):
    baseline = {}
    for case, answer in seen.answers:
        if answer.arm == panel.baseline:
            baseline[case, answer.repeat] = answer.answer
    results = Counter()
    for case, answer in seen.answers:
        if answer.arm == panel.arm and answer.panel and not answer.panel.ungraded:
            results[answer.panel.result] += 1
            true_result = _result_of(seen, answer.answer, baseline[case, answer.repeat])
            assert answer.panel.result == true_result, "promise 4: a pair is as its seat read it"
    assert (panel.wins, panel.losses, panel.ties, panel.graded) == (
        results["win"],
        results["loss"],
        results["tie"],
        results.total(),
    ), "promise 4: the panel's counts are those of its pairs"
    assert panel.planned == panel.graded + panel.ungraded + panel.skipped, (
        "promise 4: the panel's denominators add up"
    )


def _result_of(seen, arms, baselines):
    """A seat reads a pair in both orders, and must prefer the same answer in each."""
    shown_first = list(filter(None, seen.served["seat", arms, baselines]))
    shown_second = list(filter(None, seen.served["seat", baselines, arms]))
    if not (shown_first and shown_second):
        return None
    sides = {("A", "B"): "win", ("B", "A"): "loss"}
    return sides.get((shown_first[0], shown_second[0]), "tie")
