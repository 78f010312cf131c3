import os
import time
from decimal import Decimal

import pytest

from evalledger.journal.limits import Limit
from evalledger.journal.money import to_usd
from evalledger.projections.formatting import (
    Notice,
    counted,
    counts,
    in_measure,
    timestamp,
    to_json,
)


@pytest.fixture
def far_from_utc(monkeypatch):
    if os.name == "nt":
        pytest.skip("Windows cannot change a process's time zone")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "FAR-13")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        (0, "1970-01-01T00:00:00.000Z"),
        (1_000_000_000_007, "2001-09-09T01:46:40.007Z"),
        (1_234_567_890_120, "2009-02-13T23:31:30.120Z"),
        (1_767_225_599_999, "2025-12-31T23:59:59.999Z"),
    ],
)
def test_a_timestamp_is_in_utc_to_the_millisecond(far_from_utc, at, expected):
    assert timestamp(at) == expected


def test_json_gives_dollars_as_decimal_strings_with_no_exponent():
    assert to_json({"cost": to_usd(1)}, indent=0) == '{"cost":"0.000000000001"}'


def test_json_is_indented_by_two_and_keeps_the_order_of_fields():
    assert to_json(Notice("x", "é")) == '{\n  "code": "x",\n  "message": "é"\n}'


def test_a_quantity_is_given_in_dollars_in_seconds_or_as_a_count():
    assert in_measure(Limit("", "usd", 0), 1_500_000_000_000) == Decimal("1.5")
    assert in_measure(Limit("", "seconds", 0), 1500) == 1.5
    assert in_measure(Limit("", "tokens", 0), 1500) == 1500


def test_only_one_of_a_thing_is_singular():
    assert [counted(number, "case") for number in (0, 1, 1200)] == [
        "0 cases",
        "1 case",
        "1,200 cases",
    ]


def test_counts_keep_their_order_and_leave_out_zeros():
    assert counts({"refused": 1200, "filtered": 0, "error": 1}) == "1,200 refused, 1 error"
