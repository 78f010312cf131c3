import pytest

from evalledger.cli.render.page_words import short_cost
from evalledger.journal import Usd
from evalledger.projections.views.spend import Attempts, Tokens, Totals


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
