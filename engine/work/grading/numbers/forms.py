r"""Everything in a plain answer that looks like a number, and the value of each that has one.

A form with a value is a decimal (`-$1,234.50`), one with a power of ten (`2e3`, `2 x 10^3`), a
fraction (`3/4`, `\frac{3}{4}`) or a mixed number. Whether that is also its value in its sentence is
for `number_doubts` to say. The digits in a word, a name or a unit's power are no form at all.
"""

import re
from fractions import Fraction

from ....files import numbers
from ....files.numbers import DecimalMark
from .latex import MINUS
from .words import FUNCTION, LETTER, RESULT_CUE, UNIT, just_before

Form = re.Match[str]

CURRENCY = rf"""
    (?: (?: (?<!{LETTER}) [A-Z]{{1,2}} )? [$£¥\u20a0-\u20c0]
      | (?<!{LETTER}) (?: USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|RM|Rp|Rs\.? ) )
"""
_DASH = f"[-{MINUS}]"
_SIGN = rf"(?: [-+] | {MINUS}[ ]? | \b[Nn]egative[ ] | [负負] )"
# Any run of digits and marks. One that is badly grouped is still one form, which has no value.
_DIGITS = rf"""
    (?: (?: \d{{1,3}} (?: [ ]\d{{3}} (?!\d) )++ | \d++ ) (?: [.,'_]\d++ )*+
      | (?<!{LETTER}) (?<!\.) \.\d++ )
"""
_INTEGER = rf"[-+{MINUS}]? \d{{1,3}} (?! [.,]?\d )"
_EXPONENT = rf"(?: {_INTEGER} | \{{ [ ]? {_INTEGER} [ ]? \}} | \( {_INTEGER} \) )"
_TEN_TO_THE = r"10 (?: [ ]?\^[ ]? | \*\* )"

_FORM = re.compile(
    rf"""
      (?P<sign> {_SIGN} )?
      (?: {CURRENCY} [ ]? (?P<sign_after_currency> {_SIGN} )? )?
      (?P<unsigned>
          (?: (?P<whole_before_frac> {_DIGITS} ) [ ]? )?
          \\frac \{{ (?P<over> {_DASH}? {_DIGITS} ) \}} \{{ (?P<under> {_DASH}? {_DIGITS} ) \}}
        | {_TEN_TO_THE} (?P<power_alone> {_EXPONENT} )
        | (?P<digits> {_DIGITS} )
          (?: [eE] (?P<exponent> {_INTEGER} )
            | [ ]? [xX*\xb7\xd7] [ ]? {_TEN_TO_THE} (?P<power> {_EXPONENT} )
            | (?: [ ] (?P<numerator> \d++ ) )? (?: / | [ ]/[ ] ) (?P<denominator> {_DIGITS} )
          )?
      )
    | (?<!{LETTER}) (?<!\\) (?P<word> {LETTER}++ )
      (?: [ ]? \^ (?P<power_of_word> {_EXPONENT} )                      # cm^2, or x^2
        | _ \{{ [^{{}}]{{1,20}} \}}                                     # CO_{{2}}
        | (?P<joint> [-_]? ) \d (?: {LETTER} | \d | [-.,_](?=\d) )*+    # CO2, GPT-4o or v1.2
      )
      # These have a value, but not one that is read: pi, roots, infinity, circled and Roman digits.
    | \\ (?: pi | infty | sqrt | frac ) (?![a-z])
    | [π∞√∛\u2160-\u2182\u2460-\u249b\u2776-\u2793]
    """,
    re.VERBOSE,
)
_UNIT = re.compile(UNIT)
_NO_NAME = re.compile(rf"{FUNCTION}|{RESULT_CUE}", re.IGNORECASE)
# A number, then perhaps some units, as in "9.8 kg m/". A letter after those is a unit too.
_MEASUREMENT = re.compile(rf"[\d}}](?:[ (/·]{{1,3}}|{LETTER}{{1,4}}+){{0,7}}\Z")
_LOOK_BACK = 20
_SHORTEST_PLAIN_WORD = 4


def forms_in(text: str) -> list[Form]:
    return [form for form in _FORM.finditer(text) if not _is_only_a_word(form)]


def _is_only_a_word(form: Form) -> bool:
    word = form["word"]
    if word is None or _NO_NAME.fullmatch(word):
        return False
    is_unit = _UNIT.fullmatch(word) is not None
    if form["power_of_word"] is None:
        # Neither "x-5" nor "2 kg-5 kg" holds a name.
        return form["joint"] != "-" or not (is_unit or len(word) == 1)
    if len(word) >= _SHORTEST_PLAIN_WORD:
        return True
    before = just_before(form, _LOOK_BACK)
    return is_unit and (len(word) > 1 or _MEASUREMENT.search(before) is not None)


def value_of(form: Form, mark: DecimalMark) -> Fraction | None:
    """`mark` settles the likes of `1,234`."""
    if form["unsigned"] is None or (form["sign"] and form["sign_after_currency"]):
        return None
    try:
        value = _unsigned_value(form, mark)
    except (ValueError, ZeroDivisionError):
        return None
    sign = form["sign"] or form["sign_after_currency"] or "+"
    return value if sign == "+" else -value


def _unsigned_value(form: Form, mark: DecimalMark) -> Fraction:
    def part(name: str) -> Fraction:
        return Fraction(numbers.number(form[name], mark))

    if form["over"]:
        if form["whole_before_frac"]:
            return _mixed(part("whole_before_frac"), part("over"), part("under"))
        return part("over") / part("under")
    if form["denominator"]:
        # Days and months are padded with zeros, and fractions are not.
        if re.search(r"(?:^|/)0\d", form["unsigned"]):
            raise ValueError("a date")
        if form["numerator"]:
            return _mixed(part("digits"), part("numerator"), part("denominator"))
        return part("digits") / part("denominator")
    if form["power_alone"]:
        return _ten_to_the(form["power_alone"])
    return part("digits") * _ten_to_the(form["exponent"] or form["power"] or "0")


def _mixed(whole: Fraction, numerator: Fraction, denominator: Fraction) -> Fraction:
    are_integers = all(part.denominator == 1 for part in (whole, numerator, denominator))
    if not are_integers or not 0 < numerator < denominator:
        raise ValueError("a product, or two numbers")
    return whole + numerator / denominator


def _ten_to_the(exponent: str) -> Fraction:
    return Fraction(10) ** int(exponent.strip("{( )}").replace(MINUS, "-"))
