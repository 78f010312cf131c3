"""The plot is 440 wide, from x = 62 to 502, and 190 high, from y = 208 up to 18."""

from types import SimpleNamespace

import pytest

from evalledger.cli.render.page.axes import Axis
from evalledger.cli.render.page.charts import cost_against_quality, cumulative_spend
from evalledger.journal import Usd
from evalledger.projections.views.spending.timeline import Interruption, Point, Timeline


@pytest.mark.parametrize(
    ("most", "ticks"),
    [
        (5, [0, 1, 2, 3, 4, 5]),
        (5.1, [0, 2, 4, 6]),
        (10, [0, 2, 4, 6, 8, 10]),
        (11, [0, 5, 10, 15]),
        (26, [0, 10, 20, 30]),
        (0.1 + 0.2, [0, 0.1, 0.2, 0.3]),
        (0, [0, 0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_an_axis_reaches_its_highest_value_in_at_most_five_round_steps(most, ticks):
    assert Axis(most, 0, 100).ticks == ticks


def test_an_axis_of_counts_has_no_fractions():
    assert Axis(2, 0, 100, whole=True).ticks == [0, 1, 2]


def test_an_axis_ends_at_its_last_tick_and_may_run_backwards():
    axis = Axis(5.5, 200, 100)
    assert [axis.at(value) for value in (0, 1, 3, 6)] == [200, 183.3, 150, 100]


def point(attempts, settled, with_unknown=None, limit=None):
    limit = None if limit is None else Usd(limit)
    return Point(attempts, Usd(settled), Usd(with_unknown or settled), limit)


def curve_of(*points, interruptions=()):
    return cumulative_spend(Timeline(list(points), list(interruptions)))


def test_there_is_no_curve_until_something_is_spent():
    assert curve_of() is None
    assert curve_of(point(0, 0), point(3, 0)) is None


def test_the_curve_plots_dollars_against_attempts():
    curve = curve_of(point(0, 0), point(1, 1), point(2, 5))
    assert curve.settled == "M62.0 208.0L222.0 170.0L382.0 18.0"
    assert curve.x_ticks == [(62, "0"), (222, "1"), (382, "2")]
    assert curve.y_ticks[1] == (170, "$1.00")
    assert (curve.with_unknown, curve.limit, curve.limit_note) == (None, None, None)


def test_unknown_cost_has_a_curve_of_its_own_and_sets_the_scale():
    curve = curve_of(point(0, 0), point(2, 1, with_unknown=5))
    assert curve.settled == "M62.0 208.0L382.0 170.0"
    assert curve.with_unknown == "M62.0 208.0L382.0 18.0"


def test_a_limit_is_level_until_it_is_raised_and_has_a_gap_where_there_was_none():
    raised = curve_of(point(0, 0, limit=1), point(1, 1, limit=5), point(2, 2, limit=5))
    assert raised.limit == "M62.0 170.0H222.0L222.0 18.0H382.0L382.0 18.0"
    lifted = curve_of(point(0, 0, limit=1), point(1, 1), point(2, 2, limit=5))
    assert lifted.limit == "M62.0 170.0H222.0M382.0 18.0"


def test_a_limit_over_four_times_the_spend_is_stated_and_not_drawn():
    drawn = curve_of(point(1, 5, limit=20))
    assert (drawn.limit, drawn.limit_note) == ("M382.0 18.0", None)
    stated = curve_of(point(1, 5, limit="20.01"))
    assert (stated.limit, stated.limit_note) == (None, "The limit, $20.01, is off the chart.")
    assert stated.settled == "M382.0 18.0"


def test_an_interruption_is_drawn_where_it_happened():
    curve = curve_of(point(2, 1), interruptions=[Interruption(1, "crash", "Why")])
    (line,) = curve.interruptions
    assert (line.x, line.kind, line.text) == (222, "crash", "Why")


def report(costs, scores, unmetered=(), means=()):
    arms = [
        SimpleNamespace(arm=name, compared_per_case=cost, unmetered=name in unmetered, batched=0)
        for name, cost in costs.items()
    ]
    measure = "score" if means else "pass_rate"
    return SimpleNamespace(
        arms=arms, scores=scores, main_grader="main", measure=measure, mean_scores=means
    )


def score(arm, pass_rate=0.5, interval=(0.2, 0.9), grader="main"):
    return SimpleNamespace(arm=arm, grader=grader, pass_rate=pass_rate, interval=interval)


def test_an_arm_is_a_dot_at_its_cost_and_its_pass_rate_under_the_main_grader():
    scatter = cost_against_quality(report({"a": Usd(4)}, [score("a"), score("a", 1, grader="x")]))
    (dot,) = scatter.dots
    # With room for its name, the axis goes to $5.
    assert (dot.x, dot.y, dot.low, dot.high) == (318, 113, 170, 37)
    assert dot.title == "a: $4.00 per case, 50.0%"
    assert scatter.y_ticks[-1] == (18, "100%")


def test_where_scores_decide_a_dot_is_at_the_mean_score_which_may_be_negative():
    means = [
        SimpleNamespace(arm="a", mean_score=20, score_interval=(10, 30)),
        SimpleNamespace(arm="b", mean_score=-20, score_interval=None),
    ]
    scatter = cost_against_quality(report({"a": Usd(4), "b": Usd(1)}, [score("a")], means=means))
    assert [(dot.y, dot.low, dot.high) for dot in scatter.dots] == [(56, 94, 18), (208, 208, 208)]
    assert [tick.label for tick in scatter.y_ticks] == ["-20", "-10", "0", "10", "20", "30"]


def test_an_arm_with_no_cost_or_no_rate_is_left_out_and_the_rest_keep_their_colours():
    costs = {"unpriced": None, "ungraded": Usd(1), "unscored": Usd(1), "free": Usd(0)}
    scores = [score("unpriced"), score("ungraded", None, None), score("free", pass_rate=0)]
    (dot,) = cost_against_quality(report(costs, scores)).dots
    assert (dot.name, dot.series, dot.x, dot.y) == ("free", 3, 62, 208)
    assert cost_against_quality(report(costs, scores[:2])) is None


def test_an_arm_whose_cost_was_not_measured_is_not_drawn_as_free():
    costs = {"app": Usd(0), "b": Usd(4)}
    scatter = cost_against_quality(report(costs, [score("app"), score("b")], unmetered=["app"]))
    assert [dot.series for dot in scatter.dots] == [1]
