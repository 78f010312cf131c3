"""Users' regular expressions, each under a time limit."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

# It is slow to load, and most experiments have no pattern.
if TYPE_CHECKING:
    import regex

Match: TypeAlias = "regex.Match[str]"

_MOST_SECONDS = 1.0
_TIMEOUTS_ALLOWED = 3
_MOST_SECONDS_AFTER_TIMEOUTS = 0.05
_MOST_REPEATS = 100_000

# The counts that can multiply, or that are too large alone. Each branch captures the least count.
_COSTLY_REPEAT = re.compile(
    r"""
      \{ (\d+) (?:,\d*)? \} (?=\))      # At the end of a group, as in (a{999}).
    | (?<=\)) \{ (\d+) (?:,\d*)? \}     # Of a whole group, as in (ab){999}.
    | \{ (\d{6,})                       # Of six digits or more, anywhere.
    """,
    re.VERBOSE,
)


class PatternError(ValueError):
    """The pattern is not valid, or took too long."""


@lru_cache(maxsize=256)
def compile_pattern(pattern: str, ignore_case: bool = False) -> "regex.Pattern[str]":
    import regex

    # Compiling has no time limit, and unrolls counted repeats.
    if _repeats(pattern) > _MOST_REPEATS:
        raise PatternError(
            f"the regular expression repeats more than the limit of {_MOST_REPEATS:,} times"
        )
    flags = regex.IGNORECASE if ignore_case else 0
    try:
        return regex.compile(pattern, flags)
    except (regex.error, RecursionError, OverflowError) as error:
        raise PatternError(f"the regular expression is not valid: {error}") from None


def _repeats(pattern: str) -> int:
    """How far the pattern would unroll if its costly repeats were all nested in one another."""
    product = 1
    for branches in _COSTLY_REPEAT.findall(pattern):
        times = int("".join(branches))  # Only one branch captured anything.
        product *= max(times, 1)
    return product


class Matcher:
    """After a few time-outs the limit shrinks, so a bad pattern costs seconds and not hours."""

    def __init__(self) -> None:
        self._timeouts = 0

    def find_all(self, pattern: str, text: str, ignore_case: bool = False) -> list[Match]:
        compiled = compile_pattern(pattern, ignore_case)
        seconds = _MOST_SECONDS
        if self._timeouts >= _TIMEOUTS_ALLOWED:
            seconds = _MOST_SECONDS_AFTER_TIMEOUTS
        try:
            return list(compiled.finditer(text, timeout=seconds))  # pyright: ignore[reportUnknownMemberType]
        except TimeoutError:
            self._timeouts += 1
            raise PatternError(
                f"the regular expression {pattern!r} took too long on this text"
            ) from None


def captured(match: Match) -> str:
    """The first group that took part in the match, or else all of it."""
    for group in match.groups():
        if group is not None:
            return group
    return match[0]
