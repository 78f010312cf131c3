"""Exact money. Amounts are whole picodollars (10^-12 USD), and become `Usd` only to be shown.

Integers are used rather than `Decimal` because decimal arithmetic obeys a precision setting that
users' own Python, which runs in this process, is free to change.
"""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import overload

PICO = 10**12


class Usd(Decimal):
    """A dollar amount that prints without an exponent."""

    def __str__(self) -> str:
        return format(self, "f")


def to_pico(dollars: Decimal) -> int:
    return round(Fraction(dollars) * PICO)


@overload
def to_usd(pico: int) -> Usd: ...
@overload
def to_usd(pico: int | None) -> Usd | None: ...
def to_usd(pico: int | None) -> Usd | None:
    if pico is None:
        return None
    whole, fraction = divmod(abs(pico), PICO)
    digits = f"{fraction:012d}".rstrip("0").ljust(2, "0")
    return Usd(f"{'-' if pico < 0 else ''}{whole}.{digits}")


def sum_if_known(amounts: Sequence[int | None]) -> int | None:
    return None if None in amounts else sum(filter(None, amounts))


def dollars(amount: int | Decimal | None) -> str:
    """Picodollars or dollars for people to read: cents from $1 up, three significant digits below."""
    if amount is None:
        return "unpriced"
    exact = to_usd(amount) if isinstance(amount, int) else amount
    places = 2 if not exact or abs(exact) >= 1 else 2 - exact.adjusted()
    whole, _, fraction = f"{exact:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"
