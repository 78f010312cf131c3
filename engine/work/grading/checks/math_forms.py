r"""Puts references and answers into the form in which math-verify reads all of them.

The library looks for maths between marks such as `$...$`. Without them it takes a plain number from
the text, and so reads `2\sqrt{3}` as 2. So bare maths is given its marks here.
"""

import re
from collections.abc import Iterable, Iterator

from ....files import numbers

_BOX = re.compile(r"\\(boxed|fbox)\b")
_BOX_WITHOUT_BRACES = re.compile(r"\\boxed +([^\s{$]+)")  # As in $\boxed 5$.
_MARKED = re.compile(
    r"""
      \$\$ (.+?) \$\$
    | (?<![\\\d]) \$ ((?: \\\$ | [^$\n] )+?) (?<!\\) \$
    | \\\( (.+?) \\\)
    | (?<!\\) \\\[ (.+?) \\\]
    """,
    re.VERBOSE | re.DOTALL,
)
DIGITS_AND_MARKS = re.compile(r"-?[\d.,]+")
_MAY_BE_A_PAIR = re.compile(r"-?\d+,\d\d?")  # Such as the two roots of an equation.
_DASH_AS_MINUS = re.compile("\N{MINUS SIGN}|\N{EN DASH}(?=[\\d\\\\])")
_LONGEST_BARE = 1000
_NEARBY = 20
_NOT_ONE_EXPRESSION = (
    r"the reference is not one expression. Give the result alone, or put it in \boxed{}"
)
_NO_VALUE = ("nan", "none", "null", "n/a", "unknown", "tbd")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)(?<![_^]\d)(?:\\[,; ]|[ \u00a0\u2009\u202f])(?=\d{3}\b)")
_MIXED_NUMBER = re.compile(r"(-?\d+) +(\d+)/(\d+)")
# Not 2e-1, which may be meant as Euler's number.
_E_NOTATION = re.compile(r"-?(?:(?:1|\d*\.\d+)e[-+]?\d+|\d+e(?:\d+|[-+]\d\d+))")
_GSM8K_RESULT = re.compile(r"^#### *(.+)\s*\Z", re.MULTILINE)
# What follows "the answer is", "Answer:" or "A:" to the end of the text, on the same line.
_STATED_RESULT = re.compile(r"(?:(?i:\banswer(?: is\b:?|:))|^A:|^####)[* ]*+(.+)\Z", re.MULTILINE)

_NOT_PROSE = re.compile(
    r"\\(?:text\w*|m(?:box|athrm)|begin|end|operatorname)\s*\{[^{}]*\}|\\[a-zA-Z]+"
)
FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|sec|csc|cot|log|ln|exp|pi"
_BARE_FUNCTION = re.compile(rf"(?<![\\a-zA-Z{{])({FUNCTIONS})(?![a-zA-Z])")
_BARE_ROOT = re.compile(
    r"(?:(?<![\\a-zA-Z])sqrt|√) *(?:\(((?:[^()]|\([^()]*\))*)\)|([\d.]+|[a-z]))"
)
_BARE_POWER = re.compile(r"\^ *(?:\(([^()]*)\)|(-?\d+(?:\.\d+)?))")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_SYMBOLS = {
    "**": "^",
    "\N{GREEK SMALL LETTER PI}": r"\pi ",
    "\N{MULTIPLICATION SIGN}": r"\times ",
    "\N{MIDDLE DOT}": r"\cdot ",
    "\N{DIVISION SIGN}": "/",
    "\N{MINUS SIGN}": "-",
    "\N{INFINITY}": r"\infty ",
    "\N{DEGREE SIGN}": r"^\circ ",
    "\N{LESS-THAN OR EQUAL TO}": r"\le ",
    "\N{GREATER-THAN OR EQUAL TO}": r"\ge ",
}
# A word of three letters or more that stands alone, or one of the commonest of two.
_WORD = re.compile(r"(?<![\w^])(?:[^\W\d_]{3,}|(?i:is|it|so|or|of|to|in|no))(?![\w^(])")
_NUMBER_WITH_UNIT = re.compile(r"(-?\d[\d,.]*) +[^\W\d_]+")
_MAGNITUDE = re.compile(r"(?i)\b(hundred|thousand|[mb]illion|trillion|dozen|squared|cubed|pi)\b")


