import time
from datetime import UTC, date, datetime

import pytest

from evalledger.engine.audit.reconciling.export_dates import read_moment

MARCH_4 = date(2026, 3, 4)


def read_day(text):
    return read_moment(text).astimezone(UTC).date()


@pytest.fixture(autouse=True, params=["EAST-12", "WEST+12"])
def far_from_utc(request):
    """The machine's own time zone must make no difference."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04",
        "2026/03/04",
        "20260304",
        "2026-03-04 00:00:00",
        "2026-03-04T23:59:59",
        "2026-03-04 23:59:59 UTC",
        "2026-03-04T23:59:59.999Z",
        "2026-03-03T19:00:00-05:00",
        "2026-03-05T08:59:59+09:00",
        # 20,516 days after 1 January 1970: its first second, and its last.
        "1772582400",
        "1772668799",
        "1772668799.999",
        "1772668799999",
        # A spreadsheet has 1 January 2026 as day 46,023, and this is 62 days later.
        "46085",
        "46085.99",
        "4 Mar 2026",
        "04 March 2026",
        "Mar 4, 2026",
        "March 04, 2026",
        "4-Mar-2026",
        "4.3.2026",
        "04.03.2026 23:59",
    ],
)
def test_every_way_of_writing_a_day_gives_that_day_in_utc(text):
    assert read_day(text) == MARCH_4


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("13/03/2026", date(2026, 3, 13)),
        ("03/13/2026", date(2026, 3, 13)),
        ("13-12-2026", date(2026, 12, 13)),
        ("12-13-2026 11:00 PM", date(2026, 12, 13)),
        ("3/3/2026", date(2026, 3, 3)),
    ],
)
def test_with_slashes_or_dashes_the_numbers_must_show_which_is_the_day(text, day):
    assert read_day(text) == day


@pytest.mark.parametrize("text", ["03/04/2026", "4-3-2026", "12/11/2026", "11/12/2026"])
def test_a_date_that_could_be_two_days_is_refused(text):
    with pytest.raises(ValueError, match="day or month first"):
        read_day(text)


@pytest.mark.parametrize(
    "text",
    [
        "yesterday",
        "13/03/26",
        "13/03-2026",
        "13/03/20260",
        "12345",
        "2026-13-01",
        "13 Mar 2026 23:00 PST",
    ],
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValueError, match="is not a date"):
        read_day(text)


@pytest.mark.parametrize("text", ["03.13.2026", "13/13/2026", "30/02/2026"])
def test_a_day_that_does_not_exist_is_refused(text):
    with pytest.raises(ValueError, match=r"month"):
        read_day(text)


@pytest.mark.parametrize("text", ["13/13/2026", "31.04.2026", "00/00/2026 10:00", "29-02-2026"])
def test_the_refusal_of_a_day_that_does_not_exist_quotes_it_and_gives_the_cure(text):
    with pytest.raises(ValueError, match=f'^"{text}" is not a date.*YYYY-MM-DD'):
        read_day(text)


@pytest.mark.parametrize(
    "text",
    [
        "1773424800",
        "46094.75",
        "13.03.2026 18:00",
        "3/13/2026 6:00 PM",
        "13 Mar 2026 18:00:00.000",
        "March 13, 2026, 6:00 PM",
        "2026-03-13T10:00-08:00",
    ],
)
def test_the_time_of_day_is_kept_for_buckets_shorter_than_a_day(text):
    assert read_moment(text) == datetime(2026, 3, 13, 18, tzinfo=UTC)
