from decimal import Decimal, localcontext

import pytest

from evalledger.journal.money import dollars, dollars_left, sum_if_known, to_pico, to_usd


@pytest.mark.parametrize(
    ("pico", "exact", "shown"),
    [
        (0, "0.00", "$0.00"),
        (1, "0.000000000001", "$0.000000000001"),
        (12345 * 10**11, "1234.50", "$1,234.50"),
    ],
)
def test_money_is_exact_and_small_amounts_never_show_as_zero(pico, exact, shown):
    assert (str(to_usd(pico)), dollars(pico)) == (exact, shown)


@pytest.mark.parametrize(
    ("amount", "pico"),
    [
        ("1", 1_000_000_000_000),
        ("0.07", 70_000_000_000),
        ("-2.5", -2_500_000_000_000),
        ("1.4e-12", 1),
        ("1.6e-12", 2),
        ("1.5e-12", 2),
        ("2.5e-12", 2),
    ],
)
def test_dollars_become_the_nearest_picodollar_and_halves_go_to_the_even_one(amount, pico):
    assert to_pico(Decimal(amount)) == pico


@pytest.mark.parametrize(
    ("pico", "text"),
    [
        (100_000_000_000_000, "100.00"),
        (50_000_000_000, "0.05"),
        (1_230_000_000, "0.00123"),
        (-1, "-0.000000000001"),
        (-1_500_000_000_000, "-1.50"),
    ],
)
def test_an_amount_keeps_its_sign_its_cents_and_no_other_trailing_zero(pico, text):
    assert str(to_usd(pico)) == text


def test_the_precision_that_users_python_sets_changes_no_amount():
    with localcontext(prec=3):
        assert to_pico(Decimal("123456.789012345678")) == 123_456_789_012_345_678
        assert str(to_usd(123_456_789_012_345_678)) == "123456.789012345678"


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        ("1234567.891", "$1,234,567.89"),
        ("12.346", "$12.35"),
        ("1.004", "$1.00"),
        ("0.9996", "$1.00"),
        ("0.9876", "$0.988"),
        ("0.5", "$0.50"),
        ("0.012345", "$0.0123"),
        ("0.00010", "$0.0001"),
        ("-0.012345", "$-0.0123"),
    ],
)
def test_people_see_cents_from_a_dollar_up_and_three_digits_below(amount, shown):
    assert dollars(Decimal(amount)) == shown


def test_an_amount_that_is_not_known_never_becomes_zero():
    assert to_usd(None) is None
    assert dollars(None) == "unpriced"
    assert sum_if_known([1, None, 2]) is None
    assert sum_if_known([1, 0, 2]) == 3
    assert sum_if_known([]) == 0


@pytest.mark.parametrize(
    ("amount", "shown"),
    [("4.999", "$4.99"), ("0.999973", "$0.999"), ("0.499973", "$0.499"), ("0", "$0.00")],
)
def test_what_is_left_is_never_rounded_up(amount, shown):
    assert dollars_left(Decimal(amount)) == shown
