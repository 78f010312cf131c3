import math
import random

import pytest

from evalledger.projections.stats.correction import DIFFERENCES, RATES, correct


def worked_example():
    """Labels and verdicts on 50 cases. The judge passes 750 of 1,000 in all."""
    pairs = [(1, 1)] * 28 + [(1, 0)] * 2 + [(0, 1)] * 8 + [(0, 0)] * 12
    verdicts = [verdict for _, verdict in pairs] + [1] * (750 - 36) + [0] * (250 - 14)
    return dict(enumerate(label for label, _ in pairs)), dict(enumerate(verdicts))


def test_the_worked_example():
    found = correct(*worked_example(), RATES)
    low, high = found.interval(0.05)
    assert found.weight == pytest.approx(0.577617, abs=1e-6)
    assert found.estimate == pytest.approx(0.617329, abs=1e-6)
    assert high - found.estimate == pytest.approx(0.130562, abs=1e-6)
    assert found.estimate - low == pytest.approx(0.130562, abs=1e-6)


def test_a_judge_that_is_always_wrong_is_ignored():
    labelled = {case: case % 2 for case in range(40)}
    judged = {case: 1 - case % 2 for case in range(40)} | dict.fromkeys(range(40, 400), 1)
    found = correct(labelled, judged, RATES)
    assert (found.weight, found.estimate) == (0, 0.5)


def test_a_draw_with_no_mistake_still_has_a_width_and_is_cut_to_the_range():
    found = correct(dict.fromkeys(range(30), 1), dict.fromkeys(range(500), 1), RATES)
    t_of_28 = 2.048407
    assert found.interval(0.05) == pytest.approx((1 - t_of_28 * math.sqrt(2 / 840), 1), abs=1e-6)


def test_clusters_of_one_case_change_nothing():
    plain = correct(*worked_example(), RATES)
    assert correct(*worked_example(), RATES, range(1000)) == plain


def test_the_interval_holds_when_a_judge_errs_by_cluster():
    """The arms are equal. In half the clusters, the judge favours one and is blind to the truth."""
    chance = random.Random(0)
    clusters = [case // 20 for case in range(200)]
    covered = {"allowed for": 0, "ignored": 0}
    for _ in range(100):
        gaps = [chance.choice((-1, 1)) for _ in range(10)]
        truth = [gaps[cluster] * (chance.random() < 0.6) for cluster in clusters]
        judged = {case: 1 if clusters[case] % 2 else truth[case] for case in range(200)}
        labelled = {case: truth[case] for case in chance.sample(range(200), 80)}
        for name, given in (("allowed for", clusters), ("ignored", ())):
            low, high = correct(labelled, judged, DIFFERENCES, given).interval(0.05)
            covered[name] += low <= 0 <= high
    assert covered["allowed for"] >= 93
    assert covered["ignored"] < 80


def test_a_judge_that_understates_every_gap_gets_no_more_than_full_weight():
    judged = {case: case % 2 / 2 for case in range(40)} | dict.fromkeys(range(40, 80), 0.5)
    found = correct({case: case % 2 for case in range(40)}, judged, RATES)
    assert (found.weight, found.estimate) == (1, 0.5 + (0.375 - 0.25))


def test_clusters_are_padded_as_they_are_without_a_judge():
    labelled = {case: 1 if case < 50 else -1 for case in range(100)}
    clusters = [case // 10 for case in range(100)]
    found = correct(labelled, dict.fromkeys(labelled, 0), DIFFERENCES, clusters)
    # Twelve clusters, with the two imagined ones, each a whole 1 from the mean.
    assert (found.error, found.degrees) == (pytest.approx(math.sqrt(12) / 12), 9)
