"""Breaks a line of text to fit a terminal, by the cells that it takes.

Lines break at spaces. A long word such as a path or a hash is left whole, so that it can be copied;
rich's wrapping would fold it or cut it. But Chinese, Japanese and Thai have no spaces, so a "word"
of theirs that is wider than the line breaks between its characters.
"""

import re
from collections.abc import Iterator

from rich.cells import cell_len

_SPACES_AND_WORD = re.compile(r"( *)([^ ]+)")
# As in /a, ./a, ~/a, C:\a and https://a, perhaps in quotes.
_PATH_OR_URL = re.compile(r"""["'(]?([.~]*[/\\]|[A-Za-z]+:[/\\])""")
# By Unicode's line-breaking classes.
_UNBREAKABLE = r"""(?x)
    \p{lb=OP}*                                  # Opening brackets stay with what follows.
    (?:
        (?: (?![\p{ea=W}\p{ea=F}\p{lb=SA}]) \X )+   # A run of a script that has spaces,
      | \X                                      # or one character, with its marks.
    )
    [\p{lb=CL}\p{lb=CP}\p{lb=EX}\p{lb=IS}\p{lb=NS}]{0,3}  # Closing marks do not begin a line.
"""


def wrap(line: str, width: int) -> list[str]:
    if cell_len(line) <= width:
        return [line]
    lines: list[str] = []
    current = ""
    used = 0
    for spaces, piece in _pieces(line, width):
        cells = cell_len(piece)
        if current and used + len(spaces) + cells > width:
            lines.append(current)
            current = piece
            used = cells
        else:
            current += spaces + piece
            used += len(spaces) + cells
    return [*lines, current]


def _pieces(line: str, width: int) -> Iterator[tuple[str, str]]:
    """Each part that must stay whole, after the spaces that come before it."""
    for spaces, word in _SPACES_AND_WORD.findall(line.rstrip(" ")):
        if word.isascii() or cell_len(word) <= width or _PATH_OR_URL.match(word):
            yield spaces, word
            continue
        import regex  # It is slow to load, and seldom needed.

        for piece in regex.findall(_UNBREAKABLE, word):
            yield spaces, piece
            spaces = ""
