from types import SimpleNamespace

import pytest

from evalledger.cli.render import words
from evalledger.cli.render.page.page_words import arm_cost, disagreement, short_cost, why_not_drawn
from evalledger.journal import Usd
from evalledger.projections.comparison.figures import gap_text
from evalledger.projections.views.spending.spend import Attempts, Tokens, Totals


@pytest.mark.parametrize(
    ("settled", "attempts", "unmetered", "text"),
    [
        ("0", Attempts(), [], ""),
        ("2", Attempts(total=1), [], "$2.00"),
        ("2", Attempts(total=2, unknown=1), [], "$2.00 + $3.00 unknown"),
        ("2", Attempts(total=2, open=1), [], "$2.00 + $4.00 held"),
        ("2", Attempts(total=2, unpriced=1), [], "at least $2.00"),
        ("2", Attempts(total=1), ["app"], "at least $2.00"),
        ("0", Attempts(total=1), ["app"], "not measured"),
        (None, Attempts(total=1, unpriced=1), [], "unpriced"),
    ],
)
def test_a_cases_cost_says_what_is_not_known_of_it(settled, attempts, unmetered, text):
    totals = Totals(
        settled_usd=settled and Usd(settled),
        unknown_usd=Usd(3),
        held_usd=Usd(4),
        credits=Usd(0),
        attempts=attempts,
        tokens=Tokens(),
        simulated=False,
        unmetered=unmetered,
    )
    assert short_cost(totals) == text


@pytest.mark.parametrize(
    ("interval", "p", "disagree"),
    [
        ((-0.039, 0.318), 0.044, True),
        ((0.01, 0.3), 0.06, True),
        ((-0.3, -0.01), 0.01, False),
        ((-0.1, 0.3), 0.2, False),
        ((0.01, 0.3), None, False),
    ],
)
def test_the_interval_is_said_to_decide_only_where_the_p_value_disagrees(interval, p, disagree):
    assert bool(disagreement(SimpleNamespace(interval=interval, p_adjusted=p))) == disagree


@pytest.mark.parametrize(
    ("per_case", "unmetered", "per_pass", "why"),
    [
        (None, False, "unknown", "its cost is unknown"),
        (None, True, "not measured", "its cost was not measured"),
        (Usd(1), False, "-", "it has no result"),
    ],
)
def test_an_arm_with_no_cost_per_pass_or_no_dot_says_why(per_case, unmetered, per_pass, why):
    arm = SimpleNamespace(compared_per_case=per_case, unmetered=unmetered)
    assert (arm_cost(arm, None), why_not_drawn(arm)) == (per_pass, why)


def test_thirds_that_cancel_are_no_fall_but_one_case_in_thousands_is():
    speck = 1 / 3 - (1 - 2 / 3)
    assert speck < 0 and words.points(speck) == "+0.0"
    assert gap_text(speck, "pass_rate") == "+0.0 points" and gap_text(speck, "score")[0] == "+"
    assert words.points(-1 / 5000) == "-0.0"
