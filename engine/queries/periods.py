"""The dates of `--since` and `--until`."""

import calendar
import re
from contextlib import suppress
from datetime import date

from ...projections.views.spending.period import Period
from ..errors import InputError

_DAY_OR_MONTH = re.compile(r"(\d{4})-(\d\d?)(?:-(\d\d?))?", re.ASCII)


def period_of(since: str | date | None, until: str | date | None) -> Period:
    first = None if since is None else _days_of("--since", since)[0]
    last = None if until is None else _days_of("--until", until)[1]
    if first and last and first > last:
        raise InputError(f"--since {since} is after --until {until}. Swap them.")
    return Period(first, last)


def _days_of(flag: str, given: str | date) -> tuple[date, date]:
    """The first and the last."""
    if found := _DAY_OR_MONTH.fullmatch(str(given).strip()):
        year, month = int(found[1]), int(found[2])
        with suppress(ValueError):
            if found[3]:
                day = date(year, month, int(found[3]))
                return day, day
            _, length = calendar.monthrange(year, month)
            return date(year, month, 1), date(year, month, length)
    raise InputError(
        f'{flag}: "{given}" is not a day or a month. Write it as 2026-03-31 or 2026-03, in UTC.'
    )
