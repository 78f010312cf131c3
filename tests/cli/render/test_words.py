from decimal import Decimal

import pytest

from evalledger.cli.render import words
from evalledger.journal import Usd
from evalledger.projections.views.spending.spend import Attempts, Tokens, Totals


@pytest.mark.parametrize(
    ("usual", "odd", "shown"), [("y", "n", "99.96% (99 to 100%)"), ("n", "y", "0.04% (0 to 1%)")]
)
def test_one_case_in_thousands_is_not_rounded_away(project, usual, odd, shown):
    rows = [{"id": n, "said": usual if n else odd} for n in range(2500)]
    project.setup(rows, arms={"a": {"column": "said"}}, graders={"g": {"equals": "y"}}).run()
    assert shown in project.text("report")


@pytest.mark.parametrize(
    ("share", "digits", "shown"),
    [
        (0, 1, "0.0%"),
        (1, 1, "100.0%"),
        (2 / 3, 1, "66.7%"),
        (2 / 3, 0, "67%"),
        (0.996, 0, "99.6%"),
        (0.9996, 1, "99.96%"),
        (0.00004, 1, "0.004%"),
        (0.000001, 1, "0.0001%"),
        (1e-9, 1, "0.0000%"),
    ],
)
def test_a_percentage_gains_digits_only_to_stay_off_all_or_nothing(share, digits, shown):
    assert words.percent(share, digits) == shown


@pytest.mark.parametrize(
    ("ends", "shown"),
    [
        ((0.404, 0.716), "40 to 72%"),
        ((0.998, 1), "99 to 100%"),
        ((0, 0.002), "0 to 1%"),
        ((1, 1), "100 to 100%"),
        ((0, 0), "0 to 0%"),
    ],
)
def test_a_range_is_all_or_nothing_only_when_it_really_is(ends, shown):
    assert words.percent_range(ends) == shown


def test_a_difference_is_in_points_and_always_has_its_sign():
    assert words.points(0.125) == "+12.5"
    assert words.points(0) == "+0.0"
    assert words.points_range((-0.03, 0.2)) == "-3.0 to +20.0"


@pytest.mark.parametrize(
    ("p", "shown"),
    [(0, "p < 0.001"), (0.00099, "p < 0.001"), (0.001, "p = 0.001"), (1, "p = 1.000")],
)
def test_a_p_value_is_never_shown_as_zero(p, shown):
    assert words.p_value(p) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [
        (0, "0 ms"),
        (0.999, "999 ms"),
        (1, "1.0 s"),
        (59.9, "59.9 s"),
        (60, "1 min 0 s"),
        (119.6, "2 min 0 s"),
        (3599, "59 min 59 s"),
        (3600, "1 h 0 min"),
        (7385, "2 h 3 min"),
    ],
)
def test_a_duration_takes_the_unit_that_suits_it(seconds, shown):
    assert words.duration(seconds) == shown
    assert words.milliseconds(seconds * 1000) == shown


@pytest.mark.parametrize(
    "word",
    [
        words.percent,
        words.percent_range,
        words.points,
        words.points_range,
        words.decimal,
        words.p_value,
        words.cost,
        words.duration,
        words.milliseconds,
    ],
)
def test_an_undefined_figure_is_a_dash(word):
    assert word(None) == "-"


def test_zero_is_a_figure():
    assert words.decimal(0) == "0.00"
    assert words.cost(Decimal(0)) == "$0.00"


def test_coverage_names_every_answer_that_was_not_graded():
    assert words.coverage(1200, 1200, 0, {}) == "1,200 of 1,200"
    assert words.coverage(6, 9, 1, {"error": 2, "refused": 0}) == "6 of 9 (1 skipped, 2 error)"


def totals(credits="0", **attempts):
    return Totals(
        settled_usd=Usd("1.00"),
        unknown_usd=Usd("2.00"),
        held_usd=Usd("3.00"),
        credits=Usd(credits),
        attempts=Attempts(total=9, **attempts),
        tokens=Tokens(),
        simulated="simulated" in attempts,
    )


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({}, "$1.00 settled"),
        ({"unknown": 1}, "$1.00 settled, $2.00 unknown"),
        ({"open": 1}, "$1.00 settled, $3.00 held"),
        ({"unpriced": 4}, "$1.00 settled, 4 attempts unpriced"),
        ({"credits": "2.5"}, "$1.00 settled, 2.5 credits"),
        ({"simulated": 9}, "$1.00 settled (simulated)"),
        ({"simulated": 8}, "$1.00 settled (partly simulated)"),
    ],
)
def test_spend_names_each_kind_of_cost_that_there_is(given, shown):
    assert words.spent(totals(**given)) == shown


def test_a_title_says_when_its_figures_are_simulated():
    assert words.titled("x", "a", "b", simulated=False).text == "x: a, b"
    assert words.titled("x", "a", simulated=True).text == "x: a [SIMULATED]"
