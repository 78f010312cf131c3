"""Whether something in a judge's reply stands in an answer that the judge was shown.

A judge that quotes an answer may change its spacing, its quotation marks, its capitals or a 1 to
1.0. So only words and numbers are compared.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

_WORD_OR_NUMBER = re.compile(r"(\d*\.\d+|\d+)|[^\W\d_]+")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]")


class ShownAnswers:
    def __init__(self, answers: Sequence[str]) -> None:
        self.texts = answers

    def hold(self, quotation: str) -> bool:
        words = _words(quotation)
        first = next(words, None)
        if first is None:
            return False
        # Most answers lack even the first word, and then neither text need be taken apart.
        if first.isalpha() and not any(first in text.casefold() for text in self.texts):
            return False
        quoted = _spaced([first, *words])
        return any(quoted in answer for answer in self._plain)

    @cached_property
    def _plain(self) -> list[str]:
        return [_spaced(_words(text)) for text in self.texts]


def _words(text: str) -> Iterator[str]:
    for match in _WORD_OR_NUMBER.finditer(_ESCAPED_SPACE.sub(" ", text).casefold()):
        yield str(float(match[0])) if match[1] else match[0]


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "
