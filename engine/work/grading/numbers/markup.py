r"""An answer rewritten so that its numbers have few spellings, and its other digits are gone.

Digits become ASCII, powers `^{2}`, fractions `\frac{3}{4}`, and dashes a hyphen or a true minus.
What is certainly no part of the answer goes: emphasis, bullets, list numbers, citations and URLs.
Every pattern here is possessive or bounded, so that the time taken is linear in the text.
"""

import html
import re
import unicodedata

from .. import lookalikes
from . import latex
from .latex import MINUS, THIN_SPACE
from .words import LETTER, RESULT_CUE, UNIT, just_before

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
_FRACTION_SLASH = "\N{FRACTION SLASH}"
_EM_DASH = "\N{EM DASH}"
_PLAIN_CHARACTERS = {
    **dict.fromkeys(lookalikes.SPACES, THIN_SPACE),
    **dict.fromkeys(lookalikes.DASHES, "-"),
    **dict.fromkeys(lookalikes.APOSTROPHES, "'"),
    **dict.fromkeys(lookalikes.QUOTES, '"'),
    MINUS: MINUS,
    "\N{HEAVY MINUS SIGN}": MINUS,
    "\N{MODIFIER LETTER MINUS SIGN}": MINUS,
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{ARABIC THOUSANDS SEPARATOR}": THIN_SPACE,
    "\N{ARABIC COMMA}": ",",
    "\N{DIVISION SLASH}": "/",
    "\N{DOT OPERATOR}": "\N{MIDDLE DOT}",
    "\N{HORIZONTAL ELLIPSIS}": "...",
    "\N{WAVE DASH}": "~",
    "\N{IDEOGRAPHIC COMMA}": ", ",
    "【": "[",
    "】": "]",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ENTITY = re.compile(r"&#?\w{2,8};")
_SCRIPT_FRACTION = re.compile(
    rf"([{_SUPERSCRIPTS}]{{1,9}}|(?<![\d.,])\d{{1,9}}){_FRACTION_SLASH}([{_SUBSCRIPTS}]+|\d++)"
    r"(?![.,]\d)"
)
_POWER = re.compile(rf"[⁺⁻]?[{_SUPERSCRIPTS}]++")
_INDEX = re.compile(rf"[{_SUBSCRIPTS}]++")
# As in 3.141 592, where only a typesetter's space can be trusted to be inside the number.
_GROUPED_DECIMALS = re.compile(rf"(?<=\d\.\d{{3}})(?:{THIN_SPACE}\d{{1,3}}+(?!\d))++")
_LIST_NUMBER = re.compile(r"^ *+(?P<number>\d{1,3})[.)] (?=\S)", re.MULTILINE)
_CITATION = re.compile(r"\[\d{1,3}(?:[-,] ?\d{1,3}){0,20}\]")
# Where what is in brackets is the answer: first on its line, in a second pair, or after "is".
_BEFORE_A_BRACKETED_ANSWER = re.compile(rf"(?:^|[\n\[]|{RESULT_CUE}) *\Z", re.IGNORECASE)
_LOOK_BACK = 20


def _compiled(rewrites: dict[str, str]) -> dict[re.Pattern[str], str]:
    return {re.compile(pattern, re.MULTILINE): plain for pattern, plain in rewrites.items()}


_UNICODE_PUNCTUATION = _compiled(
    {
        # A footnote's mark, after the end of a clause.
        rf"(?<=[.,;:!?。\"])[{_SUPERSCRIPTS}]++(?![{_FRACTION_SLASH}])": "",
        # A long dash that is doubled, or that leads on from a word, is a pause and not a minus.
        rf"{_EM_DASH}{{2,}}|(?<={LETTER})(?: ?{_EM_DASH} |{_EM_DASH})": "; ",
        # A fullwidth comma has no space after it, so it is in a number only before three digits.
        r"\uff0c(?!\d{3}(?!\d))": ", ",
    }
)
_WEB_MARKUP = _compiled(
    {
        r"\r\n?": "\n",
        r"\t|  ++": "  ",
        # JSON doubles LaTeX's backslashes, and spells out its own line breaks.
        r"\\\\(?=[A-Za-z]{2}|[,;!%$()])": r"\\",
        r"\\n(?![a-z])": "\n",
        # A link, unless its text starts with a number; then only its address.
        r"!?\[[^\d\[\]$-][^\[\]\n]*+\]\((?:https?:|/|#)[^\s()]*+\)": "",
        r"(?<=\])\((?:https?:|/|#)[^\s()]*+\)": "",
        r"(?:https?://|\bwww\.|\bdoi:)[!-~]++": "",
        r"<sup>(\[[^<>]*+)</sup>": r"\1",
        r"<sup>([^<>]*+)</sup>": r"^{\1}",
        r"<sub>([^<>]*+)</sub>": r"_{\1}",
        r"</?(?:b|i|u|em|strong|span|code|mark)(?: \w++=[^<>]*+)?>": "",
        r"</?[A-Za-z|][\w|]*+ ?/?>": "\n",
        # A calculator's note, which its result follows: <<3*4=12>>12.
        r"<<[^<>]*+>>(?=[-$.]?\d)": "",
        r"<<?([-\d.,]++)>>?": r"\1",
    }
)
_MARKDOWN = _compiled(
    {
        r"`++": "",
        # Emphasis comes in pairs, on the outside of words. Any other star may be a product.
        r"(?<![A-Za-z\d)*])(\*{1,3}+)(?!\s)([^*\n]++)(?<!\s)\1(?![\d(])": r"\2",
        r"(?<![A-Za-z\d)}_])(_{1,3}+)(?!\s)([^_\n]++)(?<!\s)\1(?![\d{])": r"\2",
        # Bullets, quotes and headings. A dash before a lone number is left to be doubted.
        r"(?!\A\s*+- [\d.,/]++\s*+\Z)^ *+(?:(?:[-*+>•·]|#++) ++)++": "",
        r"^ *+Step \d{1,2}[:.](?!\d)": "",
        # With nothing on its left to be subtracted from, a dash is a sign.
        r"(?<=[=≈(]) ?- (?=[\d$\\])": MINUS,
    }
)
_PLACES = r"(?:step|page|pp?\.|section|table|figure|fig\.|equation|eq\.|line|chapter|part|note)"
_ASIDES = _compiled(
    {
        # A footnote or a reference, and a note of where something came from.
        rf"(?<=\n) *+\[\^?\d{{1,3}}\]:? [\"(]?{LETTER}.*+": "",
        r"\[\^\w++\]|\[[\d:]++†[^\[\]]*+\]": "",
        r"(?i:[\[(](?:see|cf|sources?|ref|cite|citation|doc)\b[^\[\]()\n]*+[\])])": "",
        rf"(?i:(?<=[\w.%] )\((?:from |in |per )?{_PLACES}s? ?\d[-\d.,]*+\))": "",
        r"(?<=\S )\([A-Z][^\d()\n]{1,60}(?:,|al\.) (?:19|20)\d\d[a-z]?\)": "",
        # How the result was rounded.
        r"(?i:\b(?:to|\() ?(?:\d{1,2}|one|two|three|four|five|six) ?"
        r"(?:decimal|d\.?p\b|significant|sig\b|s\.?f\b))": "to the ",
        r"(?i:\bnearest (?:[\d.,]++|ten|hundred|thousand|million)\b)": "nearest",
    }
)
_UNIT_OR_WORD = rf"({UNIT}|{LETTER}{{4,}}+)"
_GAPS = _compiled(
    {
        # A wide gap parts two numbers, as in a table. Anywhere else it is just a space.
        r"(?<=\d)  ++(?=[-$]?\d)": "\n",
        r"  ++": " ",
        rf" ?\\frac\{{{_UNIT_OR_WORD}\}}\{{{_UNIT_OR_WORD}\}}": r" \1/\2",
    }
)


def plain(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _plain_characters(text)
    text = _rewritten(text, _WEB_MARKUP)
    text = latex.without_typesetting(text)
    text = _GROUPED_DECIMALS.sub(lambda groups: groups[0].replace(THIN_SPACE, ""), text)
    text = text.replace(THIN_SPACE, " ")
    text = _rewritten(text, _MARKDOWN)
    text = _without_list_numbers(text)
    text = _rewritten(text, _ASIDES)
    text = _CITATION.sub(_unless_cited, text)
    return _rewritten(text, _GAPS).strip()


def _rewritten(text: str, rewrites: dict[re.Pattern[str], str]) -> str:
    for pattern, replacement in rewrites.items():
        text = pattern.sub(replacement, text)
    return text


def _plain_characters(text: str) -> str:
    text = _rewritten(lookalikes.visible(text), _UNICODE_PUNCTUATION)
    text = _SCRIPT_FRACTION.sub(lambda found: _as_frac(_on_the_line(found[0])), text)
    text = _POWER.sub(lambda power: f"^{{{_on_the_line(power[0])}}}", text)
    text = _INDEX.sub(lambda index: f"_{{{_on_the_line(index[0])}}}", text)
    return _NOT_ASCII.sub(lambda character: _plain_character(character[0]), text)


def _plain_character(character: str) -> str:
    if character in _PLAIN_CHARACTERS:
        return _PLAIN_CHARACTERS[character]
    if character.isdecimal():
        return str(int(character))
    decomposition = unicodedata.decomposition(character)
    if decomposition.startswith("<fraction>"):
        return _as_frac(_on_the_line(character))
    if decomposition.startswith(("<wide>", "<small>", "<font>")):
        return _on_the_line(character)
    return character


def _on_the_line(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _as_frac(fraction: str) -> str:
    numerator, _, denominator = fraction.partition(_FRACTION_SLASH)
    return rf"\frac{{{numerator}}}{{{denominator}}}"


def _without_list_numbers(text: str) -> str:
    """A line may start with "42. ", so it takes two numbers in sequence to make a list."""
    seen = {int(number) for number in _LIST_NUMBER.findall(text)}

    def unless_listed(item: re.Match[str]) -> str:
        number = int(item["number"])
        return "" if number - 1 in seen or number + 1 in seen else item[0]

    return _LIST_NUMBER.sub(unless_listed, text)


def _unless_cited(bracketed: re.Match[str]) -> str:
    if _BEFORE_A_BRACKETED_ANSWER.search(just_before(bracketed, _LOOK_BACK)):
        return bracketed[0]
    return "  "
