from evalledger.projections.grades.agreement import agreement
from evalledger.projections.grades.panel import panel_comparisons
from support.graded import LOSS, WIN, Graded, arm, assertion, check, panel, rubric, votes


def agreement_of(graded):
    table = graded.table()
    return agreement(table, panel_comparisons(table))


def test_only_several_judges_or_seats_can_agree():
    graders = [check("g"), rubric("one", assertion("a")), rubric("two", assertion("a"), judges=2)]
    found = agreement_of(Graded(graders=graders, panel=panel(None)))
    assert [(each.grader, each.assertion) for each in found] == [("two", "a")]


def test_each_assertion_is_measured_by_its_own_threshold_over_every_arm():
    grader = rubric("g", assertion("a", threshold=0.5), assertion("b", threshold=0.8), judges=2)
    graded = Graded(2, graders=[grader])
    graded.grade("old", 0, votes=votes("a", 0.6, 0.9) + votes("b", 0.6, 0.9))
    graded.grade("new", 1, votes=votes("a", 0.1, 0.2) + votes("b", 0.9, 0.6))
    found = [(each.assertion, each.items, each.fleiss_kappa) for each in agreement_of(graded)]
    assert found == [("a", 2, 1), ("b", 2, -1)]


def test_not_applicable_is_a_category_but_a_missing_vote_is_not():
    graded = Graded(3, graders=[rubric("g", assertion("a"), judges=2)])
    for case, said in enumerate([(None, None), (None, 1), ("error", 1)]):
        graded.grade("old", case, votes=votes("a", *said))
    [found] = agreement_of(graded)
    assert (found.items, found.excluded, found.observed) == (2, 1, 0.5)


def test_the_panel_is_measured_over_every_challenger():
    graded = Graded(arms=[arm("old"), arm("a"), arm("b")], panel=panel(None, None))
    graded.pair(0, WIN, WIN, arm="a")
    graded.pair(0, LOSS, LOSS, arm="b")
    [found] = agreement_of(graded)
    assert (found.grader, found.assertion, found.items, found.fleiss_kappa) == ("panel", None, 2, 1)


def test_a_seat_that_is_left_out_does_not_count_against_agreement():
    arms = [arm("old", family="gpt"), arm("new")]
    graded = Graded(1, arms, panel=panel("gpt", None, None, exclude_same_family=True))
    graded.pair(0, LOSS, WIN, WIN)
    assert agreement_of(graded)[0].observed == 1
