from evalledger.projections.comparison.corrected.decision import (
    decide_corrected,
    decide_corrected_bar,
)
from evalledger.projections.comparison.corrected.figures import LabelledDifference, LabelledRate
from evalledger.projections.grades.labelled import LabelledArm
from evalledger.projections.grades.table import Cell
from evalledger.projections.stats.looks import Look


def arm(results, labelled):
    """The judge is always right. None is an answer that never came."""
    rows = [[Cell(cause="error") if each is None else Cell(each)] for each in results]
    return LabelledArm(rows, dict(enumerate(rows[:labelled])))


def test_a_bar_is_settled_only_with_missing_answers_counted_both_ways():
    def at_bar(results, bar):
        return decide_corrected_bar(LabelledRate(arm(results, 100), ()), bar, Look())

    assert at_bar([True] * 100, 0.9).decision == "pass"
    assert at_bar([False] * 100, 0.1).decision == "fail"
    for result, bar in ((True, 0.9), (False, 0.1)):
        found = at_bar([result] * 92 + [None] * 8, bar)
        assert found.decision == "inconclusive" and "counted both ways" in found.reason


def test_an_arm_that_is_worse_fails_only_if_its_gap_reaches_the_margin():
    pair = LabelledDifference(arm([False] * 20 + [True] * 80, 100), arm([True] * 100, 100), ())
    assert pair.graded.interval(0.05)[1] < 0
    assert decide_corrected(pair, Look(), 0.2).decision == "fail"
    assert decide_corrected(pair, Look(), 0.21).decision == "inconclusive"


def test_more_labels_are_advised_only_where_they_can_narrow_the_interval():
    def advice(cases, labelled, clusters=()):
        ours = arm([case % 2 == 0 for case in range(cases)], labelled)
        theirs = arm([case % 4 < 2 for case in range(cases)], labelled)
        return decide_corrected(LabelledDifference(ours, theirs, clusters), Look(), 0).reason

    assert "labelling more cases" in advice(2000, 32)
    assert advice(100, 60).endswith("takes more cases")
    assert advice(2000, 60, [case // 4 % 12 for case in range(2000)]).endswith("in new clusters")
