"""Exact money. Amounts are whole picodollars (10^-12 USD), and become `Usd` only to be shown.

Integers are used rather than `Decimal` because decimal arithmetic obeys a precision setting that
users' own Python, which runs in this process, is free to change.
"""

from collections.abc import Sequence
from decimal import ROUND_DOWN, Decimal
from fractions import Fraction
from typing import overload

PICO = 10**12
_SIGNIFICANT_DIGITS = 3


class Usd(Decimal):
    """A dollar amount that prints without an exponent."""

    def __str__(self) -> str:
        return format(self, "f")


def to_pico(dollars: Decimal) -> int:
    """To the nearest picodollar, with halves going to the even one."""
    return round(Fraction(dollars) * PICO)


@overload
def to_usd(pico: int) -> Usd: ...
@overload
def to_usd(pico: int | None) -> Usd | None: ...
def to_usd(pico: int | None) -> Usd | None:
    if pico is None:
        return None
    sign = "-" if pico < 0 else ""
    whole, fraction = divmod(abs(pico), PICO)
    return Usd(f"{sign}{whole}.{_trimmed(f'{fraction:012d}')}")


def sum_if_known(amounts: Sequence[int | None]) -> int | None:
    """None if any of the amounts is."""
    if None in amounts:
        return None
    return sum(filter(None, amounts))


def dollars(amount: int | Decimal | None) -> str:
    """Picodollars or dollars, for people: cents from $1 up, and three significant digits below."""
    if amount is None:
        return "unpriced"
    exact = to_usd(amount) if isinstance(amount, int) else amount
    whole, _, fraction = f"{exact:,.{_places_shown(exact)}f}".partition(".")
    return f"${whole}.{_trimmed(fraction)}"


def dollars_left(amount: Decimal) -> str:
    """As `dollars`, but rounded down, so as not to promise more than there is."""
    last_place = Decimal(1).scaleb(-_places_shown(amount))
    return dollars(amount.quantize(last_place, ROUND_DOWN))


def _places_shown(amount: Decimal) -> int:
    if 0 < abs(amount) < 1:
        # `adjusted` is the power of ten of the first digit: -2 for 0.05.
        return _SIGNIFICANT_DIGITS - 1 - amount.adjusted()
    return 2


def _trimmed(decimals: str) -> str:
    """Without trailing zeros, except those of the cents."""
    return decimals.rstrip("0").ljust(2, "0")
