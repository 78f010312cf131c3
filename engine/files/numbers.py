"""Numbers and yes/no values as people write them."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Literal

DecimalMark = Literal[".", ",", "?"]
"""The decimal mark. "?" is for a file that may use either."""

_LOOKALIKES = str.maketrans("\u2212\uff0d\uff0e", "--.")
_SPACES = "\u00a0\u202f\u2009"
_CURRENCY = r"(?:US\$|\\?\$|[€£¥₹]|USD|EUR|GBP)"
_DIGITS = rf"(?:\d+(?:[.,'\u2019_{_SPACES}]\d+)*|[.,]\d+)"
_EXPONENT = r"(?:[eE][-+]?\d{1,3}(?!\d))?"
_WHOLE = re.compile(
    rf"(?P<open>\()?(?P<a>[-+])?\s*{_CURRENCY}?\s*(?P<b>[-+])?(?P<digits>{_DIGITS}(?: \d{{3}})*(?:[.,]\d*)?)"
    rf"(?P<exponent>{_EXPONENT})\s*{_CURRENCY}?(?P<c>-)?(?(open)\))"
)
_IN_PROSE = re.compile(
    rf"(?:(?<![\w)])-)?{_CURRENCY}?(?:(?<![\w)])-)?(?:\d+(?:[.,'\u2019{_SPACES}]\d+)*|(?<![\w.])\.\d+)"
    rf"{_EXPONENT}(?:/\d+)?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d{2})+_\d{3})")
_YES = ("true", "t", "yes", "y", "pass", "passed", "on", "1", "1.0", "wahr", "vrai")
_NO = ("false", "f", "no", "n", "fail", "failed", "off", "0", "0.0", "falsch", "faux")


def truth(text: str) -> bool:
    if (word := text.strip().casefold()) not in (*_YES, *_NO):
        raise ValueError(f'"{text}" is neither yes nor no')
    return word in _YES


def number(text: str, mark: DecimalMark = ".") -> Decimal:
    """Read `$1,234.50`, `1.234,5`, `1e3` or `(12)`. `mark` settles the likes of `1,234`."""
    found = _WHOLE.fullmatch(text.strip().translate(_LOOKALIKES)) if len(text) < 200 else None
    if found is None:
        raise ValueError(f'"{text[:60]}" is not a number')
    digits = re.sub(rf"['\u2019 {_SPACES}]", "_", found["digits"]).removesuffix(".")
    point = _decimal_mark(digits, mark, text)
    whole, _, fraction = digits.partition(point) if point else (digits, "", "")
    whole = re.sub("[.,]", "_", whole)
    if ("_" in whole and not _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdecimal()):
        raise ValueError(f'"{text}" is not a number')
    sign = "-" if found["open"] or "-" in (found["a"], found["b"], found["c"]) else ""
    return Decimal(f"{sign}{whole or 0}{'.' + fraction if fraction else ''}{found['exponent']}")


def proportion(text: str, mark: DecimalMark = ".") -> Decimal:
    """A number, or a percentage as its share of one."""
    bare = text.strip().removesuffix("%")
    return number(bare, mark) if bare == text.strip() else number(bare, mark).scaleb(-2)


def quantity(text: str, mark: DecimalMark = ".") -> Fraction:
    """A number or a simple fraction. A percent sign is taken as a unit."""
    if fraction := re.fullmatch(r"\s*(.*\d) ?/ ?([1-9]\d{0,99})\s*", text):
        return Fraction(number(fraction[1], mark)) / int(fraction[2])
    return Fraction(number(text.strip().removesuffix("%"), mark))


def quantities_in(prose: str) -> list[Fraction]:
    found: list[Fraction] = []
    for written in _IN_PROSE.findall(prose.translate(_LOOKALIKES).replace("{,}", ",")):
        try:
            found.append(quantity(written))
        except ValueError:
            # A list without spaces, a date or a version.
            found += [Fraction(part) for part in re.findall(r"\d{1,100}", written)]
    return found


def mark_shown_by(cells: list[str], default: DecimalMark) -> DecimalMark:
    """The decimal mark of a column, if some of its cells can be read only one way."""
    shown: set[DecimalMark] = set()
    for cell in cells:
        if found := re.fullmatch(r"\D*(\d[\d.,]*\d)\D*", cell):
            try:
                point = _decimal_mark(found[1], "?", cell)
            except ValueError:
                continue
            if point == "." or point == ",":
                shown.add(point)
    return shown.pop() if len(shown) == 1 else default


def _decimal_mark(digits: str, mark: DecimalMark, text: str) -> str | None:
    marks = re.findall("[.,]", digits)
    if len(set(marks)) == 2:
        return marks[-1]
    if len(marks) != 1:
        return None
    if not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return marks[0]
    if mark == "?":
        raise ValueError(f'"{text}" is ambiguous: its "{marks[0]}" may mark decimals or thousands')
    return mark if mark == marks[0] else None
