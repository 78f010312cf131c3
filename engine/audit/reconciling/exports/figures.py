"""The money and the tokens in a row's cells. Each function raises ValueError for a bad cell."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

from .....journal.money import PICO
from .....journal.usage import Usage
from ....files import numbers
from ....files.numbers import DecimalMark
from ....files.typed import OTHER_CURRENCY
from .layout import Cells, Columns

CENT = PICO // 100
_PICO_DECIMALS = 12
_MOST_AMOUNT = 10**12

# OpenAI writes zero as 0E-6176, with a longer exponent than any other number may have.
_ZERO_WITH_EXPONENT = re.compile(r"-?0([.,]0*)?[eE][-+]?\d{4,}")
_NAMES_OTHER_CURRENCY = re.compile(
    "[€£¥₹]|(?<![a-z])(euros?|eur|gbp|jpy|cny|rmb|inr|cad|aud|chf|brl|krw|sgd)(?![a-z])",
    re.IGNORECASE,
)
_DOLLAR_MARK = re.compile(r"\$|USD")
_DOLLARS = ("usd", "$", "us$")

_CACHE_KEYS = ("cache_read", "cache_write", "cache_write_5m", "cache_write_1h")
_UNCACHED_INPUTS = ("usage_input_tokens_no_cache", "uncached_input_tokens")
_ANTHROPICS_CACHE_COLUMNS = ("cache_read_input_tokens", "cache_creation_input_tokens")
_CACHE_COLUMNS_INSIDE_THE_INPUT = (
    "input_cached_tokens",
    "cached_tokens",
    "tokens_cached",
    "native_tokens_cached",
)


class Amount(Struct, frozen=True):
    pico: int
    step: int
    """The value of its last printed digit, but at most a cent: a spreadsheet saves 2.00 as 2."""


def read_amount(text: str, decimal_mark: DecimalMark, in_cents: bool) -> Amount:
    if OTHER_CURRENCY.search(text):
        raise ValueError(f'"{text}" is not in US dollars, as the ledger is. Convert the amounts')
    if _ZERO_WITH_EXPONENT.fullmatch(text):
        return Amount(pico=0, step=1)
    value: Decimal = numbers.number(text, decimal_mark)
    if not -_MOST_AMOUNT <= value <= _MOST_AMOUNT:
        raise ValueError(f'"{text}" is too large for a cost, which is at most {_MOST_AMOUNT:,}')
    unit = CENT if in_cents else PICO
    decimals = min(max(-int(value.as_tuple().exponent), 0), _PICO_DECIMALS)
    step = min(max(unit // 10**decimals, 1), CENT)
    return Amount(round(Fraction(value) * unit), step)


def check_currency(currency: str) -> None:
    if currency.casefold() not in _DOLLARS:
        raise ValueError(
            f'the currency is "{currency}", but the ledger is in US dollars. '
            "Convert the amounts, and set the currency to USD"
        )


def check_column(name: str) -> None:
    """A column's name may be all that gives its currency, as in `cost_eur`."""
    if not _DOLLAR_MARK.search(name.upper()) and _NAMES_OTHER_CURRENCY.search(name):
        raise ValueError(
            f'the column "{name}" is not in US dollars, as the ledger is. '
            "Convert the amounts, and rename it"
        )


def marks_dollars(amounts: Iterable[str]) -> bool:
    return any(map(_DOLLAR_MARK.search, amounts))


def read_count(text: str | None, noun: str = "tokens") -> int | None:
    """A count has no decimals, so `1.234` and `1,234` are both a thousand and more."""
    if text is None:
        return None
    dots_mark_thousands = re.search(r"\.\d{3}$", text)
    value = numbers.number(text, "," if dots_mark_thousands else ".")
    if value < 0 or value != int(value):
        raise ValueError(f'"{text}" is not a number of {noun}')
    return int(value)


class Tokens(Struct, frozen=True):
    input: int | None
    """With the cached tokens, as far as the columns show."""
    output: int | None
    cached: Usage | None = None
    """The cache's share of the input. None if the export has no column for it."""
    unplaced: int = 0
    """Cached tokens that may be inside `input` or beside it."""


def read_tokens(cells: Cells, columns: Columns) -> Tokens:
    prompt = read_count(cells.get("input"))
    output = read_count(cells.get("output"))
    reasoning = read_count(cells.get("reasoning")) or 0
    if output is not None and reasoning > output:
        output += reasoning  # It is usually inside, but a part cannot be larger than the whole.
    if prompt is None or not any(key in columns for key in _CACHE_KEYS):
        return Tokens(prompt, output)

    cached = _cached(cells)
    beside = _is_cache_beside_input(columns)
    if beside is None and cached.all_input > prompt:
        beside = True
    if beside is None:
        return Tokens(prompt, output, unplaced=cached.all_input)
    if beside:
        prompt += cached.all_input
    return Tokens(prompt, output, cached)


def _cached(cells: Cells) -> Usage:
    counts = {key: read_count(cells.get(key)) or 0 for key in _CACHE_KEYS}
    by_lifetime = counts["cache_write_5m"] + counts["cache_write_1h"]
    return Usage(
        cache_read=counts["cache_read"],
        cache_write=max(counts["cache_write"], by_lifetime),
        cache_write_1h=counts["cache_write_1h"],
    )


def _is_cache_beside_input(columns: Columns) -> bool | None:
    """Only the names can tell. None if they are not one provider's."""
    if columns["input"] in _UNCACHED_INPUTS:
        return True
    cache_column = next(columns[key] for key in _CACHE_KEYS if key in columns)
    if cache_column in _CACHE_COLUMNS_INSIDE_THE_INPUT:
        return False
    if cache_column in _ANTHROPICS_CACHE_COLUMNS and columns["input"] == "input_tokens":
        return True
    return None
