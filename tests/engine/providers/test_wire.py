from decimal import Decimal

import pytest

from evalledger.engine.providers.wire import amount, count, merged, tier_of


@pytest.mark.parametrize(
    ("value", "expected"), [(0, 0), (7, 7), (7.0, 7), (10**12 - 1, 10**12 - 1)]
)
def test_a_whole_number_is_a_count(value, expected):
    assert count(value) == expected
    assert type(count(value)) is int


@pytest.mark.parametrize("value", [-1, 1.5, True, "7", None, 10**12, float("nan"), float("inf")])
def test_nothing_else_is_a_count(value):
    assert count(value) is None


@pytest.mark.parametrize(("value", "expected"), [(0, "0"), (0.1, "0.1"), ("2.5e-7", "0.00000025")])
def test_an_amount_is_read_as_it_was_written(value, expected):
    assert amount(value) == Decimal(expected)


@pytest.mark.parametrize("value", [-0.01, "free", None, True, "NaN", "Infinity", 10**15, "1e-100"])
def test_nothing_else_is_an_amount(value):
    assert amount(value) is None


def test_a_tier_is_only_what_was_given_as_text():
    assert tier_of(speed="fast", inference_geo=None, service_tier=3) == {"speed": "fast"}


def test_params_are_laid_over_a_body_at_every_depth_and_a_null_removes_a_key():
    body = {"a": 1, "b": {"c": 2, "d": 3}, "e": [4], "f": 5}
    params = {"g": 0, "b": {"c": None, "h": 6}, "e": [7], "a": None, "absent": None}
    result = merged(body, params)
    assert list(result.items()) == [("b", {"d": 3, "h": 6}), ("e", [7]), ("f", 5), ("g", 0)]
    assert body == {"a": 1, "b": {"c": 2, "d": 3}, "e": [4], "f": 5}
