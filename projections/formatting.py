"""How figures are written: as JSON, and as the words of a notice.

In JSON, dollars are decimal strings, and times are ISO 8601 in UTC.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from ..journal.limits import Limit
from ..journal.money import Usd, to_usd

# msgspec does not know `Usd`, which is to be written as it prints.
_encode = msgspec.json.Encoder(enc_hook=str).encode
_EXAMPLES_NAMED = 3


class Notice(msgspec.Struct, frozen=True):
    """Something that a reader of the figures should know."""

    code: str
    message: str


def to_json(value: object, indent: int = 2) -> str:
    """A spend, a report, a plan or any part of one, as `--json` prints it."""
    encoded = _encode(value)
    if indent:
        encoded = msgspec.json.format(encoded, indent=indent)
    return encoded.decode()


def timestamp(at: int) -> str:
    """`at` is Unix time in milliseconds."""
    seconds, milliseconds = divmod(at, 1000)
    moment = datetime.fromtimestamp(seconds, UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.{milliseconds:03d}Z"


def in_measure(limit: Limit, value: int) -> Usd | float:
    """A quantity of what a limit counts, as a user would write it: dollars, seconds or a count."""
    if limit.measure == "usd":
        return to_usd(value)
    if limit.measure == "seconds":
        return value / 1000
    return value


def score_text(value: float, digits: int = 4) -> str:
    """A score on any scale, to this many significant digits, or else to the nearest whole."""
    if 10**digits <= abs(value) + 0.5 < 10**15:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"


def counted(number: int, noun: str) -> str:
    """Such as "1 case" or "1,200 cases"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def counts(by_name: Mapping[str, int]) -> str:
    """Such as "3 refused, 1 error". Counts of zero are left out."""
    return ", ".join(f"{number:,} {name}" for name, number in by_name.items() if number)


def some_of(names: Sequence[str]) -> str:
    named = ", ".join(names[:_EXAMPLES_NAMED])
    return f"such as {named}" if len(names) > _EXAMPLES_NAMED else named


def first_of(total: int, first: Sequence[str]) -> str:
    """Such as "a, b and 3 more"."""
    named = ", ".join(first)
    return f"{named} and {total - len(first):,} more" if total > len(first) else named


def cut_after(text: str, kept: int) -> str:
    return text if len(text) <= kept else f"{text[:kept]}..."


def cut_to_fit(text: str, room: int) -> str:
    """The dots count towards the room."""
    return text if len(text) <= room else cut_after(text, room - len("..."))


def points_text(difference: float) -> str:
    return f"{without_noise(difference) * 100:+.1f}"


def without_noise(difference: float) -> float:
    """Thirds that cancel leave a speck, whose sign would read as a fall."""
    return 0.0 if abs(difference) < 1e-14 else difference
