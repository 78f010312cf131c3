r"""Whether a number stands alone, or is only a piece of something whose value is another.

The 2 of `\sqrt{2}`, `x + 2`, `1:2` and `2 million` is no answer of 2. So what touches a number is
looked at, on each side. Words, units and punctuation leave it certain. Operators, unknown LaTeX,
and letters against it that are no unit do not.
"""

import re

from .forms import CURRENCY, Form
from .latex import MINUS
from .words import (
    CJK_MAGNITUDE,
    COUNT,
    FUNCTION,
    LETTER,
    MAGNITUDE,
    MONTH,
    OPERATOR_IN_WORDS,
    PARTS,
    RESULT_CUE,
    UNIT,
    just_before,
)

_WINDOW = 60
_MOST_CHARACTERS_AROUND = 16

_END_OF_WORD = rf"(?!{LETTER})"
_OPERATOR = r"[+\xd7\xf7\xb7^±∓√∛∫∑∏≤≥≠≡⩽⩾\u2044\u2217\u2715\u2716]"
_COMMAND = r"\\[A-Za-z]+"
# A letter on its own, unless it is an English word or follows an apostrophe.
_VARIABLE = rf"(?<!{LETTER}) (?<!') (?![aI]) {LETTER} {_END_OF_WORD}"
_OPERAND = rf"(?: [\d)\]}}%°π] | {_VARIABLE} | {_COMMAND} )"
_OPENING = r"[ (\[{]*"
_CLOSING = r"[)\]}]*"
_ORDINAL = r"(?: st|nd|rd|th )"
_SMALLER_UNIT = r"(?: min\w* | sec\w* | [ms] | inch\w* | in | cents? | oz | ounces? | months? )"
_LARGER_UNIT = r"(?: hours? | hrs? | h | min\w* | f[eo]*t | dollars? | pounds? | lbs? | years? )"


