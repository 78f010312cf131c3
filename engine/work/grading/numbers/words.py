"""The words that bear on a number: units, magnitudes, functions, and numbers spelled out.

Each list is a piece of a regular expression. They are mostly English. A number that is spelled out
is never read, but it is noticed, so that an earlier number is not taken for the answer.
"""

import re


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


LETTER = r"[A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0386-\u03bf\u03c1-\u052f\u1e00-\u1eff]"
"""Of the alphabets that put a space between a word and a number. Pi is left out, as a number."""

UNIT = _any_of(
    """
    [kcdmnµμu]?m in ft yd mi ha ac sq cc [kmµμ]?g lbs? oz t [mcd]?[lL] gal qt pts? tsp
    [mnµμ]?s secs? mins? h hrs? d wks? mo yrs? am pm AM PM BCE? AD CE
    mph kph kmh mpg rpm bpm fps [kMG]?Hz [kMG]?Wh? [kM]?J k?cal k?N [khMG]?Pa atm bar psi
    [km]?V m?A mAh k?Ω [kMG]?eV m?mol ppm dB deg rad C F [kKMGT]i?B [kMG]bps px pcs p ct
    USD EUR GBP kr zł Kč [кмс]?[гмлчр] руб шт
    """  # noqa: RUF001
)
"""Short enough to be taken for algebra, or else often written right against its number."""

MAGNITUDE = _any_of(
    r"""
    hundreds? thousands? (?:m|b|tr|quadr)illi(?:on|ard)\w* mil(?:l[oó]n|h[ãõ]|ion|iard|jo)\w*
    mil mille mila tausend lakhs? lacs? crores? dozens? grand bn mn mln bln tn mio mrd
    ribu juta nghìn triệu тыс\w* млн млрд миллион\w* миллиард\w* लाख करोड़ हज़ार ألف مليون
    """
)
CJK_MAGNITUDE = r"(?:[万萬亿億兆百十만억천백]|千(?![克米瓦卡焦帕]))"
"""The sign for a thousand is also the "kilo" of some units."""

FUNCTION = _any_of("sqrt cbrt log ln lg exp (?:arc)?(?:sin|cos|tan|cot)h? mod modulo pi")
MONTH = _any_of(
    r"""
    January February March April May June July August September October November December
    (?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?
    """
)
RESULT_CUE = r"(?:\b(?:is|are|was|were|be|equals?|gets?|gives?|answer|result|total)|[:=≈→是为為は])"
"""What comes just before a result."""

OPERATOR_IN_WORDS = _any_of(
    r"times plus minus take\saway (?:divided|multiplied)\sby subtracted\sfrom added\sto"
)

COUNT = _any_of(
    """
    zero two three four five six seven eight nine ten eleven twelve
    (?:thir|four|fif|six|seven|eigh|nine)teen (?:twen|thir|for|fif|six|seven|eigh|nine)ty
    hundred thousand million billion trillion dozen infinity
    """
)
PARTS = _any_of("half halves thirds? quarters? (?:four|fif|six|seven|eigh|nin|ten|hundred)ths?")
_CJK_COUNT = "[\u3007零一二两三四五六七八九十百千万亿]"

_SPELLED_OUT = re.compile(
    rf"""
      \b (?: one[- ] )? {COUNT} (?: [- ] (?: {COUNT} | one | {PARTS} ) \b ){{0,9}}+ \b (?!-\w)
    | \b one [- ] {PARTS} \b
      # These are far more often ordinary words, so they count only where a result would stand.
    | (?: ^ | {RESULT_CUE} | \bha(?:s|ve) | \bonly ) [ ]? (?: one | (?:a[ ])?half ) \b
      (?! - | [ ] (?: of | way | reason | possible ) )
    | (?: ^ | {RESULT_CUE} | [于有] ) [ ]? 负? (?! 一[个种道]\w\w ) {_CJK_COUNT}{{1,20}}+
      (?! [些样般共定下起直] )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What stands between a number in digits and a later one in words tells which is the result.
# In "3 times four" and "1 in six", neither is.
_JOINS_THE_TWO = re.compile(
    rf"(?: .+[ ] (?: {OPERATOR_IN_WORDS} | than ) | \S+[ ] (?: (?:out[ ])?of | to ) | 1[ ]in ) [ ]",
    re.VERBOSE,
)
# In "$18 for the two days" or "12 (twelve)", the words only say more about it.
_BEFORE_AN_ASIDE = re.compile(
    r"""
    (?: \b (?: the|these|those|all|each|every|per|its|his|her|their|other|first|last|next|not
             | for|in|on|over|after|within|among|between|across|during|with|at|of ) [ ]
      | ^ [ ]? \( ) \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
# After "The answer is 42", it takes a correction to give another.
_BEFORE_THE_ANSWER = re.compile(r"\banswer(?: is)?:?\s*\Z", re.IGNORECASE)
_CORRECTION = re.compile(r"\b(?:answer|actually|wait|but|sorry|correct\w*|mean|no|or)\b", re.I)
# "There are 18 ways to choose two" and "So 18 students have two pets" have had their result.
_BEFORE_A_RESULT = re.compile(
    rf"(?:{RESULT_CUE}|^|[\n.,;]|\b(?:so|thus|hence|therefore)) ?\Z", re.IGNORECASE
)
_NEW_CLAUSE = rf"{RESULT_CUE}|\b(?:so|and|or|but|then|leav\w+|makes?|yields?)\b"
_SAME_CLAUSE = re.compile(rf"(?:(?!{_NEW_CLAUSE})[-\w %']){{1,80}}")
_LOOK_BACK = 16
_LONGEST_JOINT = 40


def spelled_out(text: str, last_in_digits: re.Match[str] | None) -> str | None:
    """A number in words that may be the result, since none in digits follows it."""
    if last_in_digits is None:
        found = _SPELLED_OUT.search(text)
        return found[0] if found else None
    before = just_before(last_in_digits, _LOOK_BACK)
    rest = text[last_in_digits.end() :]
    first_correction = _CORRECTION.search(rest)
    stands_until = first_correction.start() if first_correction else len(rest)

    for found in _SPELLED_OUT.finditer(rest):
        if found.start() <= _LONGEST_JOINT:
            between = rest[: found.start()]
            if between in ("", " ") and not re.match(RESULT_CUE, found[0]):
                continue  # It belongs to the number in digits, as in "5 million".
            if _JOINS_THE_TWO.fullmatch(last_in_digits[0] + between):
                return last_in_digits[0] + between + found[0]
        if _BEFORE_AN_ASIDE.search(just_before(found, _LOOK_BACK)):
            continue
        if _BEFORE_THE_ANSWER.search(before) and found.start() < stands_until:
            continue
        if _BEFORE_A_RESULT.search(before) and _is_in_the_same_clause(found):
            continue
        return found[0]
    return None


def _is_in_the_same_clause(words: re.Match[str]) -> bool:
    # A match may start with its own cue, as "is one" does.
    return _SAME_CLAUSE.fullmatch(words.string, 0, words.end()) is not None


def just_before(found: re.Match[str], characters: int) -> str:
    return found.string[max(found.start() - characters, 0) : found.start()]
