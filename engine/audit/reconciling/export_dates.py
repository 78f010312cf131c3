"""Reads the dates in a usage export, as providers write them and as spreadsheets save them again.

A date that could be either of two days is refused. A guess would move spend to another day, and
show a difference that is not there.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

_UNIX_TIME = re.compile(
    r"""
    (?P<seconds> \d{10} )
    ( \d{3} | \.\d+ )?      # Milliseconds, or a fraction of a second.
    """,
    re.VERBOSE,
)
_SPREADSHEET_TIME = re.compile(
    r"""
    [3-6]\d{4}              # Days, from 1982 to 2091.
    ( \.\d+ )?              # The time, as a fraction of the day.
    """,
    re.VERBOSE,
)
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_FORMS_WITH_A_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")
_NAMED_MONTH = re.compile(
    r"""
    (?P<date> .* [A-Za-z] .* [\s-] \d{4} )
    ( ,? \s+ (?P<time> .+ ) )?
    """,
    re.VERBOSE,
)
_YEAR_LAST = re.compile(
    r"""
    (?P<first> \d\d? ) (?P<separator> [./-] ) (?P<second> \d\d? ) (?P=separator)
    (?P<year> \d{4} ) \b    # A time may follow.
    """,
    re.VERBOSE,
)
_TIMES_OF_DAY = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_LONGEST_DATE = 80
_MONTHS = 12
_DAY_SECONDS = 86_400
_UNIX_ZERO = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Span(Struct, frozen=True, order=True):
    """In Unix milliseconds, without its end."""

    start: int
    end: int


def unix_ms(moment: datetime) -> int:
    return (moment - _UNIX_ZERO) // _MILLISECOND


def day_of(at: int) -> str:
    """In UTC, as the ledger's days are."""
    return (_UNIX_ZERO + at * _MILLISECOND).date().isoformat()


def read_moment(text: str) -> datetime:
    """In the zone that it names, or else in UTC. Raises ValueError, with a message for the user."""
    if len(text) > _LONGEST_DATE:
        raise ValueError(f'"{text[:_LONGEST_DATE]}..." is not a date. Save dates as YYYY-MM-DD')
    if found := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(found["seconds"]), UTC)
    if _SPREADSHEET_TIME.fullmatch(text):
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(float(text) * _DAY_SECONDS))
    if moment := _with_named_month(text):
        return moment
    if found := _YEAR_LAST.match(text):
        # A time that cannot be read still leaves the day.
        clock = _time_of_day(text[found.end() :].strip(" ,")) or time()
        return datetime.combine(_with_year_last(found, text), clock, UTC)
    return _with_year_first(text)


def _with_named_month(text: str) -> datetime | None:
    found = _NAMED_MONTH.fullmatch(text)
    if found is None:
        return None
    clock = _time_of_day(found["time"] or "0:00")
    if clock is None:
        return None
    for form in _FORMS_WITH_A_NAMED_MONTH:
        with suppress(ValueError):
            return datetime.combine(datetime.strptime(found["date"], form), clock, UTC)
    return None


def _with_year_last(found: re.Match[str], text: str) -> date:
    first = int(found["first"])
    second = int(found["second"])
    # Wherever dates are written with dots, the day comes first. Slashes and dashes go both ways.
    if found["separator"] == "." or first > _MONTHS:
        day, month = first, second
    elif second > _MONTHS or first == second:
        day, month = second, first
    else:
        raise ValueError(
            f'the date "{text}" is ambiguous: day or month first? Save dates as YYYY-MM-DD'
        )
    try:
        return date(int(found["year"]), month, day)
    except ValueError:
        raise ValueError(
            f'"{text}" is not a date: there is no such day or month. Save dates as YYYY-MM-DD'
        ) from None


def _time_of_day(text: str) -> time | None:
    for form in _TIMES_OF_DAY:
        with suppress(ValueError):
            return datetime.strptime(text, form).time()
    return None


def _with_year_first(text: str) -> datetime:
    iso_text = text.replace("/", "-").removesuffix(" UTC")
    try:
        moment = datetime.fromisoformat(iso_text)
    except ValueError:
        raise ValueError(f'"{text}" is not a date. Save dates as YYYY-MM-DD') from None
    # In the first year or the last, a zone can move a time off the calendar.
    if moment.year in (datetime.min.year, datetime.max.year):
        raise ValueError(f'the date "{text}" is out of range. Correct it, or remove the row')
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
