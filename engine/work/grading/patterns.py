"""Users' regular expressions, each under a time limit."""

import re
from functools import lru_cache

import regex

MOST_SECONDS = 1.0
Match = regex.Match[str]


class PatternError(ValueError):
    """The pattern is not valid, or took too long."""


@lru_cache(maxsize=256)
def compile_pattern(pattern: str, ignore_case: bool = False) -> regex.Pattern[str]:
    # Compiling has no time limit, and unrolls counted repeats.
    size = 1
    for count in re.findall(
        r"\{(\d+)(?:,\d*)?\}(?=\))|(?<=\))\{(\d+)(?:,\d*)?\}|\{(\d{6,})", pattern
    ):
        size *= max(int("".join(count)), 1)
    if size > 100_000:
        raise PatternError("the regular expression repeats more than the limit of 100,000 times")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise PatternError(f"the regular expression is not valid: {error}") from None


class Matcher:
    """After a few time-outs the limit shrinks, so that a bad pattern costs seconds and not hours."""

    def __init__(self) -> None:
        self._timeouts = 0

    def find_all(self, pattern: str, text: str, ignore_case: bool = False) -> list[Match]:
        seconds = MOST_SECONDS if self._timeouts < 3 else MOST_SECONDS / 20
        try:
            return list(compile_pattern(pattern, ignore_case).finditer(text, timeout=seconds))  # pyright: ignore[reportUnknownMemberType]
        except TimeoutError:
            self._timeouts += 1
            raise PatternError(
                f"the regular expression {pattern!r} took too long on this text"
            ) from None


def captured(match: Match) -> str:
    """The first group that took part in the match, or else all of it."""
    return next((group for group in match.groups() if isinstance(group, str)), match[0])  # pyright: ignore[reportUnnecessaryIsInstance]
