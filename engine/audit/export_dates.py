"""Reads the dates in a usage export, as providers write them and as spreadsheets save them again.

A date that could be either of two days is refused. A guess would move spend to another day, and
show a difference that is not there.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_UNIX_TIME = re.compile(
    r"""
    (?P<seconds> \d{10} )
    ( \d{3} | \.\d+ )?      # Milliseconds, or a fraction of a second.
    """,
    re.VERBOSE,
)
_SPREADSHEET_TIME = re.compile(
    r"""
    (?P<days> [3-6]\d{4} )  # From 1982 to 2091.
    ( \.\d+ )?              # The time, as a fraction of the day.
    """,
    re.VERBOSE,
)
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_FORMS_WITH_A_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")
_YEAR_LAST = re.compile(
    r"""
    (?P<first> \d\d? ) (?P<separator> [./-] ) (?P<second> \d\d? ) (?P=separator)
    (?P<year> \d{4} ) \b    # A time may follow.
    """,
    re.VERBOSE,
)
_MONTHS = 12


def read_day(text: str) -> date:
    """In UTC, as the ledger's days are. Raises ValueError, with a message for the user."""
    if found := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(found["seconds"]), UTC).date()
    if found := _SPREADSHEET_TIME.fullmatch(text):
        return _SPREADSHEET_DAY_ZERO + timedelta(days=int(found["days"]))
    for form in _FORMS_WITH_A_NAMED_MONTH:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    if found := _YEAR_LAST.match(text):
        return _with_year_last(found, text)
    return _with_year_first(text)


def _with_year_last(found: re.Match[str], text: str) -> date:
    first = int(found["first"])
    second = int(found["second"])
    year = int(found["year"])
    # Wherever dates are written with dots, the day comes first. Slashes and dashes go both ways.
    if found["separator"] == "." or first > _MONTHS:
        return date(year, month=second, day=first)
    if second > _MONTHS or first == second:
        return date(year, month=first, day=second)
    raise ValueError(
        f'the date "{text}" is ambiguous: day or month first? Save dates as YYYY-MM-DD'
    )


def _with_year_first(text: str) -> date:
    """A time that names no zone is taken to be in UTC already."""
    iso_text = text.replace("/", "-").removesuffix(" UTC")
    try:
        moment = datetime.fromisoformat(iso_text)
    except ValueError:
        raise ValueError(f'"{text}" is not a date. Save dates as YYYY-MM-DD') from None
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    return moment.date()
