from decimal import Decimal

from msgspec.structs import replace

from evalledger.cli.render.report.ranking import headline, notes, place, standing
from evalledger.journal.design import DecisionRule
from evalledger.projections.comparison.arm_ranking import arm_ranking
from evalledger.projections.grades.arm_costs import ArmCosts
from evalledger.projections.stats.intervals import Sums, difference_interval
from support.graded import Graded, arm


def ranking_of(graded):
    table = graded.table()
    costs = [ArmCosts(table, each).summary(None) for each in table.design.arms]
    return arm_ranking(table, table.design.graders[0], costs)


def ranked(**results):
    """The letters are those of `Graded.results`, and s for a case that the arm skips."""
    arms = []
    for name, letters in results.items():
        skipped = [f"c{case}" for case, letter in enumerate(letters) if letter == "s"]
        arms.append(arm(name, skipped=tuple(skipped)))
    graded = Graded(len(letters), arms=arms)
    for name, letters in results.items():
        graded.results(name, letters.replace("s", "."))
    return ranking_of(graded)


def passing(count, of=40):
    return "y" * count + "n" * (of - count)


def places(ranking):
    return [(row.arm, row.rank, row.standing) for row in ranking.arms]


def said(ranking):
    return " ".join(paragraph.text for paragraph in [headline(ranking), *notes(ranking)])


def test_arms_are_held_against_the_best_at_the_level_for_every_pair():
    ranking = ranked(poor=passing(10), near=passing(31), top=passing(38), twin=passing(38))
    assert places(ranking) == [
        ("top", 1, "best"),
        ("twin", 1, "close"),
        ("near", 3, "close"),
        ("poor", 4, "behind"),
    ]
    differences = Sums.of([-1] * 7 + [0] * 33)
    assert ranking.arms[2].difference_interval == difference_interval(differences, 0.05 / 6)
    assert difference_interval(differences)[1] < 0
    most = -100 * difference_interval(differences, 0.05 / 6)[0]
    assert said(ranking) == (
        'under g, "top" and "twin" tie for first. '
        f"1 other arm (~) is not shown to be worse, but could be up to {most:.1f} points behind."
    )


def test_an_arm_that_lacks_many_results_is_listed_and_not_crowned():
    ranking = ranked(
        broken="y" * 30 + "?" * 10, picky="y" * 30 + "s" * 10, a=passing(35), b=passing(5)
    )
    assert places(ranking)[0] == ("a", 1, "best")
    assert places(ranking)[2:] == [("broken", None, "unranked"), ("picky", None, "unranked")]
    assert '"picky" is not ranked: it lacks 10 results' in said(ranking)
    assert "30 of 40 (10 error) graded" in said(ranking)


def test_skipping_a_few_hard_cases_does_not_lift_an_arm():
    ranking = ranked(picky="y" * 35 + "n" + "s" * 4, whole=passing(36))
    assert ranking.arms[1].pass_rate > ranking.arms[0].pass_rate
    assert ranking.best == "whole" and "does not follow the figures" in said(ranking)


def test_a_lead_that_rests_on_ungraded_answers_tells_no_arm_apart():
    ranking = ranked(a="y" * 90 + "?" * 10, b="n" * 10 + "y" * 90, c="n" * 100)
    assert ranking.arms[1].is_below and places(ranking)[1] == ("b", 2, "close")
    assert '"a" is first, but lacks 10 results' in said(ranking)


def test_no_arm_is_best_if_only_one_can_be_ranked():
    ranking = ranked(a="yyyy", b="y???", c="????")
    assert ranking.best is None and {row.standing for row in ranking.arms} == {"unranked"}


def test_a_pilot_is_ranked_on_what_it_ran_and_says_that_more_is_pending():
    ranking = ranked(a="yn......", b="yy......")
    assert ranking.best == "b" and "pending" in said(ranking)


def test_a_lone_arm_or_an_empty_run_has_no_ranking():
    assert ranked(a="yy") is None and ranked(a="..", b="..") is None


def test_where_scores_decide_they_give_the_order():
    graded = Graded(40, decide=DecisionRule("g", measure="score"))
    for case in range(40):
        graded.grade("old", case, passed=True, score=50 + case % 3)
        graded.grade("new", case, passed=case > 5, score=40 if case <= 5 else 90 + case % 7)
    ranking = ranking_of(graded)
    assert (ranking.measure, ranking.arms[1].pass_rate) == ("score", 1)
    assert places(ranking) == [("new", 1, "best"), ("old", 2, "behind")]


def with_the_last_cheapest(ranking):
    arms = [replace(row, cost_per_case_usd=Decimal(9 - row.rank)) for row in ranking.arms]
    return replace(ranking, arms=arms)


def test_an_arm_with_no_interval_is_untested_and_never_picked():
    graded = Graded(20, decide=DecisionRule("g", measure="score"))
    for case in range(20):
        graded.grade("old", case, passed=True, score=600 + 3 * case)
        graded.grade("new", case, passed=False, score=case)
    ranking = with_the_last_cheapest(ranking_of(graded))
    assert (ranking.arms[1].standing, place(ranking.arms[1])) == ("untested", "?2")
    assert "1 other arm (?) is not tested" in said(ranking) and "costs" not in said(ranking)


def test_a_cheaper_arm_is_named_with_how_far_behind_it_could_be():
    ranking = with_the_last_cheapest(ranked(a=passing(11, 12), b=passing(8, 12), c=passing(9, 12)))
    most = -100 * ranking.arms[2].difference_interval[0]
    assert f'"b" costs least, and could be up to {most:.1f} points behind.' in said(ranking)
    assert standing(ranking.arms[1]) == ("may be worse", "warn")


def test_a_tie_is_said_once():
    assert said(ranked(a="yn", b="yn", c="ny")) == "under g, 3 arms tie for first."