def _either(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


_OPERATION_BEFORE = _either(
    rf"{_OPERATOR} \n? | [_/<{MINUS}] | /- | [ ]\*[ ]",  # 3 + 4, 5 +/- 2
    r'(?<![-=>"]) >',  # x > 5, but not an arrow or the end of a tag
    rf"{_COMMAND} | \}} [ ]? \{{",  # \sqrt{2}, \frac{x}{2}
    rf"\b (?: {FUNCTION} | minus )",  # log 8
    rf"\b (?: {FUNCTION} | root | power | square | cube | factorial ) [ ]of",
    r"\b (?: divided | multiplied ) [ ]by | \b (?: twice | double | triple )",
    rf"(?: \b{PARTS} | [\d}}] ) [ ]of (?:[ ]the)?",  # half of 30, 12 of the 30
    r"\b (?: sum | product | difference ) [ ]of [ ]\S+ [ ]and",
    r"\b (?: than | not | instead[ ]of ) | n't",  # 5 less than 20; 15, not 20
    rf"{_OPERAND} [ ]? (?: \*\*? | [-xX] )",  # x - 5, 3 x 4
    rf"(?: {_OPERAND} | \b{COUNT} ) [ ] {OPERATOR_IN_WORDS}",
    rf"{_OPERAND} [ ] (?: over | point | choose | by | in[ ]base )",
    rf"\d [ ]? {LETTER}+ [ ] (?: - | x | times | plus )",  # 9 eggs - 4
    r"\d [ ]% | \d [ ]? % [ ]of",  # 7 % 2, 20% of 50
)
_NUMBER_BEFORE = _either(
    r"\d (?: : | [ ]:[ ] | [ ]out[ ]of[ ] ) | (?<![\d.,]) 1 [ ]in[ ]",  # 3:45, 1 in 6
    r"""\d ['"°] [ ]?""",  # 5'10"
    r"\d (?: \.\.\.? | [%°]? [ ]? [~到至] [ ]? )",  # 10~15
    r"(?<!from[ ]) (?<!from[ ]\$) (?<!ing[ ]) (?<![\d.,]) \d [\d.,]*+ %? [ ]to[ ]",  # 10 to 15
    r"\b (?: between | (?:rang\w+|anywhere) [ ]from ) [ ]\S+ (?:[ ]\w+)? [ ](?:and|to)[ ]",
    r"(?<! \b(?:19|20)\d ) \d [ ] | \} [ ]",  # 3 4, unless the first is a year
    rf"\d [ ]? {CJK_MAGNITUDE} [ ]? | \d (?: [年月点點時时分又] | 分[之の] )",  # 3万5000
    rf"\b {MONTH} [ ] \d\d? {_ORDINAL}? ,?[ ] | \d {_ORDINAL}? [ ] {MONTH} ,?[ ]",  # July 20, 1969
)
_DOUBTFUL_BEFORE = _either(
    _OPERATION_BEFORE + _OPENING,
    _NUMBER_BEFORE,
    rf"(?: {LETTER} | [-\d)\]}}] ) (?: [(\[{{] {_OPENING} )?",  # f(2), 3(2), -(2), --2
    r"\d [.,] \(",  # 0.(3)
    rf"(?: {RESULT_CUE} | \$ | ^ ) [ ]? -[ ]",  # A minus, or only a dash?
    "零下",  # Below zero
)

_OPERATION_AFTER = _either(
    rf"[ ]? (?: [\^±∓√\u2044] | {_COMMAND} )",  # 2^n, 2\pi
    r"_[\d{a-z] | \{ | [\u0300-\u036f]",  # 101_2, or a bar over the last digit
    rf"\( (?! [ ]?{LETTER}{{2}} | {UNIT}\) | [\u3040-\ud7ff] )",  # 2(x), but not 2(kg)
    # 5 - x and 5/x, but not 5/h or "5 - that is all"
    rf"""[ ]? (?: {_OPERATOR} | [-{MINUS}*<>xX] | / (?! [ ]?{UNIT}{_END_OF_WORD} ) )
         [ ]? (?: {_VARIABLE} (?! [-'] | [ ]{LETTER}{{2}} ) | [(\\\d] )""",
    rf"[ ]? (?: {_OPERATOR} | [={MINUS}] | [ ]\* ) \s* \Z",  # 5 +, where the rest was cut off
    rf"[ ]? (?! {UNIT}{_END_OF_WORD} | K ) {_VARIABLE} (?! [-'] | \.\w | [ ]{LETTER} )",  # 2 x
)
_WORD_THAT_CHANGES_IT = _either(
    rf"(?i: {MAGNITUDE} ) | k | {FUNCTION}",
    r"squared | cubed | factorial | to[ ]the[ ]power",
    rf"halves | thirds | and [ ] (?: a|one|two|three ) [- ] {PARTS}",
)
_MAY_TOUCH_IT = _either(
    rf"{UNIT} | (?: [kcm]?m|in|ft ) [23] | {_ORDINAL}",  # 12kg, 12m2, 12th
    rf"{LETTER} (?=[a-z]*[aeiou]) [a-z]{{3,}}",  # 12apples, but not 12xyz
)
_DOUBTFUL_AFTER = _either(
    _CLOSING + _OPERATION_AFTER,
    rf"[$*]* [- ]? {_WORD_THAT_CHANGES_IT} {_END_OF_WORD}",
    rf"[ ]? {CJK_MAGNITUDE}",
    rf"{_ORDINAL}? [ ] (?:of[ ])? {MONTH} {_END_OF_WORD}",  # 20 July
    rf"(?! {_MAY_TOUCH_IT} (?! {LETTER} | \d ) ) {LETTER}",  # 3x, 0x1F
)

_BEFORE = re.compile(rf"{_DOUBTFUL_BEFORE} \Z", re.VERBOSE)
_AFTER = re.compile(_DOUBTFUL_AFTER, re.VERBOSE)


class _Setting:
    """A doubt that takes a form and both of its sides to see. A side left out may be anything."""

    def __init__(self, before: str = "", form: str = "", after: str = "") -> None:
        self.before = re.compile(rf"(?:{before})\Z", re.VERBOSE)
        self.form = re.compile(form, re.VERBOSE)
        self.after = re.compile(after, re.VERBOSE)


_SETTINGS = (
    # x -5, which is a subtraction, and "the total - 5" with a true minus, which may be one.
    _Setting(before=rf"{_OPERAND} [ ]?", form=rf"[-+{MINUS}]"),
    _Setting(before=rf"{LETTER}(?<!\bis) [ ]", form=rf"{MINUS}[ ]"),
    # $5m and $5 B are sums in millions and billions.
    _Setting(form=rf".? {CURRENCY}", after=rf"[ ]? [mMbBKT] {_END_OF_WORD}"),
    # (3,4) and (1, 2) are pairs, and |-5| is 5.
    _Setting(before=r"[(\[{]", form=r".? \d+ , (?:\d\d?|\d{4,}) \Z", after=r"[)\]}\\]"),
    _Setting(before=r"[(\[{] [^()\[\]{}:]* \S [,;] [ ]?", after=r"[ ]? \\? [)\]}]"),
    _Setting(before=r"\|", form=rf"[-{MINUS}]", after=r"\|"),
    # 1, 000 and 2 and 1/2 may each be one number.
    _Setting(before=r"\d [,.] [ ]", form=r"0\d"),
    _Setting(before=r"\d [ ]and[ ]", form=r"\d+/ | \\frac"),
    # "Day 3 200 came" and "2 100-dollar bills" may each hold two.
    _Setting(before=r"\b (?i: day|week|step|case|option|page|question ) [ ]", form=r"\d+ [ ] \d"),
    _Setting(form=r"\d+ [ ] \d+ \Z", after=r"-\w"),
    # May 5, and 2 hours 30 minutes.
    _Setting(before=rf"\b {MONTH} [ ]", form=r"\d\d? \Z"),
    _Setting(
        before=rf"\d [ ]? {_LARGER_UNIT} ,? [ ] (?:and[ ])?", after=rf"[ ]? {_SMALLER_UNIT} \b"
    ),
)
_SETTINGS_AFTER_OTHER_NUMBERS = (
    # "12 on the 3rd day" and a list of one item may only say where the answer belongs.
    _Setting(after=rf"{_ORDINAL} [ ] {LETTER}"),
    _Setting(before=r"\n", form=r"1\Z", after=rf"[.)] [ ] {LETTER}"),
    # 2 or 3, and the end of a list such as 1, 2 and 3. After a comma, "or" only restates.
    _Setting(before=r"[\d}] %? [ ]? (?:or|或) [ ]? (?: \w [ ]?=[ ]? )?"),
    _Setting(before=r"[\d}] %? (?: [,;][ ]? | ,?[ ]and[ ] )", after=r"%? [.\])]* (?:\n|\Z)"),
)
_RANGE = re.compile(rf"%? (?: [-{MINUS}] | [ ][-{MINUS}][ ] ) {CURRENCY}?", re.VERBOSE)


def doubt_about(form: Form) -> str | None:
    """What it is a piece of, or None if it stands alone."""
    before = _BEFORE.search(just_before(form, _WINDOW))
    after = _AFTER.match(_after(form))
    if before is None and after is None:
        return _first_that_fits(_SETTINGS, form)
    return quoted(form, before, after)


def doubt_after_other_numbers(form: Form) -> str | None:
    """As `doubt_about`, for a form that would be the answer if it were the only one."""
    return _first_that_fits(_SETTINGS_AFTER_OTHER_NUMBERS, form)


def is_plain_range(first: Form, last: Form) -> bool:
    """Whether the two are joined by a dash, as in 10-15, and to nothing else."""
    if first["unsigned"] is None or last["unsigned"] is None or last["denominator"]:
        return False
    if not _RANGE.fullmatch(last.string, first.end(), last.start("unsigned")):
        return False
    before = _BEFORE.search(just_before(first, _WINDOW))
    return before is None and _AFTER.match(_after(last)) is None


def quoted(
    form: Form, before: re.Match[str] | None = None, after: re.Match[str] | None = None
) -> str:
    """The form with what was matched on each side of it, out to the nearest spaces."""
    start = form.start() - (len(before[0]) if before else 0)
    end = form.end() + (len(after[0]) if after else 0)
    text = form.string
    head = re.split(r"\s", text[max(start - _MOST_CHARACTERS_AROUND, 0) : start])[-1]
    tail = re.split(r"\s", text[end : end + _MOST_CHARACTERS_AROUND])[0]
    return (head + text[start:end] + tail.rstrip(".,")).strip()


def _first_that_fits(settings: tuple[_Setting, ...], form: Form) -> str | None:
    for setting in settings:
        after = setting.after.match(_after(form))
        if after is None or not setting.form.match(form[0]):
            continue
        if before := setting.before.search(just_before(form, _WINDOW)):
            return quoted(form, before, after)
    return None


def _after(form: Form) -> str:
    return form.string[form.end() : form.end() + _WINDOW]
