"""An item is written as a string, with a letter for each rater's category."""

import pytest

from evalledger.projections.stats.kappa import Reliability, cohen_kappa, reliability


def test_kappa_draws_chance_with_replacement_and_alpha_without():
    # Of 8 votes, 5 are y. Chance is (25 + 9) / 64 for Fleiss, and (20 + 6) / 56 for Krippendorff.
    assert reliability(["yy", "yy", "yn", "nn"]) == Reliability(
        fleiss_kappa=7 / 15,
        krippendorff_alpha=8 / 15,
        observed=0.75,
        items=4,
        excluded=0,
        reason=None,
    )


def test_three_raters_agree_in_pairs():
    # One pair in three agrees on each "yyn". Chance is (16 + 25) / 81, or (12 + 20) / 72.
    found = reliability(["yyn", "yyn", "nnn"])
    assert (found.observed, found.fleiss_kappa, found.krippendorff_alpha) == (5 / 9, 0.1, 0.2)


def test_two_items_are_enough_for_perfect_agreement_or_disagreement():
    agreeing = reliability(["yy", "nn"])
    assert (agreeing.fleiss_kappa, agreeing.krippendorff_alpha) == (1, 1)
    assert reliability(["yn", "ny"]).fleiss_kappa == -1


def test_kappa_uses_the_largest_group_and_alpha_every_item_with_two_votes():
    found = reliability(["yy", "yy", "nn", "yyn", "nny", "y", "y", "y", "y", ""])
    assert (found.fleiss_kappa, found.observed, found.items, found.excluded) == (1, 1, 3, 6)
    # Observed is 8 / 12, and chance is (7 * 6 + 5 * 4) / (12 * 11).
    assert found.krippendorff_alpha == 13 / 35


@pytest.mark.parametrize("items", [["yn", "yn", "yyy", "nnn"], ["yyy", "nnn", "yn", "yn"]])
def test_of_two_equal_groups_the_one_with_more_raters_is_used(items):
    assert reliability(items).fleiss_kappa == 1


def test_alpha_can_be_defined_where_kappa_is_not():
    found = reliability(["yy", "nnn"])
    assert (found.fleiss_kappa, found.reason) == (None, "fewer than two items")
    assert (found.krippendorff_alpha, found.observed) == (1, 1)


def test_one_item_has_an_observed_agreement_and_nothing_more():
    found = reliability(["yn"])
    assert (found.observed, found.fleiss_kappa, found.krippendorff_alpha) == (0, None, None)


def test_single_votes_show_no_agreement():
    found = reliability(["y", "n"])
    assert (found.observed, found.items, found.excluded) == (None, 0, 2)


def test_agreement_on_the_only_category_is_no_more_than_chance():
    found = reliability(["yy", "yy"])
    assert (found.observed, found.fleiss_kappa, found.reason) == (1, None, "only one category")


def test_cohens_kappa_takes_chance_from_each_raters_own_votes():
    pairs = [("y", "y")] * 45 + [("y", "n")] * 15 + [("n", "y")] * 25 + [("n", "n")] * 15
    # Observed is 0.6, and chance is 0.6 * 0.7 + 0.4 * 0.3.
    assert cohen_kappa(pairs) == 3 / 23
    assert cohen_kappa([("y", "y"), ("y", "y"), ("n", "n")]) == 1


def test_cohens_kappa_needs_two_categories():
    assert cohen_kappa([]) is None
    assert cohen_kappa([("y", "y")] * 3) is None
    assert cohen_kappa([("y", "n")] * 3) == 0