def with_decimal_points(texts: Iterable[str]) -> Iterator[str]:
    """The readings of references from a column that seems to have decimal commas."""
    for text in texts:
        try:
            yield f"{numbers.number(text, ','):f}" if DIGITS_AND_MARKS.fullmatch(text) else text
        except ValueError:
            yield text
        if _MAY_BE_A_PAIR.fullmatch(text):
            yield text


def marked_reference(text: str) -> str:
    """Raises ValueError if it is prose in which no one thing stands out as the result."""
    text = text.strip()
    if not text or text.casefold() in _NO_VALUE:
        raise ValueError(f'the reference is "{text}", so there is nothing to compare with')
    if _BOX.search(text):
        return _with_plain_boxes(text)
    if result := _GSM8K_RESULT.search(text):
        text = result[1]
    if len(text) > _LONGEST_BARE:
        raise ValueError(_NOT_ONE_EXPRESSION)
    spans = list(_MARKED.finditer(text))
    if len(spans) == 1 and not re.search(r"\d", _MARKED.sub("", text)):
        return _marked(next(filter(None, spans[0].groups())))
    if not spans and (bare := _bare(text)):
        return bare
    if not spans and len(text.split()) == 1:
        return _marked(text)  # A name, or a product such as abc.
    raise ValueError(_NOT_ONE_EXPRESSION)


def stated_result(text: str) -> str:
    """What the text ends by giving as the answer, or else all of it."""
    stated = _STATED_RESULT.search(text.rstrip()[-_LONGEST_BARE:])
    return stated[1] if stated else text


def marked_answer(text: str) -> str:
    text = _DASH_AS_MINUS.sub("-", text.strip())
    if _BOX.search(text):
        return _with_plain_boxes(text)
    result = stated_result(text)
    if len(result) <= _LONGEST_BARE and not _MARKED.search(result):
        return _bare(result) or text
    return text


def is_cut_from_more(found: str, answer: str) -> bool:
    """Whether a number that was taken from prose is only a part of the expression there."""
    if _BOX.search(answer) or _MARKED.search(answer[-_LONGEST_BARE:]):
        return False
    places = list(re.finditer(rf"(?<![\w{{.]){re.escape(found)}(?!\d)", answer))
    if not places:
        return False
    before = answer[: places[-1].start()][-_NEARBY:]
    after = answer[places[-1].end() :][:_NEARBY]
    goes_on = re.match(r" ?(\\[a-zA-Z]|sqrt|or \d|[√π^²³])|[a-z]\b|[/*]\w", after)
    follows_on = re.search(r"(\w ?[-+*/^]|\bnot|n't|\d or) $", before)
    return bool(goes_on or follows_on or _MAGNITUDE.match(after.lstrip()))


def _with_plain_boxes(text: str) -> str:
    text = _THOUSANDS_SPACE.sub("", text).replace(r"\fbox", r"\boxed")
    return _BOX_WITHOUT_BRACES.sub(r"\\boxed{\1}", text)


def _bare(text: str) -> str | None:
    """With marks, if it is maths and nothing else."""
    text = text.strip().removesuffix(".").strip("*` ").removesuffix(".")
    if "\n" in text and r"\begin" not in text:
        return None
    latex = _as_latex(text)
    if not _WORD.search(_NOT_PROSE.sub(" ", latex)):
        return _marked(latex) if latex else None
    with_unit = _NUMBER_WITH_UNIT.fullmatch(text.lstrip("$"))
    if with_unit and not _MAGNITUDE.search(text):
        return _marked(with_unit[1])
    return None


def _as_latex(text: str) -> str:
    """From maths as it is typed or printed, such as `2*sqrt(3)` or `x²`."""
    if _E_NOTATION.fullmatch(text):
        return text.upper()
    if mixed := _MIXED_NUMBER.fullmatch(text):
        return mixed.expand(r"\1\\frac{\2}{\3}")
    for symbol, latex in _SYMBOLS.items():
        text = text.replace(symbol, latex)
    text = _SUPERSCRIPT.sub(lambda power: "^" + power[0].translate(_DIGITS), text)
    text = _BARE_POWER.sub(lambda power: f"^{{{power[1] or power[2]}}}", text)
    text = _BARE_ROOT.sub(lambda root: rf"\sqrt{{{root[1] or root[2]}}}", text)
    return _BARE_FUNCTION.sub(r"\\\1 ", text).replace(r"\$", "").strip("$€£¥ ")


def _marked(latex: str) -> str:
    return "$$" + _THOUSANDS_SPACE.sub("", latex) + "$$"
